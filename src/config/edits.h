#pragma once

#include "config/config.h"

// Changes to a config that has been read, as the page makes them. They open no file, and throw
// InputError. `pipeline` is a name.

namespace spectrad::config {

inline constexpr std::size_t most_page_zooms = 4;

/// Of that pipeline's source, for all who share it.
void set_rate(Config& config, const std::string& pipeline, double rate_hz);
void set_fft_size(Config& config, const std::string& pipeline, std::uint32_t size);
/// Of a sweep that has just one.
void set_sweep_range(Config& config, const std::string& pipeline, const FrequencyRange& range);
/// Adds a last pipeline, with no outputs, on that one's source.
void open_zoom(Config& config, const std::string& pipeline, const ZoomSettings& zoom);
/// Only one that open_zoom() has added.
void close_zoom(Config& config, const std::string& pipeline);

/// By ratio. It is `wanted_hz` if none is listed.
double nearest_rate(std::span<const double> listed_hz, double wanted_hz);

}  // namespace spectrad::config
