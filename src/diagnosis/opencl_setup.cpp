#include "diagnosis/opencl_setup.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.h"
#include "engine/gpu/discovery.h"
#include "engine/gpu/probe.h"

namespace spectrad::diagnosis {
namespace {

namespace fs = std::filesystem;
using gpu::LibraryReport;

constexpr std::string_view loader_name = "libOpenCL.so.1";

/// ocl-icd's rules: see libOpenCL(7).
fs::path vendors_folder(const Machine& machine) {
    const auto chosen = machine.variable("OCL_ICD_VENDORS");
    std::error_code error;
    if (!chosen.empty() && fs::is_directory(machine.locate(chosen), error)) return chosen;
    const auto path = machine.variable("OPENCL_VENDOR_PATH");
    return path.empty() ? "/etc/OpenCL/vendors" : path;
}

const TestedDevice* find_tested(const OpenclSetup& setup, const gpu::DeviceReport& device) {
    for (const auto& tested : setup.devices)
        if (tested.device.is_same_as(device)) return &tested;
    return nullptr;
}

Finding driver_failure(const std::string& who, const std::string& error) {
    if (error.find("CL_OUT_OF_HOST_MEMORY") != std::string::npos)
        return {"kernel_driver_refuses", fmt::format("{}: {}.", who, error),
                "From Arm's driver this usually means no access to /dev/mali0, no mali kernel "
                "driver, or a libmali of another release than the kernel's. Mend what the gpu "
                "section reports, else install the libmali that came with this kernel."};
    return {"driver_broken", fmt::format("{}: {}.", who, error),
            "Reinstall or remove that driver, or name a working library in "
            "compute.opencl_library."};
}

Finding examine_device(const TestedDevice& tested) {
    const auto& device = tested.device;
    const auto text = fmt::format("Device {} ({}, {} compute units): ", device.name,
                                  device.is_gpu ? "GPU" : "not a GPU", device.compute_units);
    if (tested.failure.empty()) return {"device", text + "self-test passed"};
    return {"self_test_failed", text + tested.failure + ".",
            "spectrad will not use this device. Try another release of its driver, and report "
            "this output."};
}

void examine_library(const LibraryReport& library, const OpenclSetup& setup, Findings& findings) {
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

void examine_libraries(const OpenclSetup& setup, Findings& findings) {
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

Finding examine_icd_file(const IcdFile& file, const LibraryReport& loader) {
    const auto& library = file.library;
    if (library.name.empty())
        return {"icd_library_missing", file.path + " is empty or cannot be read.",
                "Write the driver library's name into it and make it readable, or delete it."};
    if (!library.present)
        return {"icd_library_missing",
                fmt::format("{} names {}, which is missing.", file.path, library.name),
                "Install that driver, write the library's full path into the file, or delete it."};
    const auto text = fmt::format("{} names {}", file.path, library.name);
    if (loader.present && loader.platforms.empty() && !library.devices().empty())
        return {"icd_file_unused", text + ", which works, but the loader does not offer it.",
                fmt::format("Set compute.opencl_library to {}.", library.name)};
    // A driver without its hardware is no fault: Mesa's package installs several.
    if (library.error.empty() || library.error.find("CL_PLATFORM_NOT_FOUND") != std::string::npos)
        return {"icd_file", text};
    return driver_failure(text, library.error);
}

void examine_loader(const Machine& machine, const OpenclSetup& setup, Findings& findings) {
    const auto loader = std::ranges::find(setup.libraries, loader_name, &LibraryReport::name);
    if (loader == setup.libraries.end()) return;
    // spectrad opens a vendor's library by itself, so with a GPU in sight these are only facts.
    const auto fix = [&](const std::string& text) { return setup.offers_gpu() ? "" : text; };
    if (!loader->present)
        findings.push_back({"no_loader", "There is no OpenCL loader (libOpenCL.so.1).",
                            fix("Run 'sudo apt install ocl-icd-libopencl1', and install the "
                                "GPU's driver.")});
    else if (setup.icd_files.empty() && loader->platforms.empty())
        findings.push_back(
            {"no_icd_file",
             fmt::format("There is no .icd file in {}, so the loader knows of no driver.",
                         vendors_folder(machine).string()),
             fix(fmt::format("Install the GPU's OpenCL driver. If it is installed, write its "
                             "library's path into {}/vendor.icd or compute.opencl_library.",
                             vendors_folder(machine).string()))});
    for (const auto& file : setup.icd_files) findings.push_back(examine_icd_file(file, *loader));
}

Finding verdict_on(const OpenclSetup& setup) {
    for (const auto& [device, failure] : setup.devices)
        if (device.is_gpu && failure.empty())
            return {"auto_takes_gpu", "'backend: auto' takes " + device.name};
    return {"auto_takes_cpu", "'backend: auto' takes the CPU engine, as there is no working GPU"};
}

}  // namespace

bool OpenclSetup::offers_gpu() const {
    return std::ranges::any_of(devices, [](const auto& tested) { return tested.device.is_gpu; });
}

std::vector<IcdFile> find_icd_files(const Machine& machine) {
    const auto folder = vendors_folder(machine);
    auto paths = machine.list(folder, ".icd");
    if (const fs::path chosen = machine.variable("OCL_ICD_VENDORS");
        !chosen.empty() && chosen != folder) {
        if (chosen.extension() != ".icd") return {{"OCL_ICD_VENDORS", {chosen}}};
        paths = {machine.has(folder / chosen) ? folder / chosen : chosen};
    }
    std::vector<IcdFile> files;
    for (const auto& path : paths) {
        const auto text = machine.read(path).substr(0, 4096);
        if (path.extension() == ".icd")
            files.push_back({path, {std::string{trimmed(text.substr(0, text.find('\n')))}}});
    }
    return files;
}

OpenclSetup explore_opencl(const Machine& machine, const std::string& library,
                           const std::function<void(const std::string&)>& progress) {
    const auto never = [](const LibraryReport&) { return false; };
    OpenclSetup setup;
    progress("Asking the OpenCL drivers");
    setup.libraries = gpu::survey(gpu::libraries_to_try({.opencl_library = library}), never, {});
    if (library.empty()) setup.icd_files = find_icd_files(machine);
    for (auto& file : setup.icd_files)
        if (!file.library.name.empty())
            file.library = gpu::survey({&file.library.name, 1}, never, {}).at(0);

    for (const auto& report : setup.libraries) {
        for (const auto& device : report.devices()) {
            if (find_tested(setup, device)) continue;
            progress("Testing " + device.name);
            const Job job{.hop = 1024, .average = 64, .paced_rate_hz = 2.4e6};
            setup.devices.push_back({device, gpu::try_device(device, job, {}, {}).failure});
        }
    }
    return setup;
}

Findings examine_opencl(const Machine& machine, const OpenclSetup& setup) {
    Findings findings;
    examine_loader(machine, setup, findings);
    examine_libraries(setup, findings);
    findings.push_back(verdict_on(setup));
    return findings;
}

}  // namespace spectrad::diagnosis
