#include <fmt/core.h>

#include <sstream>

#include "core/text.h"
#include "core/unicode.h"
#include "core/units.h"
#include "formats/recordings/containers.h"

namespace spectrad {
namespace {

constexpr std::size_t largest_notes = std::size_t{64} * 1024;

std::string text_in(Input& notes) {
    if (notes.size().value_or(to_the_end) > largest_notes)
        throw notes.refusal("is not a PortaPack's notes, which are a file of at most 64 KiB");
    try {
        return decoded_text(notes.take(largest_notes));
    } catch (const EncodingError& error) {
        throw notes.refusal(error.what());
    }
}

}  // namespace

Facts read_portapack_notes(const std::filesystem::path& capture,
                           const RecordingOverrides& overrides) {
    const auto extension = lower_case(capture.extension().native());
    if (extension != ".c16" && extension != ".c8") return {};
    if (overrides.sample_rate_hz && overrides.center_hz) return {};
    const auto path = find_beside(capture, ".txt");
    if (!path) return {};

    Input notes{*path};
    Facts facts;
    std::istringstream lines{text_in(notes)};
    for (std::string line; std::getline(lines, line);) {
        const auto equals = line.find('=');
        const auto key = lower_case(trimmed(line.substr(0, equals)));
        const auto hertz = [&](bool (*fits)(double)) {
            try {
                const double hz = parse_quantity(line.substr(equals + 1), Quantity::frequency);
                if (!fits(hz)) throw InputError{fmt::format("{} is out of range", hz)};
                return Fact<double>{hz, "PortaPack notes"};
            } catch (const InputError& error) {
                throw notes.refusal(
                    fmt::format("has a bad {0}: {1}. Mend it, or set '{0}'", key, error.what()));
            }
        };
        if (key == "sample_rate" && !overrides.sample_rate_hz)
            facts.sample_rate_hz = hertz(is_sample_rate);
        if (key == "center_frequency" && !overrides.center_hz)
            facts.center_hz = hertz(is_frequency);
    }
    return facts;
}

}  // namespace spectrad
