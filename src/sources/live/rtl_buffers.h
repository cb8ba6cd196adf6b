#pragma once

#include <algorithm>
#include <cstring>
#include <span>

#include "sources/live/soapy_library.h"

namespace spectrad::soapy {

/// Reads a stream of SoapyRTLSDR from the driver's own buffers, and gives the same cs8 samples as
/// its readStream(). That converts byte by byte, which costs about as much as the FFT.
class RtlBuffers {
public:
    RtlBuffers(SoapySDRDevice* device, SoapySDRStream* stream) : device_{device}, stream_{stream} {}

    /// As readStream(), but only a buffer's first part has a time.
    int read(std::span<std::byte> into, int& flags, long long& time_ns, long timeout_us) noexcept {
        if (left_.empty()) {
            const void* start = nullptr;
            const int samples = api_.acquireReadBuffer(device_, stream_, &handle_, &start, &flags,
                                                       &time_ns, timeout_us);
            if (samples < 0) return samples;
            left_ = {static_cast<const std::byte*>(start), 2 * static_cast<std::size_t>(samples)};
        }
        const auto samples = std::min(into.size(), left_.size()) / 2;
        copy_as_signed(left_.first(2 * samples), into.data());
        left_ = left_.subspan(2 * samples);
        if (left_.empty())
            api_.releaseReadBuffer(device_, stream_, handle_);
        else
            flags |= SOAPY_SDR_MORE_FRAGMENTS;
        return static_cast<int>(samples);
    }

private:
    /// The buffers hold the stick's unsigned bytes, whatever format the stream has.
    static void copy_as_signed(std::span<const std::byte> from, std::byte* to) noexcept {
        using Bytes [[gnu::vector_size(16)]] = unsigned char;
        std::size_t at = 0;
        for (Bytes bytes; at + sizeof bytes <= from.size(); at += sizeof bytes) {
            std::memcpy(&bytes, &from[at], sizeof bytes);
            bytes ^= 0x80;
            std::memcpy(to + at, &bytes, sizeof bytes);
        }
        for (; at < from.size(); ++at) to[at] = from[at] ^ std::byte{0x80};
    }

    const Library& api_ = library();
    SoapySDRDevice* device_;
    SoapySDRStream* stream_;
    std::size_t handle_ = 0;
    std::span<const std::byte> left_;  ///< Of the buffer that is held.
};

}  // namespace spectrad::soapy
