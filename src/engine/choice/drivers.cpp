// Finds and opens devices through each of the GPU's APIs.

#include <stdexcept>

#include "core/text.h"
#include "engine/gles/driver.h"
#include "engine/gpu/survey.h"
#include "engine/opencl/device.h"

namespace spectrad::gpu {
namespace {

void survey_opencl(LibraryReport& report) {
    const auto library = opencl::load_library(report.name);
    for (cl_platform_id id : opencl::list_platforms(*library)) {
        const auto platform_index = static_cast<std::uint32_t>(report.platforms.size());
        auto& platform = report.platforms.emplace_back(
            PlatformReport{opencl::platform_text(*library, id, CL_PLATFORM_NAME),
                           opencl::platform_text(*library, id, CL_PLATFORM_VERSION)});
        try {
            std::uint32_t index = 0;
            for (const auto& device : opencl::list_devices(library, id))
                platform.devices.push_back(
                    {device, device.version, report.name, platform_index, index++});
        } catch (const std::exception& error) {
            platform.error = error.what();
        }
    }
}

/// Each device is a platform of its own. Displays that fail are common, as a screen's controller
/// does, so they are reported only if none works.
void survey_gles(LibraryReport& report) {
    const auto displays = gles::list_displays(gles::load_library(report.name));
    std::string failure;
    for (std::uint32_t index = 0; index < displays.size(); ++index) {
        try {
            const gles::Context context{displays[index]};
            const DeviceReport device{context.limits(), context.version(), report.name, index};
            const auto is_same = [&](const auto& other) { return device.is_same_as(other); };
            if (std::ranges::none_of(report.devices(), is_same))
                report.platforms.push_back({"EGL", device.version, {device}});
        } catch (const std::exception& error) {
            failure = error.what();
        }
    }
    if (report.platforms.empty()) report.error = failure;
}

std::unique_ptr<Driver> open_opencl(const DeviceReport& report, ProgramCache* cache) {
    const auto library = opencl::load_library(report.library);
    const auto platforms = opencl::list_platforms(*library);
    if (report.platform_index >= platforms.size()) return nullptr;
    const auto devices = opencl::list_devices(library, platforms[report.platform_index]);
    return report.index < devices.size() ? opencl::make_driver(devices[report.index], cache)
                                         : nullptr;
}

std::unique_ptr<Driver> open_gles(const DeviceReport& report) {
    const auto displays = gles::list_displays(gles::load_library(report.library));
    if (report.platform_index >= displays.size()) return nullptr;
    return gles::make_driver(displays[report.platform_index]);
}

}  // namespace

LibraryReport survey_in_this_process(const LibraryName& library) {
    LibraryReport report{.name = library.name, .present = true, .api = library.api};
    try {
        library.api == Api::opencl ? survey_opencl(report) : survey_gles(report);
    } catch (const std::exception& error) {
        // dlopen names the file that it misses, which may be one that the library needs.
        const std::string_view what = error.what();
        report.present =
            !what.starts_with(library.name + ": cannot open shared object file: No such");
        report.error = printable(what);
    }
    return report;
}

std::unique_ptr<Driver> open_driver(const DeviceReport& report, ProgramCache* cache) {
    auto driver = report.limits.api == Api::opencl ? open_opencl(report, cache) : open_gles(report);
    if (!driver || driver->limits().name != report.limits.name)
        throw std::runtime_error{"the driver no longer lists the device"};
    return driver;
}

}  // namespace spectrad::gpu
