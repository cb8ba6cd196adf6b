#include "service/control_commands.h"

#include <fmt/format.h>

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
    for (const auto& [identity, now] : report.pipelines) {
        pipelines.push_back(json_of(identity, now, true));
        healthy = healthy && !problem_of(now);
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

std::string tune_now(const Runner& runner, const Retune& retune) {
    try {
        const auto tuned = runner.analysis->retune(retune);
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
    const auto runner = runner_named_in(request, controls.supervisor.runners());
    const auto retune = retune_in(request);
    in_background("tune", [&loop = controls.loop, runner, retune, reply] {
        loop.post([reply, text = tune_now(*runner, retune)] { reply(text); });
    });
}

std::string await_clips(const Runner& runner, std::vector<std::future<ClipEvent>>& asked) {
    const auto deadline = SteadyClock::now() + std::chrono::seconds{50};  // Before `ctl` gives up.
    try {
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
    const auto captures = [](const auto& sink) { return dynamic_cast<CapturingSink*>(sink.get()); };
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

    const auto asked = std::make_shared<std::vector<std::future<ClipEvent>>>();
    for (const auto& sink : runner->analysis->sinks())
        if (auto* const able = captures(sink)) asked->push_back(able->capture(last_s));
    in_background("clip request", [&loop = controls.loop, runner, asked, reply] {
        loop.post([reply, text = await_clips(*runner, *asked)] { reply(text); });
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
