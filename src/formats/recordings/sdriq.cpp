#include <fmt/core.h>
#include <zlib.h>

#include "formats/recordings/bytes.h"
#include "formats/recordings/calendar.h"
#include "formats/recordings/containers.h"

namespace spectrad {
namespace {

constexpr std::size_t header_bytes = 32, checked_bytes = 28;

/// Older versions count seconds and newer ones milliseconds. Only in 1970 could that be in doubt.
std::optional<std::int64_t> start_from(std::uint64_t stamp) {
    const std::int64_t unit_ns = stamp < latest_time_ns / second_ns ? second_ns : 1'000'000;
    if (stamp == 0 || stamp >= static_cast<std::uint64_t>(latest_time_ns / unit_ns))
        return std::nullopt;
    return static_cast<std::int64_t>(stamp) * unit_ns;
}

}  // namespace

bool is_sdriq(std::string_view start) noexcept {
    return start.size() >= header_bytes &&
           number_at(start, checked_bytes, 4) ==
               crc32(0, reinterpret_cast<const Bytef*>(start.data()), checked_bytes);
}

Recording describe_sdriq(Input& input, const RecordingOverrides& overrides, const NameFacts& name) {
    const auto header = input.peek(header_bytes);
    const std::string origin = "SDRangel header";
    Facts stated;
    if (const auto bits = number_at(header, 20, 4); bits == 16 || bits == 24)
        stated.format = {parse_sample_type(bits == 16 ? "cs16" : "cs24in32"), origin};
    else if (!overrides.format)
        throw input.refusal(fmt::format(
            "is an SDRangel recording that claims {} bits, not 16 or 24; set 'format'", bits));
    if (const auto hz = static_cast<double>(number_at(header, 0, 4)); is_sample_rate(hz))
        stated.sample_rate_hz = {hz, origin};
    if (const auto hz = static_cast<double>(number_at(header, 4, 8)); hz > 0 && is_frequency(hz))
        stated.center_hz = {hz, origin};
    if (const auto ns = start_from(number_at(header, 12, 8))) stated.start_time_ns = {*ns, origin};

    Recording recording{.container = Container::sdriq};
    recording.settle(overrides, stated, name);
    recording.runs_from(header_bytes, input.size());
    return recording;
}

}  // namespace spectrad
