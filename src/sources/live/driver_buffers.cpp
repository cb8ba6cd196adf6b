#include "sources/live/driver_buffers.h"

#include <algorithm>
#include <cstring>

#include "core/copy.h"

namespace spectrad::soapy {
namespace {

constexpr std::string_view mark = "spectrad has read this buffer";

/// The buffers hold the stick's unsigned bytes, whatever format the stream has.
void copy_as_signed(std::span<const std::byte> from, std::byte* to) noexcept {
    using Bytes [[gnu::vector_size(16)]] = unsigned char;
    std::size_t at = 0;
    for (Bytes bytes; at + sizeof bytes <= from.size(); at += sizeof bytes) {
        std::memcpy(&bytes, &from[at], sizeof bytes);
        bytes ^= 0x80;
        std::memcpy(to + at, &bytes, sizeof bytes);
    }
    for (; at < from.size(); ++at) to[at] = from[at] ^ std::byte{0x80};
}

}  // namespace

DriverBuffers::DriverBuffers(SoapySDRDevice* device, SoapySDRStream* stream, Buffers kind)
    : device_{device}, stream_{stream}, kind_{kind} {
    if (kind != Buffers::fragile_ring) return;
    copy_.resize(2 * api_.getStreamMTU(device, stream));
    const auto count = api_.getNumDirectAccessBuffers(device, stream);
    for (std::size_t handle = 0; handle < count; ++handle) {
        void* start = nullptr;
        api_.getDirectAccessBufferAddrs(device, stream, handle, &start);
        if (start) std::memcpy(start, mark.data(), std::min(mark.size(), copy_.size()));
    }
}

Block DriverBuffers::read(std::span<std::byte> into, long timeout_us) noexcept {
    auto block = kind_ == Buffers::fragile_ring ? read_fragile(into, timeout_us)
                                                : read_unsigned(into, timeout_us);
    if (!left_.empty()) block.flags |= SOAPY_SDR_MORE_FRAGMENTS;
    return block;
}

bool DriverBuffers::acquire(Block& block, long timeout_us) noexcept {
    const void* start = nullptr;
    block.samples = api_.acquireReadBuffer(device_, stream_, &handle_, &start, &block.flags,
                                           &block.time_ns, timeout_us);
    if (block.samples < 0) return false;
    left_ = {static_cast<std::byte*>(const_cast<void*>(start)),
             2 * static_cast<std::size_t>(block.samples)};
    return true;
}

Block DriverBuffers::read_unsigned(std::span<std::byte> into, long timeout_us) noexcept {
    Block block;
    if (left_.empty() && !acquire(block, timeout_us)) return block;
    const auto bytes = std::min(into.size(), left_.size());
    copy_as_signed(left_.first(bytes), into.data());
    left_ = left_.subspan(bytes);
    if (left_.empty()) api_.releaseReadBuffer(device_, stream_, handle_);
    block.samples = static_cast<int>(bytes / 2);
    return block;
}

Block DriverBuffers::read_fragile(std::span<std::byte> into, long timeout_us) noexcept {
    Block block;
    const bool fresh = left_.empty();
    if (fresh) {
        if (!acquire(block, timeout_us)) return block;
        api_.releaseReadBuffer(device_, stream_, handle_);
    }
    const auto from = left_.first(std::min(left_.size(), copy_.size()));
    const auto marked = std::min(mark.size(), from.size());
    if (fresh && std::memcmp(from.data(), mark.data(), marked) == 0) {
        left_ = {};
        return {.lost = from.size() / 2};
    }
    const auto bytes = std::min(into.size(), from.size());
    std::copy_n(from.begin(), bytes, into.begin());
    left_ = from.subspan(bytes);
    if (fresh) {
        copy_all(left_, copy_.data());
        left_ = std::span{copy_}.first(left_.size());
        std::memcpy(from.data(), mark.data(), marked);
    }
    block.samples = static_cast<int>(bytes / 2);
    return block;
}

}  // namespace spectrad::soapy
