#include "analysis/sample_tap.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace spectrad {
namespace {

/// It reads into memory of its own and copies forward, since a GPU's slots are slow to read back.
class SampleTap final : public Feed {
public:
    SampleTap(std::unique_ptr<Feed> feed, const Conditioning& conditioning,
              std::function<void(const SampleBlock&)> take)
        : feed_{std::move(feed)}, conditioning_{conditioning}, take_{std::move(take)} {}

    const StreamInfo& info() const noexcept override { return feed_->info(); }
    void start_afresh() override { feed_->start_afresh(); }
    void stop() noexcept override { feed_->stop(); }
    void close() noexcept override { feed_->close(); }

    Arrival read(std::span<std::byte> into, std::chrono::milliseconds timeout) override {
        using Kind = Arrival::Kind;
        const auto room = std::span{buffer_}.first(std::min(into.size(), buffer_.size()));
        auto arrival = feed_->read(room, timeout);
        arrival.bytes_read_back = 0;
        position_ += arrival.lost;
        if (arrival.lost > 0 || (arrival.kind != Kind::samples && arrival.kind != Kind::nothing))
            broken_ = true;
        if (arrival.kind == Kind::samples && arrival.samples > 0) {
            const auto bytes = room.first(static_cast<std::size_t>(arrival.samples) *
                                          bytes_per_sample(info().format));
            std::memcpy(into.data(), bytes.data(), bytes.size());
            show(bytes, arrival.timing);
        }
        position_ += arrival.samples;
        return arrival;
    }

private:
    void show(std::span<const std::byte> bytes, const Timing& timing) {
        const auto stream = samples_of(info(), conditioning_);
        const bool changed = std::exchange(last_, stream) != stream;
        take_({.stream = stream,
               .bytes = bytes,
               .position = position_,
               .time_ns = timing.line.time_ns_at(position_) + timing.utc_offset_ns,
               .begins_run = std::exchange(broken_, false) || changed,
               .rate_trusted = timing.rate_trusted});
    }

    const std::unique_ptr<Feed> feed_;
    const Conditioning conditioning_;
    const std::function<void(const SampleBlock&)> take_;
    std::vector<std::byte> buffer_ = std::vector<std::byte>(largest_sample_block_bytes);
    std::uint64_t position_ = 0;
    SampleStream last_;
    bool broken_ = true;
};

}  // namespace

SampleStream samples_of(const StreamInfo& stream, const Conditioning& conditioning) {
    return {.format = stream.format,
            .full_scale = stream.full_scale,
            .real = stream.real,
            .mirrored = conditioning.swap_iq != conditioning.inverted,
            .unwanted_dc = conditioning.remove_dc && !stream.whole,
            .sample_rate_hz = stream.sample_rate_hz,
            .center_hz = conditioning.antenna_hz(stream.center_hz),
            .gain = stream.gain};
}

std::unique_ptr<Feed> tapped(std::unique_ptr<Feed> feed, const Conditioning& conditioning,
                             std::function<void(const SampleBlock&)> take) {
    return std::make_unique<SampleTap>(std::move(feed), conditioning, std::move(take));
}

}  // namespace spectrad
