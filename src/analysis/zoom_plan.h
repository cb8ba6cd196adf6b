#pragma once

#include "analysis/pipeline_settings.h"
#include "sources/source.h"

// What follows from a zoom's settings and the stream that it is cut from.
namespace spectrad {

/// The stream that a pipeline analyses: `whole` itself, unless the settings have a zoom.
///
/// A zoom's samples are those of a narrow radio behind the same converter, with the same swap of I
/// and Q. Their rate follows from the span alone, so that it outlasts a change of the radio's.
StreamInfo analysed_stream(const PipelineSettings& settings, const StreamInfo& whole);
/// Likewise, for a zoom that is at `center_hz`.
StreamInfo zoomed_stream(const PipelineSettings& settings, const StreamInfo& whole,
                         double center_hz);

/// That stream's name in messages.
std::string analysed_name(const PipelineSettings& settings, const std::string& source_name);

/// Why a zoom that is at `center_hz` cannot be cut from that stream, if it cannot.
std::optional<std::string> zoom_problem(const PipelineSettings& settings, const StreamInfo& whole,
                                        double center_hz);

/// The bins on each side of the centre's that it takes to reach the span's ends.
std::uint32_t zoom_side_bins(const ZoomSettings& zoom, double rate_hz, std::uint32_t fft_size);

}  // namespace spectrad
