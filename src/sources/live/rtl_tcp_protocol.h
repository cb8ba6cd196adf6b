#pragma once

#include <vector>

#include "sources/live/rtl_sticks.h"
#include "sources/live/rtl_tcp_source.h"

namespace spectrad::rtl_tcp {

inline constexpr std::size_t greeting_bytes = 12;
/// The server passes on what the stick delivers, in bursts of this length.
inline constexpr std::uint64_t buffer_samples = 131072;

using rtl::Tuner;

/// What a kind of server is known to do.
struct Server {
    std::string_view magic;
    bool rtl_stick = false;  ///< As far as its greeting tells.
    bool takes_ppm = true;
    /// It turns its automatic gain on again after each command, until this one says otherwise.
    std::optional<std::uint8_t> agc_command;
    std::span<const double> usual_rates_hz;
    /// It takes the widest that is no more than the rate. Ascending.
    std::span<const double> filters_hz;

    std::optional<double> bandwidth_hz(double rate_hz) const;
};

const Server& plain_server();

struct Greeting {
    Tuner tuner = Tuner::unknown;
    std::uint32_t gain_steps = 0;
    const Server* server = &plain_server();
    unsigned sample_bits = 8;

    /// So greets rtl_433's server, which may ignore every command.
    bool names_no_tuner() const noexcept { return server->rtl_stick && tuner == Tuner::unknown; }
};

/// Nothing if these are not the first bytes of an rtl_tcp server.
std::optional<Greeting> parse_greeting(std::span<const std::uint8_t, greeting_bytes> bytes);

/// `rsp_tcp -E` sends a block of its own between the greeting and the samples.
inline constexpr std::string_view extension_magic = "RSP0";
inline constexpr std::size_t extension_bytes = 45;
Greeting extended(Greeting greeting, std::span<const std::uint8_t, extension_bytes> bytes);

/// Null if its gains are not known. The greeting has only the length of their table, and one of
/// another length than the tuner's belongs to a server that only poses as this tuner.
const rtl::TunerFacts* known_tuner(const Greeting& greeting);

/// True over nominal frequency, as far as the server is not told to correct it.
double crystal_ratio(const RtlTcpSettings& settings, const Server& server);

/// Throws InputError for a value that no command can carry.
void check_limits(const RtlTcpSettings& settings, const Tuning& tuning);

/// Warns of a rate or frequency beyond a stick with this tuner, or beyond all if it is unknown.
std::vector<std::string> tuning_warnings(const RtlTcpSettings& settings, const Tuning& tuning,
                                         Tuner tuner);

/// The nearest step of the tuner whose name `label` ends with, such as "Rafael Micro R820T".
/// For any other tuner it is `wanted_db`.
double nearest_gain_db(std::string_view label, double wanted_db);

struct Setup {
    std::vector<std::uint8_t> commands;
    /// The server never answers, so this is all that can be known of what it will not do.
    std::vector<std::string> warnings;
    std::optional<Gain> gain;  ///< What the radio then has, if that can be known.
};

/// The commands that apply every setting, in an order in which none undoes another.
Setup plan_setup(const RtlTcpSettings& settings, const Tuning& tuning, const Greeting& greeting);

/// The commands that make one change, which `settings` and `tuning` already have.
Setup plan_retune(const Retune& change, const RtlTcpSettings& settings, const Tuning& tuning,
                  const Greeting& greeting);

}  // namespace spectrad::rtl_tcp
