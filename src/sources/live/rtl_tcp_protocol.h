#pragma once

#include <vector>

#include "sources/live/rtl_tcp_source.h"

namespace spectrad::rtl_tcp {

inline constexpr std::size_t greeting_bytes = 12;
/// The server passes on what the stick delivers, in bursts of this length.
inline constexpr std::uint64_t buffer_samples = 131072;

enum class Tuner : std::uint32_t { unknown, e4000, fc0012, fc0013, fc2580, r820t, r828d };

struct Greeting {
    Tuner tuner = Tuner::unknown;
    std::uint32_t gain_steps = 0;
};

/// Nothing if these are not the first bytes of an rtl_tcp server.
std::optional<Greeting> parse_greeting(std::span<const std::uint8_t, greeting_bytes> bytes);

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
    std::optional<double> gain_db;  ///< The step of the tuner's table that was chosen.
};

/// The commands that apply every setting, in an order in which none undoes another.
Setup plan_setup(const RtlTcpSettings& settings, const Tuning& tuning, const Greeting& greeting);

/// The commands that make one change, which `settings` and `tuning` already have.
Setup plan_retune(const Retune& change, const RtlTcpSettings& settings, const Tuning& tuning,
                  const Greeting& greeting);

}  // namespace spectrad::rtl_tcp
