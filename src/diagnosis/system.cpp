#include <fmt/format.h>

#include <sstream>
#include <thread>

#include "core/text.h"
#include "diagnosis/findings.h"
#include "engine/cpu/cpu_engine.h"

namespace spectrad::diagnosis {
namespace {

/// From the first line that reads "KEY : VALUE" or KEY="VALUE".
std::string value_in(const std::string& text, std::string_view key, char separator) {
    std::istringstream lines{text};
    for (std::string line; std::getline(lines, line);) {
        const auto at = line.find(separator);
        if (at == std::string::npos || trimmed(std::string_view{line}.substr(0, at)) != key)
            continue;
        std::erase(line, '"');
        return std::string{trimmed(std::string_view{line}.substr(at + 1))};
    }
    return {};
}

std::string vector_features(const std::string& cpuinfo) {
    const auto all =
        ' ' + value_in(cpuinfo, "Features", ':') + ' ' + value_in(cpuinfo, "flags", ':') + ' ';
    std::vector<std::string> found;
    for (const std::string feature : {"neon", "vfpv4", "asimd", "sse2", "avx2", "fma", "avx512f"})
        if (all.find(' ' + feature + ' ') != std::string::npos) found.push_back(feature);
    return found.empty() ? "none" : fmt::format("{}", fmt::join(found, " "));
}

}  // namespace

Findings examine_system(const Machine& machine) {
    Findings findings;
    if (const auto board = machine.read("/proc/device-tree/model"); !board.empty())
        findings.push_back({"board", "Board: " + board});
    const auto system = value_in(machine.read("/etc/os-release"), "PRETTY_NAME", '=');
    findings.push_back(
        {"system", fmt::format("System: {}, kernel {}", system.empty() ? "Linux" : system,
                               machine.read("/proc/sys/kernel/osrelease"))});

    const auto cpuinfo = machine.read("/proc/cpuinfo");
    const auto model = value_in(cpuinfo, "model name", ':');
    findings.push_back(
        {"processor", fmt::format("Processor: {}, {} cores", model.empty() ? "unnamed" : model,
                                  std::thread::hardware_concurrency())});
    findings.push_back({"cpu_features", "Vector features: " + vector_features(cpuinfo)});

    std::vector<std::string_view> engines;
    for (const auto set : available_instruction_sets())
        engines.push_back(name_in(instruction_set_names, set));
    findings.push_back({"cpu_engines", fmt::format("CPU engines: {}", fmt::join(engines, ", "))});
    return findings;
}

}  // namespace spectrad::diagnosis
