#include "views/terminal/message.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/units.h"

namespace spectrad::watch {

std::string json_line(WireMessage message) {
    message.header["topic"] = message.topic;
    auto line = message.header.dump();
    if (message.values.empty()) return line + '\n';
    // Written by hand, since the library would give each float the 17 digits of a double.
    line.back() = ',';
    line += R"("values":[)";
    for (const float value : message.values)
        line += std::isfinite(value) ? fmt::format("{},", value) : "null,";
    line.back() = ']';
    return line + "}\n";
}

std::string summary_line(const WireMessage& message) {
    const auto field = [&](const char* key) {
        return message.header.contains(key) ? message.text(key) : "?";
    };
    if (!message.values.empty()) {
        const auto peak = std::ranges::max_element(message.values);
        const auto bin = static_cast<double>(peak - message.values.begin());
        const double hz = message.number("start_hz") + bin * message.number("step_hz");
        return fmt::format("{} #{}: peak {:.1f} {} at {}\n", message.topic, field("sequence"),
                           *peak, field("unit"), format_si(hz, "Hz"));
    }
    if (message.topic.starts_with("status/"))
        return fmt::format("{} {} on {}, load {:.1f}%, {} samples lost\n", message.topic,
                           field("state"), field("backend"), 100 * message.number("load"),
                           field("samples_lost"));
    if (message.text("kind") == "alarm")
        return fmt::format("{} alarm {} {} at {:.1f} {}\n", message.topic, field("name"),
                           field("state"), message.number("level_db"), field("unit"));
    return fmt::format("{} {}\n", message.topic, field("kind"));
}

}  // namespace spectrad::watch
