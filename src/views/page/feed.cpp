#include "views/page/feed.h"

namespace spectrad::web {
namespace {

class Tap final : public Output {
public:
    explicit Tap(std::shared_ptr<Feed> feed) : feed_{std::move(feed)} {}

    Delivery publish(const Spectrum& spectrum) override {
        feed_->gatherer(spectrum.trace).add(spectrum);
        return Delivery::done;
    }
    /// The page asks the daemon for status, which also knows of a pipeline that has hung.
    void publish(const Status&) override {}
    void publish(const Event& event) override { feed_->signals.note(event); }

private:
    const std::shared_ptr<Feed> feed_;
};

}  // namespace

Feed::Feed(Identity who, const PipelineSettings& how)
    : identity{std::move(who)},
      settings{how},
      gatherers{Gatherer{how.fft.overlap}, Gatherer{how.fft.overlap}, Gatherer{how.fft.overlap}} {}

std::unique_ptr<Output> Feeds::tap(const Identity& identity, const PipelineSettings& settings) {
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
