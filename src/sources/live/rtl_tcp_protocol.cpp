#include "sources/live/rtl_tcp_protocol.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/errors.h"
#include "core/units.h"

namespace spectrad::rtl_tcp {
namespace {

enum class Command : std::uint8_t {
    frequency = 1,
    sample_rate,
    manual_gain,
    gain,
    ppm,
    if_gain,
    test_mode,
    digital_agc,
    direct_sampling,
    offset_tuning,
    rtl_crystal,
    tuner_crystal,
    gain_index,
    bias_tee,
};

// The greeting has only the length of the tuner's table. The steps are in tenths of a dB.
constexpr std::array e4000_gains{-10, 15, 40, 65, 90, 115, 140, 165, 190, 215, 240, 290, 340, 420};
constexpr std::array fc0012_gains{-99, -40, 71, 179, 192};
constexpr std::array fc0013_gains{-99, -73, -65, -63, -60, -58, -54, 58,  61,  63,  65, 67,
                                  68,  70,  71,  179, 181, 182, 184, 186, 188, 191, 197};
constexpr std::array fc2580_gains{0};
constexpr std::array r82xx_gains{0,   9,   14,  27,  37,  77,  87,  125, 144, 157,
                                 166, 197, 207, 229, 254, 280, 297, 328, 338, 364,
                                 372, 386, 402, 421, 434, 439, 445, 480, 496};

struct TunerFacts {
    std::string_view name;
    std::span<const int> gains;
    double lowest_hz, highest_hz;
};

/// In the order of Tuner. An unknown one gets the range of all sticks together.
constexpr std::array<TunerFacts, 7> tuners{{
    {"tuner", {}, 22e6, 2200e6},
    {"E4000", e4000_gains, 52e6, 2200e6},
    {"FC0012", fc0012_gains, 22e6, 948.6e6},
    {"FC0013", fc0013_gains, 22e6, 1100e6},
    {"FC2580", fc2580_gains, 146e6, 924e6},
    {"R820T", r82xx_gains, 24e6, 1766e6},
    {"R828D", r82xx_gains, 24e6, 1766e6},
}};

const TunerFacts& facts_of(Tuner tuner) { return tuners.at(static_cast<std::size_t>(tuner)); }

std::uint32_t big_endian(std::span<const std::uint8_t, 4> bytes) {
    std::uint32_t value = 0;
    for (const auto byte : bytes) value = value << 8 | byte;
    return value;
}

/// Negative arguments go as two's complement.
void add(Setup& setup, Command command, double argument) {
    const auto bits = static_cast<std::uint32_t>(std::llround(argument));
    setup.commands.push_back(static_cast<std::uint8_t>(command));
    for (const int shift : {24, 16, 8, 0}) setup.commands.push_back(bits >> shift & 0xff);
}

template <class Value>
void add(Setup& setup, Command command, const std::optional<Value>& argument) {
    if (argument) add(setup, command, static_cast<double>(*argument));
}

int nearest_step(const TunerFacts& tuner, double tenths) {
    return std::ranges::min(tuner.gains, {}, [&](int step) { return std::abs(step - tenths); });
}

void add_gain(Setup& setup, double wanted_db, const Greeting& greeting) {
    const auto& tuner = facts_of(greeting.tuner);
    const double tenths = wanted_db * 10;
    // A table of another length belongs to a server that only poses as this tuner.
    if (tuner.gains.empty() || tuner.gains.size() != greeting.gain_steps)
        return add(setup, Command::gain, tenths);

    // Left to itself, an R82xx would round up, and an E4000 ignore what is not in its table.
    const int step = nearest_step(tuner, tenths);
    add(setup, Command::gain, step);
    setup.gain_db = step / 10.0;
    if (tenths < tuner.gains.front() - 10 || tenths > tuner.gains.back() + 10)
        setup.warnings.push_back(fmt::format("the {} has no gain of {} dB; using {} dB", tuner.name,
                                             wanted_db, *setup.gain_db));
}

void add_gains(Setup& setup, const RtlTcpSettings& settings, const Greeting& greeting) {
    // The mode goes first: changing it resets the gain.
    if (const auto& gain = settings.radio.gain) {
        add(setup, Command::manual_gain, !gain->automatic);
        if (!gain->automatic) add_gain(setup, gain->db, greeting);
    } else if (settings.gain_index) {
        add(setup, Command::manual_gain, true);
        add(setup, Command::gain_index, settings.gain_index);
        if (*settings.gain_index >= greeting.gain_steps)
            setup.warnings.push_back(
                fmt::format("'gain_index' counts from 0, and the server has only {} gain steps",
                            greeting.gain_steps));
    }
    for (const auto& [stage, db] : settings.if_gains_db)
        add(setup, Command::if_gain,
            stage << 16 | static_cast<std::uint16_t>(std::lround(db * 10)));
    add(setup, Command::digital_agc, settings.digital_agc);
}

void warn_of_limits(Setup& setup, const RtlTcpSettings& settings, const Tuning& tuning,
                    Tuner tuner) {
    const auto& facts = facts_of(tuner);
    auto& warnings = setup.warnings;
    for (auto& warning : tuning_warnings(settings, tuning, tuner))
        warnings.push_back(std::move(warning));
    if (const auto ppm = settings.radio.ppm; ppm && *ppm != std::round(*ppm))
        warnings.push_back(
            fmt::format("the protocol has whole ppm only; using {}", std::round(*ppm)));
    if (settings.offset_tuning.value_or(false) && (tuner == Tuner::r820t || tuner == Tuner::r828d))
        warnings.push_back(fmt::format("the {} has no 'offset_tuning'", facts.name));
    if (!settings.if_gains_db.empty() && tuner != Tuner::e4000)
        warnings.push_back("only the E4000 has 'if_gains', and this tuner is another");
}

}  // namespace

std::optional<Greeting> parse_greeting(std::span<const std::uint8_t, greeting_bytes> bytes) {
    if (!std::ranges::equal(bytes.first<4>(), std::string_view{"RTL0"})) return std::nullopt;
    const auto tuner = big_endian(bytes.subspan<4, 4>());
    return Greeting{tuner < tuners.size() ? Tuner{tuner} : Tuner::unknown,
                    big_endian(bytes.last<4>())};
}

void check_limits(const RtlTcpSettings& settings, const Tuning& tuning) {
    const auto check = [](std::string_view key, std::optional<double> hz) {
        if (hz && !(*hz >= 0 && *hz <= UINT32_MAX))
            throw InputError{fmt::format(
                "'{}' asks rtl_tcp for {:.0f} Hz, but its commands carry only 0 to 4294967295", key,
                *hz)};
    };
    for (const auto& range : tuning.sweep) {
        check("start", range.start_hz);
        check("stop", range.stop_hz);
    }
    check("center_frequency", tuning.center_hz);
    check("sample_rate", tuning.sample_rate_hz);
    check("rtl_crystal", settings.rtl_crystal_hz);
    check("tuner_crystal", settings.tuner_crystal_hz);
}

std::vector<std::string> tuning_warnings(const RtlTcpSettings& settings, const Tuning& tuning,
                                         Tuner tuner) {
    const auto& facts = facts_of(tuner);
    std::vector<std::string> warnings;
    const double rate = tuning.sample_rate_hz.value_or(0);
    if (!(rate > 225e3 && rate <= 300e3) && !(rate > 900e3 && rate <= 3.2e6))
        warnings.push_back(fmt::format(
            "an RTL stick cannot sample at {}, only above 225 up to 300 kS/s and above 900 kS/s up "
            "to 3.2 MS/s; other servers may",
            format_si(rate, "S/s")));

    const bool direct =
        settings.direct_sampling.value_or(DirectSampling::off) != DirectSampling::off;
    const double lowest = direct ? 0 : facts.lowest_hz;
    const double highest = direct ? 28.8e6 : facts.highest_hz;
    const auto beyond = [&](double hz) { return hz < lowest || hz > highest; };
    auto farthest_hz = tuning.center_hz;
    if (const auto& sweep = tuning.sweep; !sweep.empty())
        farthest_hz =
            beyond(sweep.front().start_hz) ? sweep.front().start_hz : sweep.back().stop_hz;
    if (farthest_hz && beyond(*farthest_hz))
        warnings.push_back(fmt::format(
            "an RTL stick's {} cannot tune to {}, only from {} to {}; other servers may",
            direct ? "direct sampling" : facts.name, format_si(*farthest_hz, "Hz"),
            format_si(lowest, "Hz"), format_si(highest, "Hz")));
    return warnings;
}

double nearest_gain_db(std::string_view label, double wanted_db) {
    for (const auto& tuner : tuners)
        if (!tuner.gains.empty() && label.ends_with(tuner.name))
            return nearest_step(tuner, wanted_db * 10) / 10.0;
    return wanted_db;
}

Setup plan_setup(const RtlTcpSettings& settings, const Tuning& tuning, const Greeting& greeting) {
    Setup setup;
    // An earlier client may have left the stick sending a counter in place of samples.
    add(setup, Command::test_mode, false);
    // Leaving direct sampling resets the tuner, and the offset of offset tuning follows the rate.
    add(setup, Command::direct_sampling, settings.direct_sampling);
    add(setup, Command::rtl_crystal, settings.rtl_crystal_hz);
    add(setup, Command::tuner_crystal, settings.tuner_crystal_hz);
    add(setup, Command::ppm, settings.radio.ppm);
    add(setup, Command::sample_rate, tuning.sample_rate_hz);
    add(setup, Command::offset_tuning, settings.offset_tuning);
    add(setup, Command::frequency, tuning.center_hz);
    add_gains(setup, settings, greeting);
    add(setup, Command::bias_tee, settings.radio.bias_tee);
    warn_of_limits(setup, settings, tuning, greeting.tuner);
    return setup;
}

Setup plan_retune(const Retune& change, const RtlTcpSettings& settings, const Tuning& tuning,
                  const Greeting& greeting) {
    Setup setup;
    add(setup, Command::frequency, change.center_hz);
    if (change.gain) add_gains(setup, settings, greeting);
    warn_of_limits(setup, settings, tuning, greeting.tuner);
    return setup;
}

}  // namespace spectrad::rtl_tcp
