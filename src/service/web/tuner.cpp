#include "service/web/tuner.h"

#include <fmt/format.h>

#include "analysis/zoom_plan.h"
#include "config/edits.h"
#include "core/units.h"
#include "formats/json_text.h"
#include "formats/wire.h"
#include "service/control_requests.h"
#include "sinks/iq/capturing_sink.h"

namespace spectrad::web {
namespace {

using requests::failure, requests::refuse_other_fields, requests::reply_with;

constexpr std::size_t most_waiting_commands = 8;
constexpr double narrowest_page_zoom_hz = 10;
/// For a radio that lists none.
constexpr std::array plain_rates_hz{250e3, 1e6, 2e6, 2.4e6, 5e6, 10e6};

double number_in(const requests::Json& request, const char* name, double least, double most) {
    const auto value = request.find(name);
    if (value != request.end() && value->is_number())
        if (const auto number = value->get<double>(); number >= least && number <= most)
            return number;
    throw InputError{
        fmt::format("'{}' must be a number from {:.10g} to {:.10g}", name, least, most)};
}

double frequency_in(const requests::Json& request, const char* name) {
    return number_in(request, name, -highest_frequency_hz, highest_frequency_hz);
}

SourceState source_of(const Runner& runner) { return runner.station->receiver().monitor().state(); }

/// One that has just been opened, and has yet to give samples, is not.
bool is_away(const SourceState& source) {
    return source.opens == 0 || (source.absence && source.outages > 0);
}

std::runtime_error radio_is_away(const Runner& runner, const SourceState& source,
                                 const char* what) {
    return std::runtime_error{fmt::format("{} cannot take that {} while its radio is away: {}",
                                          runner.identity.pipeline, what,
                                          source.absence.value_or("it is not open yet"))};
}

/// Passes a reply on, with more warnings if it is `ok`.
Tuner::Reply with_warnings(const Tuner::Reply& reply,
                           const std::function<std::vector<std::string>()>& warnings) {
    return [reply, warnings](const std::string& text) {
        auto fields = parse_json(text, 4);
        if (!fields.value("ok", false)) return reply(text);
        if (!fields.contains("warnings")) fields["warnings"] = requests::Json::array();
        for (const auto& warning : warnings()) fields["warnings"].push_back(warning);
        reply(reply_with(true, fields));
    };
}

/// Of a clip that each of its outputs can give. 0 if it has none.
double longest_clip_s(const Runner& runner) {
    double longest_s = 0;
    for (const auto& sink : runner.analysis->sinks())
        if (const auto* const clips = dynamic_cast<const CapturingSink*>(sink.get()))
            longest_s =
                longest_s > 0 ? std::min(longest_s, clips->longest_s()) : clips->longest_s();
    return longest_s;
}

}  // namespace

struct Tuner::Command {
    requests::Json request;
    Reply reply;
};

Tuner::Tuner(const Controls& controls) : controls_{controls} {}
Tuner::~Tuner() = default;

/// Empty for a source whose `sample_rate` only describes what it is sent. A radio that is away
/// could not refuse a guess, so it has only what it last listed, and the way back.
std::vector<double> Tuner::rates_of(const Runner& runner, const SourceState& source) const {
    if (!runner.station->receiver().tunable()) return {};
    const auto& stream = source.stream;
    auto rates = stream.listed_rates_hz;
    if (rates.empty() && !is_away(source))
        rates.assign(plain_rates_hz.begin(), plain_rates_hz.end());
    const auto add = [&](double hz) {
        if (std::ranges::count(rates, hz) == 0)
            rates.insert(std::ranges::lower_bound(rates, hz), hz);
    };
    add(runner.config.source.tuning.sample_rate_hz.value_or(stream.sample_rate_hz));
    if (const auto first = first_rates_hz_.find(runner.config.owner());
        first != first_rates_hz_.end())
        add(first->second);
    if (rates.size() == 1 && is_away(source)) rates.clear();
    return rates;
}

std::string Tuner::description() const {
    auto pipelines = requests::Json::array();
    for (const auto& runner : controls_.supervisor.runners()) {
        const auto& config = runner->config;
        const auto source = source_of(*runner);
        const auto& stream = source.stream;
        const bool tunable = runner->station->receiver().tunable();
        const bool swept = config.settings.sweep.has_value();
        auto& entry = pipelines.emplace_back();
        entry["pipeline"] = runner->identity.pipeline;
        entry["owner"] = config.owner();
        entry["swept"] = swept;
        if (swept && config.settings.sweep->ranges.size() == 1) {
            entry["start_hz"] = config.settings.sweep->ranges.front().start_hz;
            entry["stop_hz"] = config.settings.sweep->ranges.front().stop_hz;
        }
        entry["closes"] = config.opened_by_page;
        entry["tunes"] = config.settings.zoom || (tunable && !swept);
        entry["center_hz"] = runner->analysis->status().center_hz;
        entry["span_hz"] =
            config.settings.zoom ? config.settings.zoom->span_hz : stream.sample_rate_hz;
        entry["has_gain"] = tunable && config.source.options->is_radio();
        entry["gain_db"] = json_of(stream.gain);
        const double shift_db = stream.gain_key_is_reduction ? stream.least_gain_db : 0;
        entry["least_gain_db"] = stream.least_gain_db - shift_db;
        entry["most_gain_db"] = stream.most_gain_db - shift_db;
        entry["sample_rate_hz"] = stream.sample_rate_hz;
        auto& rates = entry["rates_hz"] = requests::Json::array();
        for (const double hz : rates_of(*runner, source)) rates.push_back(hz);
        entry["fft_size"] =
            config.settings.fft.bin_width_hz ? runner->plan.job.size : config.settings.fft.size;
        entry["longest_clip_s"] = longest_clip_s(*runner);
    }
    return reply_with(true, {{"pipelines", pipelines}});
}

void Tuner::serve(const std::string& request, const Reply& reply) try {
    Command command{requests::parse_request(request), reply};
    // A clip changes nothing, and may have to wait for a slow disk.
    if (command.request.value("command", "") == "capture")
        return serve_control(controls_, {request}, reply);
    if (waiting_.size() == most_waiting_commands)
        return reply(failure(false, "earlier commands are still under way"));
    waiting_.push_back(std::move(command));
    if (waiting_.size() == 1) begin_next();
} catch (const std::exception& error) {
    reply(failure(error));
}

void Tuner::begin_next() {
    const Reply done = [this](const std::string& text) {
        const auto reply = std::move(waiting_.front().reply);
        waiting_.pop_front();
        if (!waiting_.empty()) begin_next();
        reply(text);
    };
    try {
        carry_out({std::move(waiting_.front().request), done});
    } catch (const std::exception& error) {
        done(failure(error));
    }
}

void Tuner::carry_out(const Command& command) {
    const auto name = command.request.value("command", "");
    if (name != "tune" && name != "set" && name != "zoom" && name != "close")
        throw InputError{
            fmt::format("unknown command {}; the page has tune, set, zoom, close and capture",
                        config::in_quotes(name))};
    const auto runner = requests::runner_named_in(command.request, controls_.supervisor.runners());
    if (name == "tune") return tune(command, *runner);
    if (name == "set") return set(command, *runner);
    if (name == "zoom") return zoom(command, *runner);
    refuse_other_fields(command.request, {"pipeline"});
    adjust([zoom = runner->identity.pipeline](auto& config) { config::close_zoom(config, zoom); },
           command.reply);
}

/// The control socket's `gain` is the driver's number, whereas more `gain_db` is always louder.
void Tuner::tune(const Command& command, const Runner& runner) {
    refuse_other_fields(command.request, {"pipeline", "center_hz", "gain_db"});
    auto request = command.request;
    auto reply = command.reply;
    if (request.contains("gain_db")) {
        if (request.at("gain_db") == "auto") {
            request["gain"] = "auto";
        } else {
            const auto source = source_of(runner);
            const auto& stream = source.stream;
            const double db = number_in(request, "gain_db", -100, 200);
            // Which way its driver counts is not known yet.
            if (source.opens == 0 && runner.config.source.options->is_radio())
                throw radio_is_away(runner, source, "gain");
            const double reduction_db = stream.most_gain_db - db;
            const double nearest_db =
                std::clamp(reduction_db, stream.least_gain_db, stream.most_gain_db);
            request["gain"] = stream.gain_key_is_reduction ? nearest_db : db;
            // The source would warn of this in reductions, which the page does not show.
            if (stream.gain_key_is_reduction && std::abs(nearest_db - reduction_db) > 1)
                reply = with_warnings(reply, [db, has_db = stream.most_gain_db - nearest_db] {
                    return std::vector{fmt::format("the gain is {:g} dB, not {:g} dB", has_db, db)};
                });
        }
        request.erase("gain_db");
    } else if (!request.contains("center_hz")) {
        throw InputError{"give 'center_hz', 'gain_db' or both"};
    }
    serve_control(controls_, {request.dump()}, reply);
}

void Tuner::set(const Command& command, const Runner& runner) {
    const auto& request = command.request;
    const auto& name = runner.identity.pipeline;
    refuse_other_fields(request, {"pipeline", "sample_rate_hz", "fft_size", "start_hz", "stop_hz"});
    std::optional<FrequencyRange> range;
    if (request.contains("start_hz") || request.contains("stop_hz")) {
        range = {frequency_in(request, "start_hz"), frequency_in(request, "stop_hz")};
        // One that it cannot reach would end the pipeline when it is back.
        if (const auto source = source_of(runner); is_away(source))
            throw radio_is_away(runner, source, "range");
    }
    double rate_hz = 0, size = 0;
    if (request.contains("fft_size")) {
        size = number_in(request, "fft_size", smallest_fft_size, largest_fft_size);
        if (size != std::floor(size)) throw InputError{"'fft_size' must be a whole number"};
    }
    if (request.contains("sample_rate_hz")) {
        rate_hz = number_in(request, "sample_rate_hz", 1, 1e12);
        if (!runner.station->receiver().tunable())
            throw InputError{name + " has no radio whose rate could be set"};
        const auto source = source_of(runner);
        const auto rates = rates_of(runner, source);
        // An rtl_tcp server would not say that it has refused another.
        if (std::ranges::count(rates, rate_hz) == 0) {
            if (is_away(source)) throw radio_is_away(runner, source, "rate");
            std::string known;
            for (const double hz : rates)
                known += (known.empty() ? "" : ", ") + format_si(hz, "S/s");
            throw InputError{
                fmt::format("{} is not on offer; there are {}", format_si(rate_hz, "S/s"), known)};
        }
        first_rates_hz_.emplace(
            runner.config.owner(),
            runner.config.source.tuning.sample_rate_hz.value_or(source.stream.sample_rate_hz));
    }
    if (rate_hz == 0 && size == 0 && !range)
        throw InputError{
            "give 'sample_rate_hz', 'fft_size', or a sweep's 'start_hz' and 'stop_hz'"};
    adjust(
        [name, rate_hz, size, range](auto& config) {
            if (range) config::set_sweep_range(config, name, *range);
            if (rate_hz > 0) config::set_rate(config, name, rate_hz);
            if (size > 0) config::set_fft_size(config, name, static_cast<std::uint32_t>(size));
        },
        with_warnings(command.reply, [this, owner = runner.config.owner(), range] {
            const auto& runners = controls_.supervisor.runners();
            for (const auto& now : runners)
                if (range && now->identity.pipeline == owner)
                    return source_of(*now).stream.warnings;
            return requests::zooms_left_behind(runners, owner);
        }));
}

void Tuner::zoom(const Command& command, const Runner& runner) {
    const auto& request = command.request;
    refuse_other_fields(request, {"pipeline", "center_hz", "span_hz"});
    const ZoomSettings zoom{
        frequency_in(request, "center_hz"),
        number_in(request, "span_hz", narrowest_page_zoom_hz, highest_frequency_hz)};
    // Once it is open, this is only warned of.
    const PipelineSettings wanted{.conditioning = runner.config.settings.conditioning,
                                  .zoom = zoom};
    if (const auto problem = zoom_problem(wanted, source_of(runner).stream, zoom.center_hz);
        problem && !runner.config.settings.sweep)
        throw InputError{*problem};
    adjust([name = runner.identity.pipeline,
            zoom](auto& config) { config::open_zoom(config, name, zoom); },
           command.reply);
}

void Tuner::adjust(Supervisor::Edit edit, const Reply& reply) {
    controls_.reloader.adjust(std::move(edit), [reply](const Reloader::Outcome& outcome) {
        reply(requests::reply_to(outcome));
    });
}

}  // namespace spectrad::web
