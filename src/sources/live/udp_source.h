#pragma once

#include <memory>

#include "sources/source.h"

namespace spectrad {

/// What comes before the samples in a datagram. Each value is its length in bytes.
enum class UdpHeader : std::uint8_t {
    none = 0,
    sequence = 8,            ///< GNU Radio's: a 64-bit little-endian count of datagrams.
    sequence_and_size = 16,  ///< The same, then a 16-bit length and padding.
};

inline constexpr std::array<Named<UdpHeader>, 3> udp_header_names{{
    {"none", UdpHeader::none},
    {"sequence", UdpHeader::sequence},
    {"sequence_and_size", UdpHeader::sequence_and_size},
}};

struct UdpSettings {
    std::string listen;  ///< HOST:PORT.
    std::optional<SampleFormat> format;
    std::optional<UdpHeader> header;  ///< If not set, a stream that plainly has one is refused.

    bool operator==(const UdpSettings&) const = default;
};

/// Datagrams that each hold whole samples.
std::unique_ptr<Source> make_source(const UdpSettings& settings, const Tuning& tuning);

}  // namespace spectrad
