#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sources/live/soapy_drivers.h"
#include "sources/live/soapy_library.h"

namespace spectrad::soapy {

/// What one read of a stream gave.
struct Block {
    int samples = 0;  ///< Or one of SoapySDR's error codes.
    int flags = 0;
    long long time_ns = 0;
    std::uint64_t lost = 0;  ///< In place of samples: exactly so many are missing here.
};

/// Reads a cs8 stream from the driver's own buffers, where its readStream() will not do.
///
/// That of SoapyRTLSDR converts byte by byte, which costs about as much as the FFT.
///
/// That of SoapyHackRF holds a buffer from one read to the next. A transfer that ends while one is
/// held skips a place in the ring, whose old samples are then delivered again. So each buffer is
/// given back at once. Even that leaves a moment, so each is also marked once it has been read,
/// and one that comes back with the mark counts as lost.
class DriverBuffers {
public:
    /// For a stream that has been set up, and is not yet active.
    DriverBuffers(SoapySDRDevice* device, SoapySDRStream* stream, Buffers kind);

    /// As readStream(), but only a buffer's first part has a time.
    Block read(std::span<std::byte> into, long timeout_us) noexcept;

private:
    bool acquire(Block& block, long timeout_us) noexcept;
    Block read_unsigned(std::span<std::byte> into, long timeout_us) noexcept;
    Block read_fragile(std::span<std::byte> into, long timeout_us) noexcept;

    const Library& api_ = library();
    SoapySDRDevice* device_;
    SoapySDRStream* stream_;
    Buffers kind_;
    std::size_t handle_ = 0;
    std::span<std::byte> left_;  ///< Of the last buffer, or of its copy.
    std::vector<std::byte> copy_;
};

}  // namespace spectrad::soapy
