#include <fmt/core.h>

#include <algorithm>

#include "diagnosis/findings.h"
#include "engine/gpu/discovery.h"
#include "engine/gpu/probe.h"

namespace spectrad::diagnosis {
namespace {

using gpu::Api;
using gpu::LibraryReport;

const TestedDevice* find_tested(const GpuSetup& setup, const gpu::DeviceReport& device) {
    for (const auto& tested : setup.devices)
        if (tested.device.is_same_as(device)) return &tested;
    return nullptr;
}

std::string_view in_words(gpu::Path path) {
    switch (path) {
        case gpu::Path::mapped: return "in place, in mapped buffers";
        case gpu::Path::persistent: return "in place, in buffers that stay mapped";
        default: return "by one copy";
    }
}

Finding examine_device(const TestedDevice& tested) {
    const auto& device = tested.device.limits;
    const auto units =
        device.api == Api::opencl ? fmt::format(", {} compute units", device.compute_units) : "";
    const auto text =
        fmt::format("Device {} ({}{}): ", device.name, device.is_gpu ? "GPU" : "not a GPU", units);
    if (tested.failure.empty())
        return {"device",
                fmt::format("{}self-test passed; it gets samples {}", text, in_words(device.path))};
    return {"self_test_failed", text + tested.failure + ".",
            "spectrad will not use this device. Try another release of its driver, and report "
            "this output."};
}

void examine_library(const LibraryReport& library, const GpuSetup& setup, Findings& findings) {
    if (!library.error.empty())
        return findings.push_back(driver_failure(library.name, library.error));
    findings.push_back(
        {"library", fmt::format("Library {}: {} platform{}", library.name, library.platforms.size(),
                                library.platforms.size() == 1 ? "" : "s")});
    for (const auto& platform : library.platforms) {
        findings.push_back(
            {"platform", fmt::format("Platform {}: {}", platform.name, platform.version)});
        if (!platform.error.empty())
            findings.push_back(driver_failure(platform.name, platform.error));
        for (const auto& device : platform.devices)
            if (const auto* tested = find_tested(setup, device))
                findings.push_back(examine_device(*tested));
    }
}

bool offer_the_same(const LibraryReport& a, const LibraryReport& b) {
    const auto same = [](const gpu::PlatformReport& x, const gpu::PlatformReport& y) {
        return x.name == y.name && x.version == y.version && x.error == y.error &&
               x.devices.size() == y.devices.size();
    };
    return a.error == b.error && std::ranges::equal(a.platforms, b.platforms, same);
}

void examine_opencl_libraries(const GpuSetup& setup, Findings& findings) {
    std::string absent;
    for (const auto& library : setup.libraries) {
        const auto& first = *std::ranges::find_if(
            setup.libraries, [&](const auto& other) { return offer_the_same(library, other); });
        if (!library.present)
            absent += (absent.empty() ? "" : ", ") + library.name;
        else if (&first != &library && first.present)
            findings.push_back(
                {"library", fmt::format("Library {}: the same as {}", library.name, first.name)});
        else
            examine_library(library, setup, findings);
    }
    if (absent.empty()) return;
    findings.push_back({"libraries_absent", "Not installed: " + absent});
    if (setup.libraries.size() == 1)
        findings.back().fix = "Give the library's full path, or leave the choice to spectrad.";
}

/// In the order in which `auto` would try them.
std::vector<TestedDevice> candidates_in(const GpuSetup& setup) {
    auto devices = setup.devices;
    std::erase_if(devices, [](const auto& it) { return !gpu::is_allowed(it.device, {}); });
    std::ranges::stable_sort(devices, {}, [](const auto& it) { return gpu::rank_of(it.device); });
    return devices;
}

Finding verdict_on(const GpuSetup& setup) {
    for (const auto& [device, failure] : candidates_in(setup))
        if (failure.empty())
            return {"auto_takes_gpu", fmt::format("'backend: auto' takes {}, through {}",
                                                  device.limits.name, name_of(device.limits.api))};
    return {"auto_takes_cpu", "'backend: auto' takes the CPU engine, as there is no working GPU"};
}

}  // namespace

bool GpuSetup::offers_gpu() const { return !candidates_in(*this).empty(); }

GpuSetup explore_gpus(const Machine& machine, const std::string& library,
                      const std::function<void(const std::string&)>& progress) {
    const auto never = [](const LibraryReport&) { return false; };
    GpuSetup setup;
    progress("Asking the GPU drivers");
    const auto reports = gpu::survey(gpu::libraries_to_try({.opencl_library = library}), never, {});
    if (library.empty()) setup.icd_files = find_icd_files(machine);
    for (auto& file : setup.icd_files)
        if (const gpu::LibraryName name{Api::opencl, file.library.name}; !name.name.empty())
            file.library = gpu::survey({&name, 1}, never, {}).at(0);

    for (const auto& report : reports) {
        if (report.api == Api::gles)
            setup.egl = report;
        else
            setup.libraries.push_back(report);
        for (const auto& device : report.devices()) {
            if (find_tested(setup, device)) continue;
            progress("Testing " + device.limits.name);
            const Job job{.hop = 1024, .average = 64, .paced_rate_hz = 2.4e6};
            setup.devices.push_back({device, gpu::try_device(device, job, {}, {}).failure});
        }
    }
    return setup;
}

Findings examine_gles(const GpuSetup& setup) {
    if (!setup.egl) return {{"not_asked", "Not asked, since an OpenCL library is named"}};
    // Neither is a fault by itself. The gpu section tells of a Mali that needs it.
    if (!setup.egl->present) return {{"libraries_absent", "Not installed: " + setup.egl->name}};
    if (!setup.egl->error.empty()) return {{"no_device", "No device: " + setup.egl->error}};
    Findings findings;
    examine_library(*setup.egl, setup, findings);
    return findings;
}

Findings examine_opencl(const Machine& machine, const GpuSetup& setup) {
    Findings findings = examine_loader(machine, setup);
    examine_opencl_libraries(setup, findings);
    findings.push_back(verdict_on(setup));
    return findings;
}

}  // namespace spectrad::diagnosis
