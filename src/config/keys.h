#pragma once

#include "core/settings/section.h"

namespace spectrad::config {

/// Each is defined beside its reader.
extern const KeyGroup top_keys, compute_keys, control_keys, http_keys, pipeline_keys, source_keys,
    output_keys, fft_keys, spectrum_keys, sweep_keys, range_keys, calibration_keys, level_keys,
    detect_keys, channel_keys;

/// Every key there is, with those of each kind of source and output.
std::vector<KeyGroup> key_groups();

/// The error, with what may have been meant.
InputError with_advice(const UnknownKey& error);

}  // namespace spectrad::config
