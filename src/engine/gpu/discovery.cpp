#include "engine/gpu/discovery.h"

#include <fmt/format.h>

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>

#include "core/clock.h"
#include "core/text.h"
#include "engine/gpu/probe.h"

namespace spectrad::gpu {
namespace {

/// What recent surveys found. It is soon forgotten, so that a reload sees a mended driver.
class RecentSurveys {
public:
    /// The report on the first of `libraries`. One thread surveys, and the others wait for it.
    std::optional<LibraryReport> first_of(std::span<const std::string> libraries,
                                          const std::stop_token& stop) {
        std::unique_lock lock{mutex_};
        if (!idle_.wait(lock, stop, [this] { return !busy_; })) return std::nullopt;
        if (SteadyClock::now() - time_ > std::chrono::seconds{10}) reports_.clear();
        if (!reports_.contains(libraries.front())) refresh(lock, libraries, stop);
        if (stop.stop_requested()) return std::nullopt;
        return reports_.at(libraries.front());
    }

private:
    void refresh(std::unique_lock<std::mutex>& lock, std::span<const std::string> libraries,
                 const std::stop_token& stop) {
        const auto has_gpu = [](const LibraryReport& library) {
            return std::ranges::any_of(library.devices(), &DeviceReport::is_gpu);
        };
        busy_ = true;
        lock.unlock();
        std::vector<LibraryReport> found;
        try {
            found = survey(libraries, has_gpu, stop);
        } catch (const std::exception& error) {
            for (const auto& name : libraries) found.push_back({name, true, {}, error.what()});
        }
        lock.lock();
        busy_ = false;
        idle_.notify_all();
        if (stop.stop_requested()) return;
        for (std::size_t k = 0; k < found.size(); ++k) reports_[libraries[k]] = found[k];
        time_ = SteadyClock::now();
    }

    std::mutex mutex_;
    std::condition_variable_any idle_;
    bool busy_ = false;
    std::map<std::string, LibraryReport> reports_;
    SteadyClock::time_point time_;
};

void add_once(std::vector<std::string>& list, const std::string& text) {
    if (std::ranges::find(list, text) == list.end()) list.push_back(text);
}

std::vector<std::string> errors_in(const std::vector<LibraryReport>& libraries,
                                   const ComputeSettings& settings) {
    std::vector<std::string> errors;
    for (const auto& library : libraries) {
        if (!library.error.empty() && (library.present || !settings.opencl_library.empty()))
            add_once(errors, library.error.starts_with(library.name)
                                 ? library.error
                                 : library.name + ": " + library.error);
        for (const auto& platform : library.platforms)
            if (!platform.error.empty()) add_once(errors, platform.name + ": " + platform.error);
    }
    return errors;
}

}  // namespace

std::vector<std::string> libraries_to_try(const ComputeSettings& settings) {
    if (!settings.opencl_library.empty()) return {settings.opencl_library};
    return {"libOpenCL.so.1",
            "libOpenCL.so",
            "libMaliOpenCL.so.1",
            "libmali.so.1",
            "libmali.so",
            "libMali.so",
#ifdef __arm__
            "/usr/lib/arm-linux-gnueabihf/mali-egl/libmali.so",
#endif
            "libnvidia-opencl.so.1"};
}

bool is_allowed(const DeviceReport& device, const ComputeSettings& settings) {
    if (settings.backend == Backend::cpu) return false;
    if (settings.device.empty()) return device.is_gpu || settings.backend == Backend::opencl;
    return lower_case(device.name).find(lower_case(settings.device)) != std::string::npos;
}

std::vector<LibraryReport> offer_devices(const ComputeSettings& settings,
                                         const std::function<bool(const DeviceReport&)>& take,
                                         const std::stop_token& stop) {
    static RecentSurveys recent;
    std::vector<DeviceReport> offered;
    const auto offer_from = [&](const LibraryReport& library, bool gpus) {
        for (const auto& device : library.devices()) {
            const auto is_same = [&](const auto& other) { return device.is_same_as(other); };
            if (device.is_gpu != gpus || !is_allowed(device, settings) ||
                std::ranges::any_of(offered, is_same))
                continue;
            offered.push_back(device);
            if (stop.stop_requested() || take(device)) return true;
        }
        return false;
    };
    const auto names = libraries_to_try(settings);
    std::vector<LibraryReport> libraries;
    for (std::size_t k = 0; k < names.size(); ++k) {
        auto library = recent.first_of(std::span{names}.subspan(k), stop);
        if (!library) return libraries;
        libraries.push_back(std::move(*library));
        if (offer_from(libraries.back(), true)) return libraries;
    }
    for (const auto& library : libraries)
        if (offer_from(library, false)) break;
    return libraries;
}

std::string why_no_device(const std::vector<LibraryReport>& libraries,
                          const ComputeSettings& settings) {
    auto reasons = errors_in(libraries, settings);
    std::vector<std::string> names;
    for (const auto& library : libraries)
        for (const auto& device : library.devices()) add_once(names, device.name);
    if (!names.empty() && !settings.device.empty())
        reasons.push_back(fmt::format("no OpenCL device has '{}' in its name, only {}",
                                      settings.device, fmt::join(names, ", ")));
    else if (!names.empty())
        reasons.push_back(fmt::format("OpenCL offers no GPU, only {}", fmt::join(names, ", ")));
    else if (reasons.empty())
        reasons.emplace_back(std::ranges::any_of(libraries, &LibraryReport::present)
                                 ? "OpenCL offers no device"
                                 : "no OpenCL library is installed");
    return printable(fmt::format("{}", fmt::join(reasons, "; ")));
}

}  // namespace spectrad::gpu
