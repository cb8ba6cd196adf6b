#include "views/page/feed.h"

namespace spectrad::web {
namespace {

class Tap final : public Sink {
public:
    explicit Tap(std::shared_ptr<Feed> feed) : feed_{std::move(feed)} {}

    Delivery publish(const SharedSpectra& spectra) override {
        for (const auto trace : spectra->traces) feed_->gatherer(trace).add(*spectra, trace);
        return Delivery::done;
    }
    void publish(const Event& event) override {
        if (const auto* signal = std::get_if<SignalEvent>(&event)) feed_->signals.note(*signal);
    }

private:
    const std::shared_ptr<Feed> feed_;
};

}  // namespace

std::unique_ptr<Sink> Feeds::tap(const Identity& identity, const PipelineSettings& settings) {
    auto feed = std::make_shared<Feed>(identity, settings);
    const std::lock_guard lock{mutex_};
    std::erase_if(feeds_, [](const auto& entry) { return entry.second.expired(); });
    feeds_[identity.pipeline] = feed;
    return std::make_unique<Tap>(std::move(feed));
}

std::shared_ptr<Feed> Feeds::find(const std::string& pipeline) const {
    const std::lock_guard lock{mutex_};
    const auto found = feeds_.find(pipeline);
    return found == feeds_.end() ? nullptr : found->second.lock();
}

}  // namespace spectrad::web
