#include "station/station.h"

#include "core/background.h"
#include "engine/choice/select_engine.h"

namespace spectrad {

Station::Station(const PipelineSettings& owner, std::unique_ptr<Source> source,
                 const Retune& retuned)
    : receiver_{
          std::make_shared<Receiver>(Receiver::Settings{owner.name, retuned}, std::move(source))} {}

std::shared_ptr<Analysis> Station::make(PipelineSettings settings, EngineMaker make_engine,
                                        Sinks sinks) {
    auto feed = splitter_->branch(settings.name);
    return std::make_shared<Analysis>(std::move(settings), receiver_, std::move(feed),
                                      std::move(make_engine), std::move(sinks));
}

void Station::start(std::shared_ptr<Analysis> analysis, std::function<void()> on_end) {
    in_background("capture", [analysis = std::move(analysis), on_end = std::move(on_end)] {
        analysis->run();
        on_end();
    });
}

std::shared_ptr<Analysis> Station::add(PipelineSettings settings, EngineMaker make_engine,
                                       Sinks sinks) {
    return added_.emplace_back(make(std::move(settings), std::move(make_engine), std::move(sinks)));
}

int Station::run(const std::function<void()>& watch, std::chrono::milliseconds period) {
    constexpr std::chrono::seconds closing_time{2};  // How long a driver may take to let go.
    std::atomic<SteadyClock::time_point> deadline = SteadyClock::time_point::max();
    const std::stop_callback on_stop{stop_.get_token(), [&] {
                                         deadline = SteadyClock::now() + closing_time;
                                         for (const auto& analysis : added_) analysis->stop();
                                     }};
    // The threads own nothing, so that no sink outlives this station on one that has ended.
    for (const auto& analysis : added_) in_background("capture", [&one = *analysis] { one.run(); });

    int status = 0;
    for (const auto& awaited : added_) {
        while (!awaited->ending(SteadyClock::now() + period) &&
               SteadyClock::now() < deadline.load()) {
            for (const auto& analysis : added_) analysis->tick();
            watch();
        }
        if (const auto ending = awaited->ending())
            status = std::max(status, exit_status_for(*ending));
        else
            awaited->abandon();
    }
    return status;
}

void Station::stop() noexcept { stop_.request_stop(); }

EngineMaker engine_maker(ComputeSettings settings) {
    return [settings = std::move(settings)](const Job& job, const std::stop_token& stop) {
        return select_engine(settings, job, stop);
    };
}

int exit_status_for(Analysis::Ending ending) {
    if (ending == Analysis::Ending::finished) return 0;
    return ending == Analysis::Ending::bad_input ? 2 : 1;
}

}  // namespace spectrad
