#pragma once

#include <memory>

#include "analysis/pipeline_settings.h"
#include "sinks/sink.h"
#include "views/page/gatherer.h"
#include "views/page/signal_book.h"

namespace spectrad::web {

/// What one run of a pipeline offers the page.
struct Feed {
    Feed(Identity who, PipelineSettings how) : identity{std::move(who)}, settings{std::move(how)} {}

    Gatherer& gatherer(Trace trace) { return gatherers[static_cast<std::size_t>(trace)]; }

    const Identity identity;
    const PipelineSettings settings;
    std::array<Gatherer, trace_names.size()> gatherers;
    SignalBook signals;
};

/// The feed of each pipeline's latest run. Any thread.
class Feeds {
public:
    /// The sink that fills a new run's feed, and keeps it alive.
    std::unique_ptr<Sink> tap(const Identity& identity, const PipelineSettings& settings);
    /// Null if there is no such pipeline.
    std::shared_ptr<Feed> find(const std::string& pipeline) const;

private:
    mutable std::mutex mutex_;
    std::map<std::string, std::weak_ptr<Feed>> feeds_;
};

}  // namespace spectrad::web
