#include "sinks/zmq/zmq_output.h"

#include <algorithm>

#include "formats/wire.h"
#include "sinks/zmq/zmq_endpoint.h"

namespace spectrad {
namespace {

class EndpointOutput : public Output {
public:
    EndpointOutput(std::shared_ptr<ZmqEndpoint> endpoint, bool sets_pace)
        : endpoint_{std::move(endpoint)}, sets_pace_{sets_pace} {}

    Delivery await_subscriber() override {
        return sets_pace_ ? endpoint_->await_joiners() : endpoint_->await_subscriber();
    }
    Delivery flush() override { return endpoint_->flush(); }

protected:
    const std::shared_ptr<ZmqEndpoint> endpoint_;
    const bool sets_pace_;
};

class ZmqOutput final : public EndpointOutput {
public:
    ZmqOutput(std::shared_ptr<ZmqEndpoint> endpoint, bool sets_pace, const Identity& identity,
              std::span<const Trace> traces)
        : EndpointOutput{std::move(endpoint), sets_pace}, wire_{identity} {
        std::vector<std::string> topics;
        for (const auto trace : traces) topics.push_back(wire_.topic(trace));
        endpoint_->expect_topics(std::move(topics));
    }

    Delivery publish(const Spectrum& spectrum) override {
        return endpoint_->send(wire_.topic(spectrum.trace), wire_.header(spectrum), spectrum,
                               sets_pace_);
    }
    void publish(const Status& status) override {
        endpoint_->post({wire_.status_topic(), wire_.header(status), status.state});
    }
    void publish(const Event& event) override {
        endpoint_->post({wire_.event_topic(), wire_.header(event)});
    }

private:
    WireEncoder wire_;
};

/// One trace's values alone. A GNU Radio block would take any other message for samples.
class RawOutput final : public EndpointOutput {
public:
    RawOutput(std::shared_ptr<ZmqEndpoint> endpoint, bool sets_pace, Trace trace)
        : EndpointOutput{std::move(endpoint), sets_pace}, trace_{trace} {
        endpoint_->expect_topics({""});
    }

    Delivery publish(const Spectrum& spectrum) override {
        return spectrum.trace == trace_ ? endpoint_->send({}, {}, spectrum, sets_pace_)
                                        : Delivery::done;
    }
    void publish(const Status&) override { endpoint_->tend(); }
    void publish(const Event&) override {}

private:
    const Trace trace_;
};

}  // namespace

std::size_t queue_length(const ZmqOutputSettings& settings, std::uint32_t most_bins) {
    const auto largest = WireEncoder::largest_message_bytes(most_bins);
    // A lossless queue drops nothing, so it need only be long enough to keep the link busy.
    if (settings.lossless) return std::max<std::size_t>(4, (1 << 20) / largest);
    return std::max<std::size_t>(16, (16 << 20) / largest);
}

ZmqPublisher::ZmqPublisher() : context_{std::make_unique<ZmqContext>()} {}

ZmqPublisher::~ZmqPublisher() { close(); }

void ZmqPublisher::reserve(std::span<const EndpointNeed> needs) {
    const std::lock_guard lock{mutex_};
    for (const auto& need : needs)
        if (!endpoints_.contains(need.settings.endpoint()) && !holds_port_of(need.settings))
            add(need, false);
}

void ZmqPublisher::settle(std::span<const EndpointNeed> needs) {
    const std::lock_guard lock{mutex_};
    const auto retired = std::erase_if(endpoints_, [&](const auto& entry) {
        const auto wanted = std::ranges::any_of(needs, [&](const EndpointNeed& need) {
            return need.settings.endpoint() == entry.first && entry.second->is_like(need.settings);
        });
        if (!wanted) entry.second->retire();
        return !wanted;
    });
    std::exception_ptr failure;
    for (const auto& need : needs) {
        try {
            const auto found = endpoints_.find(need.settings.endpoint());
            if (found != endpoints_.end())
                found->second->adapt(need);
            else
                add(need, retired > 0);
        } catch (const std::exception&) {
            if (!failure) failure = std::current_exception();  // The others can still be had.
        }
    }
    if (failure) std::rethrow_exception(failure);
}

void ZmqPublisher::add(const EndpointNeed& need, bool port_was_ours) {
    auto endpoint = std::make_shared<ZmqEndpoint>(*context_, need, port_was_ours);
    endpoints_.emplace(need.settings.endpoint(), std::move(endpoint));
}

bool ZmqPublisher::holds_port_of(const ZmqOutputSettings& settings) const {
    return settings.role == EndpointRole::bind &&
           std::ranges::any_of(endpoints_, [&](const auto& entry) {
               return entry.first.first == EndpointRole::bind &&
                      may_clash(entry.first.second, settings.address);
           });
}

std::unique_ptr<Output> ZmqPublisher::open(const ZmqOutputSettings& settings,
                                           const Identity& identity, std::span<const Trace> traces,
                                           bool sets_pace) {
    const std::lock_guard lock{mutex_};
    const auto found = endpoints_.find(settings.endpoint());
    if (found == endpoints_.end()) throw std::runtime_error{settings.address + " is not open"};
    if (settings.raw_trace)
        return std::make_unique<RawOutput>(found->second, sets_pace, *settings.raw_trace);
    return std::make_unique<ZmqOutput>(found->second, sets_pace, identity, traces);
}

void ZmqPublisher::close() {
    const std::lock_guard lock{mutex_};
    for (const auto& entry : endpoints_) entry.second->close();
    context_->close();
    for (const auto& entry : endpoints_) entry.second->see_subscribers_off();
}

}  // namespace spectrad
