#pragma once

#include <memory>

#include "analysis/pipeline_settings.h"
#include "sinks/sink.h"
#include "views/page/event_book.h"
#include "views/page/gatherer.h"

namespace spectrad::web {

/// What one run of a pipeline offers the page.
struct Feed {
    Feed(Identity who, PipelineSettings how, std::shared_ptr<Recent> past)
        : identity{std::move(who)},
          settings{std::move(how)},
          recent{std::move(past)},
          events{recent} {}

    Gatherer& gatherer(Trace trace) { return gatherers[static_cast<std::size_t>(trace)]; }

    const Identity identity;
    const PipelineSettings settings;
    const std::shared_ptr<Recent> recent;  ///< Of its earlier runs too.
    std::array<Gatherer, trace_names.size()> gatherers;
    EventBook events;
};

/// The feed of each pipeline's latest run. Any thread.
class Feeds {
public:
    /// Before each config's pipelines start. The recent past is kept only while the page is on, and
    /// that of a pipeline which an earlier config removed is dropped here.
    void configure(bool page_is_on);

    /// The sink that fills a new run's feed, and keeps it alive.
    std::unique_ptr<Sink> tap(const Identity& identity, const PipelineSettings& settings);
    /// Null if there is no such pipeline.
    std::shared_ptr<Feed> find(const std::string& pipeline) const;

private:
    struct Pipeline {
        std::weak_ptr<Feed> feed;
        std::shared_ptr<Recent> recent = std::make_shared<Recent>();
    };

    mutable std::mutex mutex_;
    std::map<std::string, Pipeline> pipelines_;
    bool page_is_on_ = false;
};

}  // namespace spectrad::web
