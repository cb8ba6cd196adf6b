#include "core/maxima.h"

namespace spectrad {

void raise_to(std::span<float> held, std::span<const float> values) noexcept {
    for (std::size_t i = 0; i < held.size(); ++i)
        held[i] = held[i] > values[i] ? held[i] : values[i];
}

void lower_to(std::span<float> held, std::span<const float> values) noexcept {
    for (std::size_t i = 0; i < held.size(); ++i)
        held[i] = held[i] < values[i] ? held[i] : values[i];
}

float greatest_of(std::span<const float> values) noexcept {
    float greatest = values.front();
    for (const float value : values) greatest = greatest > value ? greatest : value;
    return greatest;
}

}  // namespace spectrad
