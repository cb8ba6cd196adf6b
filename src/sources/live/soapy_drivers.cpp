#include "sources/live/soapy_drivers.h"

#include <algorithm>
#include <array>

#include "core/text.h"
#include "sources/live/soapy_device.h"

namespace spectrad::soapy {
namespace {

constexpr std::array airspy_stages{Stage{"LNA", 1, 15, 8}, Stage{"MIX", 1, 15, 8},
                                   Stage{"VGA", 1, 15, 7}};
/// The middle is reached without the amplifier, which a strong signal destroys.
constexpr std::array hackrf_stages{Stage{"LNA", 8, 40, 24}, Stage{"VGA", 2, 62, 34},
                                   Stage{"AMP", 14, 14, 0, true}};

constexpr std::array drivers{
    // Its usual buffers last 55 ms, and two are lost to each retune. A sweep asks for smaller ones,
    // and for more of them, so that the driver can still hold a second. librtlsdr returns from a
    // retune when it has written the tuner, which locks within 5 ms.
    Driver{.name = "rtlsdr",
           .format = SampleFormat::cs8,
           .rates = Rates::reported,
           .gains = Gains::rtl_tuner,
           .whole_ppm = true,
           .echoes_frequency = true,
           .rtl_stick = true,
           .buffers = Buffers::unsigned_bytes,
           .sweep_stream_args = "bufflen=32768,buffers=120,asyncBuffs=60",
           .sweep_buffer = 16'384,
           .sweep_lock_s = 0.01},
    // libairspy halves the signal as it makes I and Q from the converter's real samples.
    Driver{.name = "airspy",
           .clip_level = 0.5,
           .rates = Rates::listed_only,
           .gains = Gains::stages,
           .stages = airspy_stages,
           .echoes_frequency = true},
    Driver{.name = "airspyhf", .rates = Rates::listed_only},
    Driver{.name = "hackrf",
           .format = SampleFormat::cs8,
           .rates = Rates::reported,
           .gains = Gains::stages,
           .stages = hackrf_stages,
           .echoes_frequency = true,
           .buffers = Buffers::fragile_ring},
    Driver{.name = "sdrplay", .rates = Rates::reported, .gains = Gains::reductions},
    Driver{.name = "plutosdr", .rates = Rates::reported},
};

constexpr Driver unknown_driver;

}  // namespace

const Driver& driver_named(std::string_view name) {
    const auto wanted = lower_case(name);
    const auto found = std::ranges::find(drivers, std::string_view{wanted}, &Driver::name);
    return found == drivers.end() ? unknown_driver : *found;
}

Arguments parse_arguments(std::string_view text) {
    Arguments arguments;
    while (!text.empty()) {
        const auto pair = text.substr(0, text.find(','));
        text.remove_prefix(std::min(text.size(), pair.size() + 1));
        const auto key = pair.substr(0, pair.find('='));
        const auto value = pair.substr(std::min(pair.size(), key.size() + 1));
        if (!trimmed(key).empty()) arguments[std::string{trimmed(key)}] = trimmed(value);
    }
    return arguments;
}

ListedRates listed_rates(const std::string& device) {
    const Device radio{device, 0};
    return {radio.listed_rates(), radio.driver().rates == Rates::listed_only};
}

}  // namespace spectrad::soapy
