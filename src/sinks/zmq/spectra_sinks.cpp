#include <utility>

#include "formats/wire.h"
#include "sinks/interval_joiner.h"
#include "sinks/zmq/zmq_sinks.h"

namespace spectrad {
namespace {

/// With raw framing it sends one trace's values alone, since a GNU Radio block would take any other
/// message for samples.
class WireSink : public EndpointSink {
public:
    WireSink(std::shared_ptr<ZmqEndpoint> endpoint, bool sets_pace, const ZmqContent& content,
             const Identity& identity, std::span<const Trace> traces)
        : EndpointSink{std::move(endpoint), sets_pace},
          traces_{traces.begin(), traces.end()},
          wire_{identity},
          raw_{content.framing == Framing::raw} {
        if (content.only_trace) traces_ = {*content.only_trace};
        std::vector<std::string> topics;
        topics.reserve(traces_.size());
        for (const auto trace : traces_) topics.push_back(raw_ ? "" : wire_.topic(trace));
        endpoint_->expect_topics(std::move(topics));
    }

    Delivery publish(const SharedSpectra& spectra) override {
        for (; sent_ < spectra->ranges.size() * traces_.size(); ++sent_) {
            const auto range = sent_ / traces_.size();
            const auto trace = traces_[sent_ % traces_.size()];
            const auto delivery = endpoint_->send(
                wire_.topic(trace), raw_ ? "" : wire_.header(*spectra, range, trace),
                std::as_bytes(spectra->ranges[range].levels(trace)), spectra->more_follow,
                sets_pace_);
            if (delivery != Delivery::done) return delivery;
        }
        sent_ = 0;
        return Delivery::done;
    }

    void publish(const Status& status) override {
        if (raw_) return endpoint_->tend();
        const bool is_news = last_state_.exchange(status.state) != status.state;
        const bool has_ended = status.state == State::finished || status.state == State::failed;
        endpoint_->post_status(wire_.status_topic(), wire_.header(status), status.state,
                               is_news && has_ended);
    }
    void publish(const Event& event) override {
        if (raw_) return;
        endpoint_->post({endpoint_->make_message(wire_.event_topic(), wire_.header(event)), true});
    }

protected:
    std::vector<Trace> traces_;
    WireEncoder wire_;

private:
    const bool raw_;
    std::atomic<State> last_state_ = State::running;
    std::size_t sent_ = 0;  ///< Messages of a result that is tried again.
};

/// A status or an event can end an interval, on a thread that must not wait. So all its spectra are
/// posted as those are, which keeps them in order, and the pipeline then waits until they are gone.
class ShapedSink final : public WireSink {
public:
    ShapedSink(std::shared_ptr<ZmqEndpoint> endpoint, bool sets_pace, const ZmqContent& content,
               const Identity& identity, std::span<const Trace> traces)
        : WireSink{std::move(endpoint), sets_pace, content, identity, traces}, content_{content} {
        if (content.interval_s)
            joiner_.emplace(*content.interval_s, content.only_trace,
                            [this](const Spectra& joined) { post(joined); });
    }

    Delivery publish(const SharedSpectra& spectra) override {
        if (!taken_) {
            if (const auto heard = endpoint_->await_subscriber(); heard != Delivery::done)
                return heard;
            const std::lock_guard lock{mutex_};
            if (joiner_)
                joiner_->add(*spectra);
            else
                post(*spectra);
        }
        const auto delivery = endpoint_->flush(sets_pace_);
        taken_ = delivery != Delivery::done;
        return delivery;
    }

    void spectra_confirmed() override {
        const std::lock_guard lock{mutex_};
        if (joiner_) joiner_->confirm();
    }

    void publish(const Status& status) override {
        if (joiner_ && status.state != State::running &&
            status.state != State::waiting_for_subscriber) {
            const std::lock_guard lock{mutex_};
            joiner_->close();
        }
        WireSink::publish(status);
    }

    void publish(const Event& event) override {
        const auto* const change = std::get_if<EngineSwitch>(&event);
        if (!joiner_ || !change) return WireSink::publish(event);
        auto own = *change;
        const std::lock_guard lock{mutex_};
        if (!own.failure)
            joiner_->confirm();  // The CPU computed all since the failure.
        else if (own.failure->first_suspect_sequence)
            own.failure->first_suspect_sequence = joiner_->close_as_suspect();
        WireSink::publish(Event{std::move(own)});
    }

private:
    std::uint32_t bins_joined_in(const Spectrum& range) const {
        return content_.most_bins ? bins_to_join(range.axis.bins, *content_.most_bins) : 1;
    }

    void post(const Spectra& fine) {
        Spectra coarse{static_cast<const Heading&>(fine), fine.traces, {}};
        if (content_.most_bins)
            for (const auto& range : fine.ranges)
                coarse.ranges.push_back(coarsened(range, bins_joined_in(range)));
        const auto& spectra = content_.most_bins ? coarse : fine;
        for (std::size_t range = 0; range < fine.ranges.size(); ++range)
            for (const auto trace : traces_)
                post(spectra, range, trace, bins_joined_in(fine.ranges[range]));
    }

    void post(const Spectra& spectra, std::size_t range, Trace trace, std::uint32_t joined_bins) {
        const auto levels = spectra.ranges[range].levels(trace);
        Packing packing{joined_bins};
        if (content_.in_bytes) packing.scale = to_bytes(levels, bytes_);
        const auto header = wire_.header(spectra, range, trace, packing);
        const auto values =
            packing.scale ? std::as_bytes(std::span{bytes_}) : std::as_bytes(levels);
        endpoint_->post({endpoint_->make_message(wire_.topic(trace), header, values), sets_pace_});
    }

    const ZmqContent content_;
    bool taken_ = false;  ///< The result that is tried again has been added or posted.

    std::mutex mutex_;
    std::optional<IntervalJoiner> joiner_;
    std::vector<std::uint8_t> bytes_;
};

}  // namespace

std::unique_ptr<Sink> make_spectra_sink(std::shared_ptr<ZmqEndpoint> endpoint, bool sets_pace,
                                        const ZmqContent& content, const Identity& identity,
                                        std::span<const Trace> traces) {
    if (content.is_shaped())
        return std::make_unique<ShapedSink>(std::move(endpoint), sets_pace, content, identity,
                                            traces);
    return std::make_unique<WireSink>(std::move(endpoint), sets_pace, content, identity, traces);
}

}  // namespace spectrad
