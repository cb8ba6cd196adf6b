#include "sources/live/soapy_device.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/errors.h"
#include "core/text.h"

namespace spectrad::soapy {
namespace {

constexpr const char* tuner_stage = "TUNER";

double stage_db(const Device& device, const std::string& name) {
    return device.call("read a stage's gain", library().getGainElement, name.c_str());
}

SoapySDRRange gain_range(const Device& device) {
    return device.call("read the range of the gain", library().getGainRange);
}

/// A stage that has not been set is as the last program left it, whatever the driver says.
bool sets(const GainRequest& request, std::string_view stage) {
    return request.overall || std::ranges::any_of(request.stages_db, [&](const auto& given) {
               return lower_case(given.first) == lower_case(stage);
           });
}

std::optional<int> tuner_step(const rtl::TunerFacts& tuner, double asked_db) {
    return tuner.step_for(10 * static_cast<int>(std::clamp(asked_db, -1e3, 1e3)));
}

std::optional<double> tuner_db(const Device& device, const GainRequest& request) {
    if (!sets(request, tuner_stage)) return std::nullopt;
    const auto step = tuner_step(device.rtl_tuner(), stage_db(device, tuner_stage));
    return step ? std::optional{*step / 10.0} : std::nullopt;
}

std::optional<double> sum_of_stages(const Device& device, const GainRequest& request) {
    double sum_db = 0;
    for (const auto& stage : device.driver().stages) {
        if (!sets(request, stage.name) && !stage.starts_off) return std::nullopt;
        const double db = stage_db(device, std::string{stage.name});
        if (db > stage.most_db) return std::nullopt;  // The radio's library has not taken it.
        sum_db += std::floor(db / stage.step_db) * stage.step_db;
    }
    return sum_db;
}

/// What the radio has, as its driver counts.
std::optional<double> read_gain(const Device& device, const GainRequest& request) {
    if (device.driver().gains == Gains::rtl_tuner) return tuner_db(device, request);
    if (device.driver().gains == Gains::stages) return sum_of_stages(device, request);
    const auto is_set = [&](const std::string& stage) { return sets(request, stage); };
    if (!request.overall &&
        !std::ranges::all_of(device.list("list the gains", library().listGains), is_set))
        return std::nullopt;
    const auto db = device.ask(library().getGain);
    return db && std::isfinite(*db) ? db : std::nullopt;
}

/// The steps that can be reached although the driver drops the tenths.
std::vector<double> reachable_steps_db(const rtl::TunerFacts& tuner) {
    std::vector<double> steps;
    for (const int step : tuner.gains)
        if (tuner_step(tuner, step / 10.0) == step) steps.push_back(step / 10.0);
    return steps;
}

}  // namespace

GainRequest middle_gain(const Device& device) {
    GainRequest request;
    for (const auto& stage : device.driver().stages)
        request.stages_db.emplace_back(stage.name, stage.middle_db);
    const auto& tuner = device.rtl_tuner();
    if (const auto steps = reachable_steps_db(tuner); !steps.empty()) {
        const auto distance = [&](double db) { return std::abs(10 * db - tuner.middle_tenths()); };
        request.stages_db.emplace_back(tuner_stage, std::ranges::min(steps, {}, distance));
    }
    if (!request.empty()) return request;
    if (const auto range = gain_range(device); range.maximum > range.minimum)
        request.overall = Gain{.db = std::round((range.minimum + range.maximum) / 2)};
    return request;
}

std::optional<Gain> set_gains(const Device& device, const GainRequest& request,
                              std::vector<std::string>& warnings) {
    if (request.empty()) return std::nullopt;
    const auto& api = library();
    const auto& overall = request.overall;
    const bool automatic = overall && overall->automatic;
    if (device.call("ask for automatic gain", api.hasGainMode))
        device.call("set the gain mode", api.setGainMode, automatic);
    else if (automatic)
        throw InputError{"the radio has no automatic gain; set 'gain' in dB"};

    const auto compare = [&](std::string_view what, double wanted, double accepted) {
        if (std::abs(accepted - wanted) > 1)
            warnings.push_back(fmt::format("{} is {:g} dB, not {:g} dB", what, accepted, wanted));
    };
    if (overall && !automatic) device.call("set the gain", api.setGain, overall->db);
    for (const auto& [stage, db] : request.stages_db) {
        const auto name =
            known_name("gain stage", stage, device.list("list the gains", api.listGains));
        device.call("set a stage's gain", api.setGainElement, name.c_str(), db);
        compare(name, db, stage_db(device, name));
    }
    if (automatic) return overall;

    const auto db = read_gain(device, request);
    if (!db) {
        const auto steps = reachable_steps_db(device.rtl_tuner());
        if (!steps.empty() && sets(request, tuner_stage))
            warnings.push_back(fmt::format(
                "the {} ignores that gain; in its place set 'gains: {{{}: DB}}' to one of {}",
                device.rtl_tuner().name, tuner_stage, fmt::join(steps, ", ")));
        return std::nullopt;
    }
    if (overall && request.stages_db.empty()) compare("the gain", overall->db, *db);
    if (device.driver().gains != Gains::reductions) return Gain{.db = *db};
    return Gain{.db = gain_range(device).maximum - *db};
}

}  // namespace spectrad::soapy
