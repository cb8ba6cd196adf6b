#include "service/control_commands.h"

#include <fmt/format.h>

#include <thread>

#include "core/units.h"
#include "formats/wire.h"
#include "service/control_requests.h"
#include "sinks/iq/capturing_sink.h"

namespace spectrad {
namespace {

using namespace requests;
using config::in_quotes;

void status(const Controls& controls, const Json& request, const ControlServer::Reply& reply) {
    refuse_other_fields(request, {});
    const auto report = controls.report();
    auto pipelines = Json::array();
    bool healthy = true;
    for (const auto& pipeline : report.pipelines) {
        pipelines.push_back(json_of(pipeline.identity, pipeline.status, true));
        healthy = healthy && !report.health_problem(pipeline);
    }
    reply(reply_with(true, {{"spectrad", SPECTRAD_VERSION},
                            {"node", report.node},
                            {"start_time_ns", report.start_time_ns},
                            {"healthy", healthy},
                            {"reload_error", json_of(report.reload_error)},
                            {"pipelines", pipelines}}));
}

void reload(const Controls& controls, const Json& request, const ControlServer::Reply& reply) {
    refuse_other_fields(request, {});
    controls.reloader.request(
        [reply](const Reloader::Outcome& outcome) { reply(reply_to(outcome)); });
}

Retune retune_in(const Json& request) {
    const auto within = [](const Json& value, double least, double most) {
        return value.is_number() && value.get<double>() >= least && value.get<double>() <= most;
    };
    Retune retune;
    if (const auto hz = request.find("center_hz"); hz != request.end()) {
        if (!within(*hz, -1e13, 1e13)) throw InputError{"'center_hz' must be a number, up to 1e13"};
        retune.center_hz = hz->get<double>();
    }
    if (const auto gain = request.find("gain"); gain != request.end()) {
        if (gain->is_string() && gain->get<std::string>() == "auto")
            retune.gain = Gain{.automatic = true};
        else if (within(*gain, -100, 200))
            retune.gain = Gain{.db = gain->get<double>()};
        else
            throw InputError{"'gain' must be \"auto\", or a number of dB from -100 to 200"};
    }
    if (!retune.center_hz && !retune.gain) throw InputError{"give 'center_hz', 'gain' or both"};
    return retune;
}

/// For as long as a radio takes to settle. Not on the event loop.
bool comes_soon(const std::function<bool()>& condition) {
    const auto deadline = SteadyClock::now() + std::chrono::seconds{1};
    while (!condition()) {
        if (SteadyClock::now() > deadline) return false;
        std::this_thread::sleep_for(std::chrono::milliseconds{10});
    }
    return true;
}

std::string tune_now(const Runner& runner, const Retune& retune, const Supervisor::Runners& all) {
    try {
        // A radio that a reload has just opened cannot be tuned before its first samples.
        comes_soon([&] {
            const auto source = runner.station->receiver().monitor().state();
            return !source.absence || source.outages > 0;
        });
        auto tuned = runner.analysis->retune(retune);
        if (retune.center_hz && !runner.config.settings.zoom)
            for (auto& warning : zooms_left_behind(all, runner.config.owner()))
                tuned.warnings.push_back(std::move(warning));
        return reply_with(true, {{"pipeline", runner.identity.pipeline},
                                 {"center_hz", tuned.center_hz},
                                 {"gain", json_of(tuned.gain)},
                                 {"gain_db", json_of(tuned.real_gain)},
                                 {"run", runner.identity.run},
                                 {"tuning", tuned.tuning},
                                 {"confirmed", tuned.confirmed},
                                 {"warnings", tuned.warnings}});
    } catch (const std::exception& error) {
        return failure(error);
    }
}

void tune(const Controls& controls, const Json& request, const ControlServer::Reply& reply) {
    refuse_other_fields(request, {"pipeline", "center_hz", "gain"});
    controls.reloader.between_reloads([&controls, request, reply] {
        const auto end = [&loop = controls.loop, &reloader = controls.reloader,
                          reply](const std::string& text) {
            loop.post([&reloader, reply, text] {
                reloader.retune_ended();
                reply(text);
            });
        };
        try {
            const auto all = controls.supervisor.runners();
            const auto runner = runner_named_in(request, all);
            in_background("tune", [runner, retune = retune_in(request), all, end] {
                end(tune_now(*runner, retune, all));
            });
        } catch (const std::exception& error) {
            end(failure(error));
        }
    });
}

CapturingSink* captures(const std::shared_ptr<Sink>& sink) {
    return dynamic_cast<CapturingSink*>(sink.get());
}

/// While a radio settles, the latest samples are still those of the tuning before.
void await_present_tuning(const Runner& runner, const CapturingSink& sink) {
    if (!runner.config.settings.zoom && !runner.station->receiver().tunable()) return;
    const auto has_come = [&] {
        constexpr double rounding_hz = 1e-3;
        const auto now = runner.analysis->status();
        const auto latest = sink.latest_stream();
        return !latest || (std::abs(latest->center_hz - now.center_hz) < rounding_hz &&
                           latest->gain == now.gain);
    };
    if (!comes_soon(has_come))
        throw std::runtime_error{fmt::format("{} has had no samples yet since it was tuned to {}",
                                             runner.identity.pipeline,
                                             format_si(runner.analysis->status().center_hz, "Hz"))};
}

std::string take_clips(const Runner& runner, std::optional<double> last_s) {
    const auto deadline = SteadyClock::now() + std::chrono::seconds{50};  // Before `ctl` gives up.
    try {
        std::vector<std::future<ClipEvent>> asked;
        for (const auto& sink : runner.analysis->sinks()) {
            auto* const able = captures(sink);
            if (!able) continue;
            await_present_tuning(runner, *able);
            asked.push_back(able->capture(last_s));
        }
        auto clips = Json::array();
        for (auto& clip : asked) {
            if (clip.wait_until(deadline) != std::future_status::ready)
                throw std::runtime_error{"the disk is slow; the clip may yet be written"};
            clips.push_back(json_of(runner.identity, Event{clip.get()}));
        }
        return reply_with(true, {{"pipeline", runner.identity.pipeline}, {"clips", clips}});
    } catch (const std::exception& error) {
        return failure(error);
    }
}

void capture(const Controls& controls, const Json& request, const ControlServer::Reply& reply) {
    refuse_other_fields(request, {"pipeline", "last_s"});
    std::optional<double> last_s;
    if (const auto last = request.find("last_s"); last != request.end()) {
        if (!last->is_number() || last->get<double>() <= 0)
            throw InputError{"'last_s' must be a number of seconds above 0"};
        last_s = last->get<double>();
    }
    // Only one pipeline may be able to, and then it need not be named.
    auto runners = controls.supervisor.runners();
    const auto is_unable = [&](const auto& one) {
        return std::ranges::none_of(one->analysis->sinks(), captures);
    };
    if (!request.contains("pipeline") && std::erase_if(runners, is_unable) > 0 && runners.empty())
        throw InputError{"no pipeline has an output of type 'iq'"};
    const auto runner = runner_named_in(request, runners);
    if (is_unable(runner))
        throw InputError{runner->identity.pipeline + " has no output of type 'iq'"};

    in_background("clip request", [&loop = controls.loop, runner, last_s, reply] {
        loop.post([reply, text = take_clips(*runner, last_s)] { reply(text); });
    });
}

}  // namespace

void serve_control(const Controls& controls, const std::vector<std::string>& parts,
                   const ControlServer::Reply& reply) {
    try {
        if (parts.size() != 1) throw InputError{"a request has one part"};
        const auto request = parse_request(parts[0]);
        const auto command = request.value("command", "");
        if (controls.only_reloads && command != "reload")
            throw InputError{"this socket is only for reload"};
        if (command == "status") return status(controls, request, reply);
        if (command == "tune") return tune(controls, request, reply);
        if (command == "capture") return capture(controls, request, reply);
        if (command == "reload") return reload(controls, request, reply);
        throw InputError{fmt::format(
            "unknown command {}; there are status, tune, capture and reload", in_quotes(command))};
    } catch (const std::exception& error) {
        reply(failure(error));
    }
}

}  // namespace spectrad
