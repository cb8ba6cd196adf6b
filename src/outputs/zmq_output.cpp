#include "outputs/zmq_output.h"

#include "outputs/wire.h"
#include "outputs/zmq_endpoint.h"

namespace spectrad {
namespace {

class ZmqOutput final : public Output {
public:
    ZmqOutput(std::shared_ptr<ZmqEndpoint> endpoint, const Identity& identity,
              std::span<const Trace> traces)
        : endpoint_{std::move(endpoint)}, wire_{identity} {
        for (const auto trace : traces) endpoint_->expect_topic(wire_.topic(trace));
    }

    Delivery await_subscriber() override { return endpoint_->await_subscriber(); }
    Delivery flush() override { return endpoint_->flush(); }

    Delivery publish(const Spectrum& spectrum) override {
        return endpoint_->send(wire_.topic(spectrum.trace), wire_.header(spectrum),
                               spectrum.values);
    }
    void publish(const Status& status) override {
        endpoint_->post({wire_.status_topic(), wire_.header(status), status.state});
    }
    void publish(const Event& event) override {
        endpoint_->post({wire_.event_topic(), wire_.header(event)});
    }

private:
    std::shared_ptr<ZmqEndpoint> endpoint_;
    WireEncoder wire_;
};

}  // namespace

std::size_t queue_length(const ZmqOutputSettings& settings, std::uint32_t most_bins) {
    const auto largest = WireEncoder::largest_message_bytes(most_bins);
    // A lossless queue drops nothing, so it need only be long enough to keep the link busy.
    if (settings.lossless) return std::max<std::size_t>(4, (1 << 20) / largest);
    return std::max<std::size_t>(16, (16 << 20) / largest);
}

ZmqPublisher::ZmqPublisher() : context_{std::make_unique<zmq::context_t>()} {}

ZmqPublisher::~ZmqPublisher() { close(); }

std::unique_ptr<Output> ZmqPublisher::open(const ZmqOutputSettings& settings,
                                           std::uint32_t most_bins, const Identity& identity,
                                           std::span<const Trace> traces) {
    auto found = endpoints_.find(settings.endpoint());
    if (found == endpoints_.end()) {
        auto opened =
            std::make_shared<ZmqEndpoint>(*context_, settings, queue_length(settings, most_bins));
        found = endpoints_.emplace(settings.endpoint(), std::move(opened)).first;
    }
    return std::make_unique<ZmqOutput>(found->second, identity, traces);
}

void ZmqPublisher::close() {
    for (const auto& entry : endpoints_) entry.second->close();
    context_->close();
}

}  // namespace spectrad
