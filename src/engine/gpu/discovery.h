#pragma once

#include <functional>
#include <stop_token>

#include "engine/compute_settings.h"
#include "engine/gpu/survey.h"

namespace spectrad::gpu {

/// For OpenCL the settings' own library, or else the ICD loader and then drivers that may lack an
/// .icd file. Then EGL, unless an OpenCL library is named or the backend rules it out.
std::vector<LibraryName> libraries_to_try(const ComputeSettings& settings);

/// Whether the settings let a pipeline use the device.
bool is_allowed(const DeviceReport& device, const ComputeSettings& settings);

/// Lower comes first: a vendor's OpenCL GPU, a GPU through OpenGL ES, a Mali through Rusticl, and
/// then the devices that are not GPUs.
int rank_of(const DeviceReport& device);

/// Offers `take` each allowed device once, by rank, until it returns true. Libraries are
/// surveyed only as far as that needs, and pipelines that start together share the survey.
/// Returns what was surveyed.
std::vector<LibraryReport> offer_devices(const ComputeSettings& settings,
                                         const std::function<bool(const DeviceReport&)>& take,
                                         const std::stop_token& stop);

/// Why these libraries offer no device that the settings allow, in one line.
std::string why_no_device(const std::vector<LibraryReport>& libraries,
                          const ComputeSettings& settings);

}  // namespace spectrad::gpu
