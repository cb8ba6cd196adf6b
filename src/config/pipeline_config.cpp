#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "analysis/plan.h"
#include "config/readers.h"
#include "config/shared_source_config.h"

namespace spectrad::config {

const KeyGroup pipeline_keys{
    "in a pipeline",
    {"name", "source", "fft", "spectrum", "sweep", "calibration", "outputs", "detect", "alarms"}};
const KeyGroup fft_keys{"under 'fft'", {"size", "bin_width", "window", "beta", "overlap"}};
const KeyGroup spectrum_keys{"under 'spectrum'", {"average", "interval", "traces", "scale"}};

namespace {

std::string read_name(const Value& value) {
    const auto& name = value.text();
    const auto allowed = [](unsigned char c) { return std::isalnum(c) || c == '-' || c == '_'; };
    if (!std::ranges::all_of(name, allowed) || name.size() > 128)
        throw value.error(
            fmt::format("may have only letters, digits, '-' and '_', up to 128 of them, "
                        "unlike {}",
                        in_quotes(name)));
    return name;
}

Window read_window(const Section& section) {
    Window window;
    const auto kind = section.find("window"), beta = section.find("beta");
    if (kind) window.kind = kind->choice_in(window_names);
    if (window.kind != WindowKind::kaiser && beta)
        throw beta->error("is only for the kaiser window");
    if (window.kind == WindowKind::kaiser && !beta)
        throw kind->error("is kaiser, which needs 'beta', such as 8.6");
    if (beta) window.beta = beta->quantity(Quantity::number, 0, 100);
    return window;
}

FftSettings read_fft(const Section& section, Origin& size_origin) {
    FftSettings fft;
    if (const auto value = section.find("size")) {
        const double size = value->quantity(Quantity::count);
        if (size < smallest_fft_size || size > largest_fft_size)
            throw value->error("cannot be used: " + size_refusal(size));
        fft.size = static_cast<std::uint32_t>(size);
        size_origin = value->origin();
    }
    if (const auto value = section.find("bin_width")) {
        fft.bin_width_hz = value->quantity(Quantity::frequency, 1e-6, 1e12);
        size_origin = value->origin();
    }
    fft.window = read_window(section);
    if (const auto value = section.find("overlap"))
        fft.overlap = value->quantity(Quantity::fraction, 0, 0.95);
    return fft;
}

SpectrumSettings read_spectrum(const Section& section) {
    SpectrumSettings spectrum;
    if (const auto value = section.find("average"))
        spectrum.average =
            static_cast<std::uint64_t>(value->quantity(Quantity::count, 1, UINT32_MAX));
    if (const auto value = section.find("interval"))
        spectrum.interval_s = value->quantity(Quantity::duration, 1e-9, 7 * 86'400);
    if (const auto value = section.find("scale")) spectrum.scale = value->choice_in(scale_names);
    if (const auto value = section.find("traces")) {
        spectrum.traces.clear();
        for (const auto& item : value->items()) {
            const auto trace = item.choice_in(trace_names);
            if (std::ranges::count(spectrum.traces, trace) > 0)
                throw item.error(fmt::format("names '{}' twice", name_of(trace)));
            spectrum.traces.push_back(trace);
        }
    }
    return spectrum;
}

/// Automatic gain spoils a sweep and detection. Where it would change nothing it is not asked for,
/// so that turning `detect` on does not open the source again.
bool wants_steady_gain(const Section& section, const PipelineConfig& pipeline) {
    const auto& settings = pipeline.settings;
    return (settings.sweep || settings.detect || !settings.alarms.empty()) &&
           pipeline.source.options->is_radio() && !section.require("source").node().find("gain");
}

PipelineConfig read_pipeline(const Value& item, const std::filesystem::path& folder,
                             std::span<const Value> items, std::span<const PipelineConfig> owners) {
    const Section section{item, pipeline_keys};
    PipelineConfig pipeline;
    pipeline.size_origin = section.origin();
    pipeline.settings.name = read_name(section.require("name"));
    if (shares_source(item))
        read_shared_source(section, items, owners, pipeline);
    else
        read_source(section.require("source"), folder, pipeline);
    if (const auto fft = section.find("fft"))
        pipeline.settings.fft = read_fft({*fft, fft_keys}, pipeline.size_origin);
    if (const auto spectrum = section.find("spectrum"))
        pipeline.settings.spectrum = read_spectrum({*spectrum, spectrum_keys});
    read_sweep(section, pipeline);
    read_calibration(section, folder, pipeline);
    read_detect(section, pipeline);
    read_alarms(section, folder, pipeline);
    if (!pipeline.from)
        pipeline.source.tuning.wants_steady_gain = wants_steady_gain(section, pipeline);
    // The page needs none.
    const auto outputs = section.find("outputs");
    if (outputs &&
        (outputs->node().kind == Node::Kind::scalar || !outputs->node().children.empty()))
        for (const auto& output : outputs->items()) read_output(output, folder, pipeline);
    return pipeline;
}

}  // namespace

std::vector<PipelineConfig> read_pipelines(const Value& list, const std::filesystem::path& folder) {
    const auto items = list.items();
    if (items.size() > most_pipelines)
        throw list.error(fmt::format("has {} items; at most {} pipelines can run in one daemon",
                                     items.size(), most_pipelines));

    // These first, since `from` may name a pipeline further down.
    std::vector<PipelineConfig> owners;
    for (const auto& item : items)
        if (!shares_source(item)) owners.push_back(read_pipeline(item, folder, items, {}));

    std::vector<PipelineConfig> pipelines;
    for (auto owner = owners.begin(); const auto& item : items) {
        auto pipeline = shares_source(item) ? read_pipeline(item, folder, items, owners) : *owner++;
        for (const auto& earlier : pipelines) {
            const auto& name = earlier.settings.name;
            if (name == pipeline.settings.name)
                throw Section{item, pipeline_keys}.require("name").error(
                    fmt::format("is '{}', which another pipeline has", name));
            if (earlier.from || pipeline.from) continue;
            if (const auto clash =
                    pipeline.source.options->clash_with(*earlier.source.options, name))
                throw pipeline.source_origin.error(fmt::format(
                    "{}. To share its samples, write 'source: {{from: {}}}'", *clash, name));
        }
        pipelines.push_back(std::move(pipeline));
    }
    check_outputs(pipelines);
    return pipelines;
}

}  // namespace spectrad::config
