#include "config/edits.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "config/shared_source_config.h"

namespace spectrad::config {
namespace {

Origin page_origin() { return {std::make_shared<std::string>("the page")}; }

PipelineConfig* find_pipeline(Config& config, const std::string& name) {
    for (auto& pipeline : config.pipelines)
        if (pipeline.settings.name == name) return &pipeline;
    return nullptr;
}

PipelineConfig& require_pipeline(Config& config, const std::string& name) {
    if (auto* const pipeline = find_pipeline(config, name)) return *pipeline;
    throw InputError{"there is no pipeline " + in_quotes(name)};
}

/// A frame of at most a second, so that a narrow zoom still moves.
std::uint32_t size_for_zoom(const ZoomSettings& zoom) {
    return std::bit_floor(
        static_cast<std::uint32_t>(std::clamp(1.28 * zoom.span_hz, 64.0, 2048.0)));
}

}  // namespace

void set_rate(Config& config, const std::string& pipeline, double rate_hz) {
    const auto& owner = require_pipeline(config, require_pipeline(config, pipeline).owner());
    if (const auto& calibration = owner.settings.calibration) calibration->require_rate(rate_hz);
    for (auto& each : config.pipelines) {
        if (each.owner() != owner.settings.name) continue;
        each.source.tuning.sample_rate_hz = rate_hz;
        each.rate_set_by_page = true;
    }
}

void set_fft_size(Config& config, const std::string& pipeline, std::uint32_t size) {
    auto& changed = require_pipeline(config, pipeline);
    changed.settings.fft.size = size;
    changed.settings.fft.bin_width_hz.reset();
    changed.size_origin = page_origin();
}

void set_sweep_range(Config& config, const std::string& pipeline, const FrequencyRange& range) {
    auto& changed = require_pipeline(config, pipeline);
    auto& sweep = changed.settings.sweep;
    if (!sweep) throw InputError{pipeline + " does not sweep"};
    if (sweep->ranges.size() > 1)
        throw InputError{pipeline +
                         " sweeps several ranges; change them in the config, and reload"};
    if (range.span_hz() <= 0) throw InputError{"a sweep's stop must be above its start"};
    if (const auto& converter = changed.settings.conditioning;
        converter.inverted && converter.radio_hz(range.stop_hz) < 0)
        throw InputError{"that reaches above 'frequency_offset', where no converter is 'inverted'"};
    sweep->ranges = {range};
    changed.sweep_origin = page_origin();
}

void open_zoom(Config& config, const std::string& pipeline, const ZoomSettings& zoom) {
    const auto& owner = require_pipeline(config, require_pipeline(config, pipeline).owner());
    if (owner.settings.sweep)
        throw InputError{pipeline + " sweeps, and so has no steady stream to zoom into"};
    const auto open = std::ranges::count(config.pipelines, true, &PipelineConfig::opened_by_page);
    if (static_cast<std::size_t>(open) >= most_page_zooms)
        throw InputError{fmt::format("{} zooms are open, which is the limit; close one", open)};
    if (config.pipelines.size() >= most_pipelines)
        throw InputError{fmt::format("at most {} pipelines can run in one daemon", most_pipelines)};

    PipelineConfig added{.opened_by_page = true};
    share_source(owner, added);
    added.source_origin = added.size_origin = page_origin();
    auto& settings = added.settings;
    for (int number = 1; settings.name.empty() || find_pipeline(config, settings.name); ++number)
        settings.name = fmt::format("zoom-{}", number);
    settings.zoom = zoom;
    settings.fft = {.size = size_for_zoom(zoom), .window = owner.settings.fft.window};
    settings.spectrum.traces = owner.settings.spectrum.traces;
    settings.spectrum.scale = owner.settings.spectrum.scale;
    config.pipelines.push_back(std::move(added));
}

void close_zoom(Config& config, const std::string& pipeline) {
    const auto& closed = require_pipeline(config, pipeline);
    if (!closed.opened_by_page)
        throw InputError{pipeline + " is in the config, so only a reload can stop it"};
    config.pipelines.erase(config.pipelines.begin() + (&closed - config.pipelines.data()));
}

double nearest_rate(std::span<const double> listed_hz, double wanted_hz) {
    const auto distance = [&](double hz) { return std::abs(std::log(hz / wanted_hz)); };
    return listed_hz.empty() ? wanted_hz : std::ranges::min(listed_hz, {}, distance);
}

}  // namespace spectrad::config
