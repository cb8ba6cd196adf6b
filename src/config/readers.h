#pragma once

#include <set>

#include "config/config.h"
#include "core/frequency_range.h"
#include "core/settings/section.h"
#include "formats/calibration_file.h"

// The readers of the parts of a config, with their keys. Each throws InputError.

namespace spectrad::config {

/// Each is defined beside its reader.
extern const KeyGroup top_keys, compute_keys, control_keys, http_keys, pipeline_keys, source_keys,
    shared_source_keys, output_keys, fft_keys, spectrum_keys, sweep_keys, range_keys,
    calibration_keys, level_keys, detect_keys, channel_keys, alarm_keys;

/// Every key there is, with those of each kind of source and output.
std::vector<KeyGroup> key_groups();

/// The error, with what may have been meant.
InputError with_advice(const UnknownKey& error);

/// `folder` is the one that paths are relative to.
std::vector<PipelineConfig> read_pipelines(const Value& list, const std::filesystem::path& folder);

/// Fills in the pipeline's source, its origin and its conditioning.
void read_source(const Value& value, const std::filesystem::path& folder, PipelineConfig& pipeline);

/// Reads a pipeline's `sweep`, if it has one, once its source has been read.
void read_sweep(const Section& pipeline_section, PipelineConfig& pipeline);

/// Reads a pipeline's `calibration`, if it has one, and its file, once the source has been read.
void read_calibration(const Section& pipeline_section, const std::filesystem::path& folder,
                      PipelineConfig& pipeline);

LevelSettings level_settings(const PipelineConfig& pipeline);

/// Reads `detect` from a pipeline's section, of which all else but the outputs has been read.
void read_detect(const Section& section, PipelineConfig& pipeline);

/// Likewise, `alarms`.
void read_alarms(const Section& section, const std::filesystem::path& folder,
                 PipelineConfig& pipeline);

/// The items of a list that may be empty.
std::vector<Value> items_of(const Value& list, std::size_t most);
/// The name of a channel or an alarm, which is added to those `taken`.
std::string unique_name(std::string_view noun, const Value& value, std::string name,
                        std::set<std::string>& taken);

/// From `start` and `stop`, or from `center_frequency` and `bandwidth`.
FrequencyRange read_range(const Section& section);

/// Adds one output to a pipeline, of which all else has been read.
void read_output(const Value& value, const std::filesystem::path& folder, PipelineConfig& pipeline);

/// Refuses outputs that cannot share what they name.
void check_outputs(const std::vector<PipelineConfig>& pipelines);

ControlSettings read_control(const Section& section, const std::filesystem::path& folder);

/// Fills in the listener and the page. The pipelines must have been read.
void read_http(const Section& section, const std::filesystem::path& folder, Config& config);

}  // namespace spectrad::config
