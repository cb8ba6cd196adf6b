#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <sstream>

#include "core/text.h"
#include "core/units.h"
#include "diagnosis/findings.h"

namespace spectrad::diagnosis {
namespace {

namespace fs = std::filesystem;

bool in_container(const Machine& machine) {
    return machine.has("/.dockerenv") || machine.has("/run/.containerenv") ||
           machine.has("/run/systemd/container") || !machine.variable("container").empty() ||
           !machine.variable("KUBERNETES_SERVICE_HOST").empty();
}

std::string fix_for_access(const Machine& machine, const fs::path& node, int error) {
    // The device cgroup refuses with EPERM, and file modes with EACCES.
    if (error == EPERM)
        return fmt::format(
            "Allow the device: '--device {0}' for a container, 'DeviceAllow={0} rw' in a systemd "
            "unit.",
            node.string());
    struct stat file {};
    ::stat(machine.locate(node).c_str(), &file);
    if ((file.st_mode & S_IWGRP) == 0)
        return fmt::format(
            "Put KERNEL==\"{}\", GROUP=\"video\", MODE=\"0660\" into "
            "/etc/udev/rules.d/60-gpu.rules, run 'sudo udevadm trigger', and join the group video.",
            node.filename().string());
    if (in_container(machine))
        return fmt::format("Start the container with '--group-add {}'.", file.st_gid);
    return fmt::format("Run 'sudo usermod -aG {} $USER' and log in again.",
                       machine.group_name(file.st_gid));
}

Finding examine_node(const Machine& machine, const fs::path& node) {
    const int error = machine.access_error(machine.locate(node));
    if (error == 0) return {"device_node", node.string() + " can be used"};
    return {"no_device_access",
            fmt::format("This user cannot open {}: {}.", node.string(), error_text(error)),
            fix_for_access(machine, node, error)};
}

Finding examine_absence(const Machine& machine) {
    if (in_container(machine))
        return {"container_without_gpu", "This is a container, and it was not given a GPU.",
                "If the host has one, start the container with '--device /dev/mali0' (Arm's "
                "driver), '--device /dev/dri' (Mesa) or '--gpus all' (NVIDIA)."};
    if (machine.list("/sys/bus/platform/devices", ".gpu").empty())
        return {"no_gpu", "The kernel offers no GPU"};
    return {"no_kernel_driver", "The board has a GPU, but neither /dev/mali0 nor a render node.",
            "Load its kernel driver: 'sudo modprobe panfrost' on a mainline kernel. In a systemd "
            "unit, PrivateDevices=yes hides the GPU."};
}

Finding examine_devfreq(const Machine& machine, const fs::path& node) {
    const auto hertz = [&](const char* file) {
        std::istringstream words{machine.read(node / file)};
        std::uint64_t highest = 0;
        for (std::uint64_t value = 0; words >> value;) highest = std::max(highest, value);
        return highest;
    };
    const auto words = [](std::uint64_t hz) { return format_si(static_cast<double>(hz), "Hz"); };
    const auto now = hertz("cur_freq"), limit = hertz("max_freq");
    const auto top = std::max(limit, hertz("available_frequencies"));
    const auto governor = machine.read(node / "governor");
    const auto set = [&](const auto& value, const char* file) {
        return fmt::format("Run 'echo {} | sudo tee {}'.", value, (node / file).string());
    };
    // Older kernels write 0 for no limit.
    if (limit > 0 && limit < top)
        return {"gpu_clock_low",
                fmt::format("The GPU's clock is capped at {} of {}.", words(limit), words(top)),
                set(top, "max_freq") + " If the cap comes back, the board is too hot."};
    if ((governor == "powersave" || governor == "userspace") && now < top)
        return {"gpu_clock_low",
                fmt::format("The governor '{}' holds the GPU's clock at {} of {}.", governor,
                            words(now), words(top)),
                set("simple_ondemand", "governor")};
    return {"gpu_clock",
            fmt::format("GPU clock: {} of {}, governor {}", words(now), words(top), governor)};
}

}  // namespace

std::vector<fs::path> gpu_nodes(const Machine& machine) {
    auto nodes = machine.list("/dev", "mali");
    for (const auto& more :
         {machine.list("/dev/dri", "renderD"), machine.list("/dev", "nvidiactl")})
        nodes.insert(nodes.end(), more.begin(), more.end());
    return nodes;
}

Findings examine_gpu_clock(const Machine& machine) {
    Findings findings;
    for (const auto* part : {"gpu", "mali"})
        for (const auto& node : machine.list("/sys/class/devfreq", part))
            findings.push_back(examine_devfreq(machine, node));
    return findings;
}

Findings examine_gpu_hardware(const Machine& machine, bool a_driver_offers_gpu) {
    Findings findings;
    for (const auto& node : gpu_nodes(machine)) findings.push_back(examine_node(machine, node));
    if (!a_driver_offers_gpu && findings.empty()) findings.push_back(examine_absence(machine));
    if (!a_driver_offers_gpu && !machine.list("/sys/bus/platform/drivers/panfrost", ".gpu").empty())
        findings.push_back(
            {"no_mesa_driver", "Panfrost drives the GPU, but Mesa does not offer it.",
             "Run 'sudo apt install libegl1 libegl-mesa0 libgl1-mesa-dri', and see that "
             "this user can open the render node."});
    for (auto& finding : examine_gpu_clock(machine)) findings.push_back(std::move(finding));
    return findings;
}

}  // namespace spectrad::diagnosis
