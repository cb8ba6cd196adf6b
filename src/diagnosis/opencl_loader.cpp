#include <fmt/core.h>

#include <algorithm>

#include "core/text.h"
#include "diagnosis/findings.h"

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

}  // namespace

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

Findings examine_loader(const Machine& machine, const GpuSetup& setup) {
    Findings findings;
    const auto loader = std::ranges::find(setup.libraries, loader_name, &LibraryReport::name);
    if (loader == setup.libraries.end()) return findings;
    // spectrad opens a vendor's library by itself, and a Mali under Mesa needs no OpenCL. So with a
    // GPU in sight these are only facts.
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
    return findings;
}

}  // namespace spectrad::diagnosis
