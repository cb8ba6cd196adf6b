#pragma once

#include <filesystem>
#include <span>

#include "analysis/pipeline_settings.h"
#include "core/settings/node.h"
#include "engine/compute_settings.h"
#include "formats/band_plan.h"
#include "formats/curve_keys.h"
#include "sinks/output.h"
#include "sources/source_settings.h"

namespace spectrad::config {

/// The origins are for faults that show only once the source has been looked at.
struct PipelineConfig {
    PipelineSettings settings;
    /// The pipeline whose samples it takes. Its `source`, conditioning and calibration are then
    /// that one's.
    std::optional<std::string> from;
    SourceSettings source;
    std::vector<std::shared_ptr<const Output>> outputs;
    Origin source_origin, size_origin, sweep_origin, calibration_origin;
    std::vector<Origin> alarm_origins;
    std::filesystem::path calibration_file;  ///< Empty if it names none.
    /// Why its `calibration` will not do. Only `calibrate`, which may mend that, goes on
    /// regardless.
    std::optional<std::string> calibration_problem;
    bool opened_by_page = false;  ///< It is a zoom that no file has.
    bool rate_set_by_page = false;

    /// The name of the pipeline that has its source.
    const std::string& owner() const { return from ? *from : settings.name; }
};

inline constexpr std::size_t most_pipelines = 16;

struct ControlSettings {
    std::string address;  ///< From checked_endpoint().
    std::optional<CurveSettings> curve;
};

/// Who is shown the page, and what they may do there.
struct PageSettings {
    bool enabled = true;
    std::vector<std::string> hosts;  ///< Further names that it is reached by, in lower case.
    /// It listens on loopback, and no proxy is named that would bring others to it.
    bool only_local = true;
    bool control = false;
    std::string token;  ///< A secret; empty for none. Commands and clips need it.

    bool operator==(const PageSettings&) const = default;
};

struct Config {
    std::string node;
    ComputeSettings compute;
    std::vector<PipelineConfig> pipelines;
    std::optional<ControlSettings> control;
    std::optional<std::string> http_address;  ///< tcp://HOST:PORT
    bool http_optional = false;  ///< The demo runs without its page if the port is busy.
    PageSettings page;
    std::vector<BandLabel> labels;
};

/// Each `KEY=VALUE` of `--set`.
using Overrides = std::span<const std::string>;

// These throw InputError, as "FILE:LINE: what is wrong".

Config load(const std::filesystem::path& file, Overrides overrides);
/// Paths in `text` are relative to the folder of `file`, which is not opened.
Config parse(std::string text, const std::filesystem::path& file, Overrides overrides);
/// What runs when there is no config file.
Config demo(Overrides overrides);

}  // namespace spectrad::config
