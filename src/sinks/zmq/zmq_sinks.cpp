#include "sinks/zmq/zmq_sinks.h"

#include "formats/wire.h"

namespace spectrad {
namespace {

class EndpointSink : public Sink {
public:
    EndpointSink(std::shared_ptr<ZmqEndpoint> endpoint, bool sets_pace)
        : endpoint_{std::move(endpoint)}, sets_pace_{sets_pace} {}

    Delivery await_subscriber() override {
        return sets_pace_ ? endpoint_->await_joiners() : endpoint_->await_subscriber();
    }
    Delivery flush() override { return endpoint_->flush(); }

protected:
    const std::shared_ptr<ZmqEndpoint> endpoint_;
    const bool sets_pace_;
};

class WireSink final : public EndpointSink {
public:
    WireSink(std::shared_ptr<ZmqEndpoint> endpoint, bool sets_pace, const Identity& identity,
             std::span<const Trace> traces)
        : EndpointSink{std::move(endpoint), sets_pace}, wire_{identity} {
        std::vector<std::string> topics;
        for (const auto trace : traces) topics.push_back(wire_.topic(trace));
        endpoint_->expect_topics(std::move(topics));
    }

    Delivery publish(const SharedSpectra& spectra) override {
        const auto& traces = spectra->traces;
        for (; sent_ < spectra->ranges.size() * traces.size(); ++sent_) {
            const auto range = sent_ / traces.size();
            const auto trace = traces[sent_ % traces.size()];
            const auto delivery = endpoint_->send(
                wire_.topic(trace), wire_.header(*spectra, range, trace),
                spectra->ranges[range].levels(trace), spectra->more_follow, sets_pace_);
            if (delivery != Delivery::done) return delivery;
        }
        sent_ = 0;
        return Delivery::done;
    }

    void publish(const Status& status) override {
        endpoint_->post({wire_.status_topic(), wire_.header(status), status.state});
    }
    void publish(const Event& event) override {
        endpoint_->post({wire_.event_topic(), wire_.header(event)});
    }

private:
    WireEncoder wire_;
    std::size_t sent_ = 0;  ///< Messages of a result that is tried again.
};

/// One trace's values alone. A GNU Radio block would take any other message for samples.
class RawSink final : public EndpointSink {
public:
    RawSink(std::shared_ptr<ZmqEndpoint> endpoint, bool sets_pace, Trace trace)
        : EndpointSink{std::move(endpoint), sets_pace}, trace_{trace} {
        endpoint_->expect_topics({""});
    }

    Delivery publish(const SharedSpectra& spectra) override {
        return endpoint_->send({}, {}, spectra->ranges.front().levels(trace_), spectra->more_follow,
                               sets_pace_);
    }
    void publish(const Status&) override { endpoint_->tend(); }

private:
    const Trace trace_;
};

}  // namespace

std::unique_ptr<Sink> make_zmq_sink(std::shared_ptr<ZmqEndpoint> endpoint,
                                    const ZmqOutputSettings& settings, const Identity& identity,
                                    std::span<const Trace> traces, bool sets_pace) {
    if (settings.raw_trace)
        return std::make_unique<RawSink>(std::move(endpoint), sets_pace, *settings.raw_trace);
    return std::make_unique<WireSink>(std::move(endpoint), sets_pace, identity, traces);
}

}  // namespace spectrad
