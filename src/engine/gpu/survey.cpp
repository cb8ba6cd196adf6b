#include "engine/gpu/survey.h"

#include <stdexcept>

#include "core/text.h"

namespace spectrad::gpu {
namespace {

PlatformReport survey_platform(const std::shared_ptr<const opencl::Library>& library,
                               cl_platform_id platform, std::uint32_t platform_index) {
    PlatformReport report{opencl::platform_text(*library, platform, CL_PLATFORM_NAME),
                          opencl::platform_text(*library, platform, CL_PLATFORM_VERSION)};
    try {
        std::uint32_t index = 0;
        for (const auto& device : opencl::list_devices(library, platform))
            report.devices.push_back({library->name, platform_index, index++, device.name,
                                      device.version, device.is_gpu(), device.compute_units});
    } catch (const std::exception& error) {
        report.error = error.what();
    }
    return report;
}

}  // namespace

std::vector<DeviceReport> LibraryReport::devices() const {
    std::vector<DeviceReport> all;
    for (const auto& platform : platforms)
        all.insert(all.end(), platform.devices.begin(), platform.devices.end());
    return all;
}

LibraryReport survey_in_this_process(const std::string& name) {
    LibraryReport report{name, true};
    try {
        const auto library = opencl::load_library(name);
        std::uint32_t index = 0;
        for (cl_platform_id platform : opencl::list_platforms(*library))
            report.platforms.push_back(survey_platform(library, platform, index++));
    } catch (const std::exception& error) {
        // dlopen names the file that it misses, which may be one that the library needs.
        const std::string_view what = error.what();
        report.present = !what.starts_with(name + ": cannot open shared object file: No such");
        report.error = printable(what);
    }
    return report;
}

opencl::Device open_device(const DeviceReport& report) {
    const auto library = opencl::load_library(report.library);
    const auto platforms = opencl::list_platforms(*library);
    if (report.platform_index < platforms.size()) {
        const auto devices = opencl::list_devices(library, platforms[report.platform_index]);
        if (report.index < devices.size() && devices[report.index].name == report.name)
            return devices[report.index];
    }
    throw std::runtime_error{"the driver no longer lists the device"};
}

}  // namespace spectrad::gpu
