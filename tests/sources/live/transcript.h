#pragma once

#include <fmt/core.h>

#include <vector>

#include "core/clock.h"
#include "sources/source.h"
#include "support/allocation_counter.h"

namespace spectrad::test {

inline constexpr std::chrono::milliseconds short_wait{20};

/// What a source gave.
struct Transcript {
    std::string events;  ///< Such as "ok 4, gap 2, ok 6". Like results in a row are summed.
    std::string bytes;
    std::uint64_t allocations = 0;  ///< By all threads, during reads that gave samples.
};

inline std::string describe(const Source& source, ReadStatus status, std::uint64_t samples) {
    switch (status) {
        case ReadStatus::ok: return fmt::format("ok {}", samples);
        case ReadStatus::gap: return fmt::format("gap {}", samples);
        case ReadStatus::resumed: return "resumed";
        case ReadStatus::settling: return fmt::format("discard {}", samples);
        case ReadStatus::changed:
            return fmt::format("{} S/s at {}", source.info().sample_rate_hz,
                               source.info().center_hz);
        default: return source.problem();
    }
}

/// Reads, `room` samples at a time, until `wanted` good ones have come or the source is gone.
inline Transcript transcribe(Source& source, std::size_t wanted, std::size_t room) {
    const auto width = bytes_per_sample(source.info().format);
    const auto deadline = SteadyClock::now() + std::chrono::seconds{60};
    Transcript transcript;
    std::string earlier;
    ReadResult last{ReadStatus::timeout};
    while (wanted > 0 && last.status != ReadStatus::disconnected && SteadyClock::now() < deadline) {
        // Of the exact size, so that AddressSanitizer sees a write of one byte too many.
        std::vector<char> slot(std::min(room, wanted) * width);
        const auto before = allocations();
        auto result = source.read(std::as_writable_bytes(std::span{slot}), short_wait);
        if (result.status == ReadStatus::timeout) continue;
        if (result.status == ReadStatus::ok) {
            transcript.allocations += allocations() - before;
            transcript.bytes.append(slot.data(), result.samples * width);
            wanted -= result.samples;
        }
        if (result.status == last.status && result.status != ReadStatus::changed)
            result.samples += last.samples;
        else if (!transcript.events.empty())
            earlier = transcript.events + ", ";
        transcript.events = earlier + describe(source, result.status, result.samples);
        last = result;
    }
    return transcript;
}

inline ReadStatus status_of_one_read(Source& source) {
    std::array<std::byte, 64> slot{};
    return source.read(slot, short_wait).status;
}

}  // namespace spectrad::test
