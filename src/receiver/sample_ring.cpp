#include "receiver/sample_ring.h"

#include <algorithm>

namespace spectrad {
namespace {

/// It stays in the level-2 cache until it has been copied on.
constexpr std::size_t read_bytes = 64 << 10;
/// Over a second of an RTL stick's samples, even in datagrams.
constexpr std::size_t most_entries = 4096;

}  // namespace

std::size_t SampleRing::bytes_for(const StreamInfo& stream, Pace pace) {
    // Wi-Fi delivers a second at once, and a reader may be away for as long again.
    const double seconds = pace == Pace::live ? 2 : 0;
    const double wanted =
        seconds * stream.sample_rate_hz * static_cast<double>(bytes_per_sample(stream.format));
    return static_cast<std::size_t>(std::clamp<double>(wanted, 16 * read_bytes, 64 << 20));
}

SampleRing::SampleRing(std::size_t bytes)
    : size_{bytes},
      memory_{std::make_unique_for_overwrite<std::byte[]>(bytes)},
      entries_(most_entries) {}

std::span<std::byte> SampleRing::room() noexcept {
    if (end_ - begin_ == entries_.size()) return {};
    if (begin_ == end_) free_from_ = 0;
    const auto oldest =
        begin_ == end_ ? 0 : static_cast<std::size_t>((*this)[begin_].bytes.data() - memory_.get());
    // The free part never quite reaches the oldest entry, so that a full ring differs from an
    // empty.
    if (free_from_ >= oldest && free_from_ + read_bytes > size_) {
        if (oldest <= read_bytes) return {};
        free_from_ = 0;
    }
    if (free_from_ < oldest && free_from_ + read_bytes >= oldest) return {};
    return {memory_.get() + free_from_, read_bytes};
}

void SampleRing::add(Entry entry) noexcept {
    free_from_ = static_cast<std::size_t>(entry.bytes.data() - memory_.get()) + entry.bytes.size();
    entries_[end_++ % entries_.size()] = std::move(entry);
}

}  // namespace spectrad
