#include "core/maxima.h"

#include <algorithm>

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

std::vector<float> greatest_of_runs(std::span<const float> values, std::size_t length) {
    std::vector<float> greatest((values.size() + length - 1) / length);
    for (std::size_t i = 0, at = 0; at < values.size(); ++i, at += length)
        greatest[i] = greatest_of(values.subspan(at, std::min(length, values.size() - at)));
    return greatest;
}

}  // namespace spectrad
