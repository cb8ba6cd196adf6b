#include "sources/live/rtl_tcp_protocol.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/errors.h"
#include "core/units.h"
#include "formats/recordings/bytes.h"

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

constexpr std::array stick_rates_hz{250e3, 1.024e6, 2.048e6, 2.4e6, 2.56e6, 2.88e6, 3.2e6};
constexpr std::array hfp_rates_hz{192e3, 256e3, 384e3, 768e3, 912e3};
constexpr std::array rsp_filters_hz{200e3, 300e3, 600e3, 1.536e6, 5e6, 6e6, 7e6, 8e6};

constexpr Server rtl_server{.magic = "RTL0", .rtl_stick = true, .usual_rates_hz = stick_rates_hz};
constexpr Server hfp_server{.magic = "HFP0", .takes_ppm = false, .usual_rates_hz = hfp_rates_hz};
constexpr Server rsp_server{.magic = extension_magic,
                            .agc_command = 0x22,
                            .usual_rates_hz = stick_rates_hz,
                            .filters_hz = rsp_filters_hz};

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

bool samples_directly(const RtlTcpSettings& settings) {
    return settings.direct_sampling.value_or(DirectSampling::off) != DirectSampling::off;
}

void add_frequency(Setup& setup, std::optional<double> hz, double crystal) {
    if (hz) add(setup, Command::frequency, std::min<double>(*hz / crystal, UINT32_MAX));
}

/// It goes before the gain, since changing it resets that.
void add_gain_mode(Setup& setup, bool automatic, const Greeting& greeting) {
    if (const auto own = greeting.server->agc_command) add(setup, Command{*own}, automatic);
    add(setup, Command::manual_gain, !automatic);
    if (automatic) setup.gain = Gain{.automatic = true};
}

void add_gain(Setup& setup, const Gain& wanted, const Greeting& greeting) {
    add_gain_mode(setup, wanted.automatic, greeting);
    if (wanted.automatic) return;
    const auto* const tuner = known_tuner(greeting);
    const double tenths = wanted.db * 10;
    if (!tuner) return add(setup, Command::gain, tenths);

    // Left to itself, an R82xx would round up, and an E4000 ignore what is not in its table.
    const int step = tuner->nearest_step(tenths);
    add(setup, Command::gain, step);
    setup.gain = Gain{.db = step / 10.0};
    if (tenths < tuner->gains.front() - 10 || tenths > tuner->gains.back() + 10)
        setup.warnings.push_back(fmt::format("the {} has no gain of {} dB; using {} dB",
                                             tuner->name, wanted.db, step / 10.0));
}

void add_gain_index(Setup& setup, std::uint32_t index, const Greeting& greeting) {
    add_gain_mode(setup, false, greeting);
    add(setup, Command::gain_index, index);
    if (index >= greeting.gain_steps)
        setup.warnings.push_back(
            fmt::format("'gain_index' counts from 0, and the server has only {} gain steps",
                        greeting.gain_steps));
    else if (const auto* const tuner = known_tuner(greeting))
        setup.gain = Gain{.db = tuner->gains[index] / 10.0};
}

void add_middle_gain(Setup& setup, const Greeting& greeting) {
    if (const auto* const tuner = known_tuner(greeting))
        add_gain(setup, {.db = tuner->middle_tenths() / 10}, greeting);
    else if (greeting.gain_steps > 0)
        add_gain_index(setup, greeting.gain_steps / 2, greeting);
}

void add_gains(Setup& setup, const RtlTcpSettings& settings, const Tuning& tuning,
               const Greeting& greeting) {
    const bool digital_agc = settings.digital_agc.value_or(false);
    if (settings.radio.gain)
        add_gain(setup, *settings.radio.gain, greeting);
    else if (settings.gain_index)
        add_gain_index(setup, *settings.gain_index, greeting);
    else if (tuning.wants_steady_gain && settings.if_gains_db.empty() && !digital_agc)
        add_middle_gain(setup, greeting);
    for (const auto& [stage, db] : settings.if_gains_db)
        add(setup, Command::if_gain,
            stage << 16 | static_cast<std::uint16_t>(std::lround(db * 10)));
    add(setup, Command::digital_agc, settings.digital_agc);
    if (samples_directly(settings)) setup.gain.reset();  // It is the tuner's, which is bypassed.
    if (digital_agc) setup.gain = Gain{.automatic = true};
}

void warn_of_limits(Setup& setup, const RtlTcpSettings& settings, const Tuning& tuning,
                    const Greeting& greeting) {
    const auto tuner = greeting.tuner;
    const auto& facts = rtl::facts_of(tuner);
    auto& warnings = setup.warnings;
    if (greeting.server->rtl_stick)
        for (auto& warning : tuning_warnings(settings, tuning, tuner))
            warnings.push_back(std::move(warning));
    if (settings.offset_tuning.value_or(false) && facts.shuns_offset_tuning)
        warnings.push_back(
            fmt::format("the {} has no 'offset_tuning', so it is not sent", facts.name));
    if (!settings.if_gains_db.empty() && tuner != Tuner::e4000)
        warnings.push_back("only the E4000 has 'if_gains', and this tuner is another");
}

}  // namespace

std::optional<double> Server::bandwidth_hz(double rate_hz) const {
    const auto wider = std::ranges::upper_bound(filters_hz, rate_hz);
    if (wider == filters_hz.begin() || wider[-1] == rate_hz) return std::nullopt;
    return wider[-1];
}

const Server& plain_server() { return rtl_server; }

std::optional<Greeting> parse_greeting(std::span<const std::uint8_t, greeting_bytes> bytes) {
    if (std::ranges::equal(bytes.first<4>(), rtl_server.magic))
        return Greeting{static_cast<Tuner>(number_at(bytes, 4, 4, true)),
                        static_cast<std::uint32_t>(number_at(bytes, 8, 4, true))};
    if (!std::ranges::equal(bytes.first<4>(), hfp_server.magic)) return std::nullopt;
    // In place of a tuner it has numbers, each added to '0'. The last is the bits of a sample.
    const unsigned bits = bytes[7] - unsigned{'0'};
    return Greeting{.server = &hfp_server, .sample_bits = bits == 16 || bits == 32 ? bits : 8};
}

Greeting extended(Greeting greeting, std::span<const std::uint8_t, extension_bytes> bytes) {
    greeting.server = &rsp_server;
    greeting.sample_bits = number_at(bytes, 20, 4, true) == 2 ? 16 : 8;
    return greeting;
}

const rtl::TunerFacts* known_tuner(const Greeting& greeting) {
    const auto& tuner = rtl::facts_of(greeting.tuner);
    const bool known = greeting.server->rtl_stick && !tuner.gains.empty() &&
                       tuner.gains.size() == greeting.gain_steps;
    return known ? &tuner : nullptr;
}

double crystal_ratio(const RtlTcpSettings& settings, const Server& server) {
    // The protocol has whole ppm only.
    const double ppm = settings.radio.ppm.value_or(0);
    return (1 + ppm * 1e-6) / (1 + (server.takes_ppm ? std::round(ppm) : 0) * 1e-6);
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
    const auto& facts = rtl::facts_of(tuner);
    std::vector<std::string> warnings;
    const double rate = tuning.sample_rate_hz.value_or(0);
    if (!(rate > 225e3 && rate <= 300e3) && !(rate > 900e3 && rate <= 3.2e6))
        warnings.push_back(fmt::format(
            "an RTL stick cannot sample at {}, only above 225 up to 300 kS/s and above 900 kS/s up "
            "to 3.2 MS/s; other servers may",
            format_si(rate, "S/s")));

    const bool direct = samples_directly(settings);
    const auto reach = direct ? rtl::direct_reach : facts.reach;
    const auto beyond = [&](double hz) { return hz < reach.start_hz || hz > reach.stop_hz; };
    auto farthest_hz = tuning.center_hz;
    if (const auto& sweep = tuning.sweep; !sweep.empty())
        farthest_hz =
            beyond(sweep.front().start_hz) ? sweep.front().start_hz : sweep.back().stop_hz;
    if (farthest_hz && beyond(*farthest_hz))
        warnings.push_back(fmt::format(
            "an RTL stick's {} cannot tune to {}, only from {} to {}; other servers may",
            direct ? "direct sampling" : facts.name, format_si(*farthest_hz, "Hz"),
            format_si(reach.start_hz, "Hz"), format_si(reach.stop_hz, "Hz")));
    return warnings;
}

double nearest_gain_db(std::string_view label, double wanted_db) {
    const auto& tuner = rtl::facts_of(rtl::tuner_named(label));
    return tuner.gains.empty() ? wanted_db : tuner.nearest_step(wanted_db * 10) / 10.0;
}

Setup plan_setup(const RtlTcpSettings& settings, const Tuning& tuning, const Greeting& greeting) {
    Setup setup;
    if (settings.tunes == false) return setup;
    // An earlier client may have left the stick sending a counter in place of samples.
    add(setup, Command::test_mode, false);
    // Leaving direct sampling resets the tuner, and the offset of offset tuning follows the rate.
    add(setup, Command::direct_sampling, settings.direct_sampling);
    add(setup, Command::rtl_crystal, settings.rtl_crystal_hz);
    add(setup, Command::tuner_crystal, settings.tuner_crystal_hz);
    if (greeting.server->takes_ppm) add(setup, Command::ppm, settings.radio.ppm);
    add(setup, Command::sample_rate, tuning.sample_rate_hz);
    if (!rtl::facts_of(greeting.tuner).shuns_offset_tuning)
        add(setup, Command::offset_tuning, settings.offset_tuning);
    add_frequency(setup, tuning.center_hz, crystal_ratio(settings, *greeting.server));
    add_gains(setup, settings, tuning, greeting);
    add(setup, Command::bias_tee, settings.radio.bias_tee);
    warn_of_limits(setup, settings, tuning, greeting);
    return setup;
}

Setup plan_retune(const Retune& change, const RtlTcpSettings& settings, const Tuning& tuning,
                  const Greeting& greeting) {
    Setup setup;
    add_frequency(setup, change.center_hz, crystal_ratio(settings, *greeting.server));
    if (change.gain) add_gains(setup, settings, tuning, greeting);
    warn_of_limits(setup, settings, tuning, greeting);
    return setup;
}

}  // namespace spectrad::rtl_tcp
