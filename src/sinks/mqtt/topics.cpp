#include "sinks/mqtt/topics.h"

#include <fmt/core.h>

#include "sinks/mqtt/library.h"

namespace spectrad::mqtt {

std::string level_of(std::string_view name) {
    // MQTT also forbids some code points that are good UTF-8, such as U+FFFF.
    const bool allowed =
        library().validate_utf8(name.data(), static_cast<int>(name.size())) == MOSQ_ERR_SUCCESS;
    std::string level;
    for (const unsigned char byte : name) {
        if (byte == '/' || byte == '+' || byte == '#' || byte == '%' ||
            (!allowed && (byte < ' ' || byte > '~')))
            level += fmt::format("%{:02X}", byte);
        else
            level += static_cast<char>(byte);
    }
    return level;
}

std::string Topics::of(std::string_view leaf) const {
    return fmt::format("{}/{}/{}", root, pipeline, leaf);
}

std::string Topics::of(std::string_view group, std::string_view name) const {
    return fmt::format("{}/{}", of(group), level_of(name));
}

}  // namespace spectrad::mqtt
