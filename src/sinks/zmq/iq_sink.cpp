// `framing: iq`: a pipeline's samples, as GNU Radio's ZMQ SUB Source reads them.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "formats/stream_tags.h"
#include "sinks/zmq/zmq_sinks.h"

namespace spectrad {
namespace {

using IqPair = std::array<float, 2>;

template <class Stored>
void widen(const SampleStream& stream, std::span<const std::byte> from, std::byte* to) {
    const auto zero = static_cast<float>(zero_level(stream.format));
    const auto i_scale = static_cast<float>(1 / (full_scale(stream.format) * stream.full_scale));
    const float q_scale = stream.real ? 0 : stream.mirrored ? -i_scale : i_scale;
    // Neither side need be aligned.
    std::array<Stored, 2> stored{};
    for (std::size_t at = 0; at < from.size(); at += sizeof stored, to += sizeof(IqPair)) {
        std::memcpy(stored.data(), &from[at], sizeof stored);
        const IqPair pair{(static_cast<float>(stored[0]) - zero) * i_scale,
                          (static_cast<float>(stored[1]) - zero) * q_scale};
        std::memcpy(to, pair.data(), sizeof pair);
    }
}

/// At full scale 1, and with frequencies in the antenna's order.
void append_cf32(std::vector<std::byte>& message, const SampleStream& stream,
                 std::span<const std::byte> samples) {
    const auto start = message.size();
    message.resize(start + samples.size() / bytes_per_sample(stream.format) * sizeof(IqPair));
    switch (stream.format) {
        case SampleFormat::cu8: return widen<std::uint8_t>(stream, samples, &message[start]);
        case SampleFormat::cs8: return widen<std::int8_t>(stream, samples, &message[start]);
        case SampleFormat::cs16: return widen<std::int16_t>(stream, samples, &message[start]);
        case SampleFormat::cf32: return widen<float>(stream, samples, &message[start]);
    }
}

class IqSink final : public EndpointSink {
public:
    IqSink(std::shared_ptr<ZmqEndpoint> endpoint, bool sets_pace, bool pass_tags)
        : EndpointSink{std::move(endpoint), sets_pace}, pass_tags_{pass_tags} {
        endpoint_->expect_topics({""});
    }

    bool wants_samples() const override { return true; }

    Delivery take(const SampleBlock& block) override {
        // A block that is tried again goes on where it stopped.
        auto done = static_cast<std::size_t>(
            std::clamp(next_position_, block.position, block.position + block.samples()) -
            block.position);
        while (done < block.samples()) {
            const auto count = std::min(block.samples() - done, iq_message_bytes / sizeof(IqPair));
            if (const auto delivery = send(block, done, count); delivery != Delivery::done)
                return delivery;
            done += count;
            next_position_ = block.position + done;
        }
        return Delivery::done;
    }

    void publish(const Status&) override { endpoint_->tend(); }
    void publish(const Event& event) override {
        if (std::holds_alternative<ClockStep>(event)) ++clock_steps_;
    }

private:
    Delivery send(const SampleBlock& block, std::size_t first, std::size_t count) {
        const auto& stream = block.stream;
        // A newcomer knows as little of the stream as anyone does after a gap.
        const auto occasions = pass_tags_ ? endpoint_->subscriptions() + clock_steps_ : 0;
        message_.clear();
        if (pass_tags_) {
            const auto later_ns =
                std::llround(static_cast<double>(first) * 1e9 / stream.sample_rate_hz);
            std::optional<stream_tags::Reception> tags;
            if ((block.begins_run && first == 0) || occasions != occasions_tagged_)
                tags = {block.time_ns + later_ns, stream.sample_rate_hz, stream.center_hz};
            stream_tags::append_header(message_, block.position + first, tags);
        }
        const auto width = bytes_per_sample(stream.format);
        append_cf32(message_, stream, block.bytes.subspan(first * width, count * width));
        const auto delivery = endpoint_->send({}, {}, message_, false, sets_pace_);
        if (delivery == Delivery::done) occasions_tagged_ = occasions;
        return delivery;
    }

    const bool pass_tags_;
    std::vector<std::byte> message_;
    std::uint64_t next_position_ = 0, occasions_tagged_ = 0;
    std::atomic<std::uint64_t> clock_steps_ = 0;
};

}  // namespace

std::unique_ptr<Sink> make_iq_sink(std::shared_ptr<ZmqEndpoint> endpoint, bool sets_pace,
                                   bool pass_tags) {
    return std::make_unique<IqSink>(std::move(endpoint), sets_pace, pass_tags);
}

}  // namespace spectrad
