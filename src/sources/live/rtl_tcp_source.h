#pragma once

#include <map>
#include <memory>

#include "sources/live/radio_settings.h"
#include "sources/source.h"

namespace spectrad {

/// Which input of the RTL2832's converter bypasses the tuner. The values are the protocol's.
enum class DirectSampling { off, i, q };

inline constexpr std::array<Named<DirectSampling>, 3> direct_sampling_names{{
    {"off", DirectSampling::off},
    {"i", DirectSampling::i},
    {"q", DirectSampling::q},
}};

struct RtlTcpSettings {
    std::string address = "127.0.0.1:1234";
    /// Whether the server obeys commands, which one that names no tuner leaves in doubt. If false,
    /// none is sent, and the tuning is where the server is known to be.
    std::optional<bool> tunes;
    RadioSettings radio;
    std::optional<std::uint32_t> gain_index;  ///< In place of a gain: a row of the server's table.
    std::map<int, double> if_gains_db;        ///< By stage. Only the E4000 has them.
    std::optional<bool> digital_agc;
    std::optional<bool> offset_tuning;
    std::optional<DirectSampling> direct_sampling;
    std::optional<double> rtl_crystal_hz;
    std::optional<double> tuner_crystal_hz;
    /// How much is discarded after tuning. The default is two server buffers plus 50 ms.
    std::optional<double> settle_s;

    RtlTcpSettings with_gain(Gain gain) const {
        auto changed = *this;
        changed.radio.gain = gain;
        changed.gain_index.reset();
        return changed;
    }
    bool operator==(const RtlTcpSettings&) const = default;
};

/// Samples from `rtl_tcp`, or another server that speaks its protocol.
std::unique_ptr<Source> make_source(const RtlTcpSettings& settings, const Tuning& tuning);

}  // namespace spectrad
