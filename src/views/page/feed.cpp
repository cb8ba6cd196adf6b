#include "views/page/feed.h"

#include "views/page/recorder.h"

namespace spectrad::web {
namespace {

class Tap final : public Sink {
public:
    explicit Tap(std::shared_ptr<Feed> feed) : feed_{std::move(feed)}, recorder_{feed_->recent} {}

    Delivery publish(const SharedSpectra& spectra) override {
        // In this order, so that what a viewer has seen is in the past that it then asks for.
        recorder_.add(*spectra);
        for (const auto trace : spectra->traces) feed_->gatherer(trace).add(*spectra, trace);
        last_ns_ = spectra->time_ns;
        return Delivery::done;
    }
    Delivery wind_up() override {
        recorder_.finish();
        feed_->events.close(last_ns_);
        return Delivery::done;
    }
    void publish(const Event& event) override { feed_->events.note(event); }

private:
    const std::shared_ptr<Feed> feed_;
    Recorder recorder_;
    std::int64_t last_ns_ = 0;
};

}  // namespace

void Feeds::configure(bool page_is_on) {
    const std::lock_guard lock{mutex_};
    page_is_on_ = page_is_on;
    std::erase_if(pipelines_, [](const auto& entry) { return entry.second.feed.expired(); });
    for (const auto& entry : pipelines_) entry.second.recent->set_wanted(page_is_on);
}

std::unique_ptr<Sink> Feeds::tap(const Identity& identity, const PipelineSettings& settings) {
    const std::lock_guard lock{mutex_};
    auto& pipeline = pipelines_[identity.pipeline];
    pipeline.recent->set_wanted(page_is_on_);
    auto feed = std::make_shared<Feed>(identity, settings, pipeline.recent);
    pipeline.feed = feed;
    return std::make_unique<Tap>(std::move(feed));
}

std::shared_ptr<Feed> Feeds::find(const std::string& pipeline) const {
    const std::lock_guard lock{mutex_};
    const auto found = pipelines_.find(pipeline);
    return found == pipelines_.end() ? nullptr : found->second.feed.lock();
}

}  // namespace spectrad::web
