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

constexpr int last_rank = 4;

/// What recent surveys found. It is soon forgotten, so that a reload sees a mended driver.
class RecentSurveys {
public:
    /// The report on the first of `libraries`. One thread surveys, and the others wait for it.
    std::optional<LibraryReport> first_of(std::span<const LibraryName> libraries,
                                          const std::stop_token& stop) {
        std::unique_lock lock{mutex_};
        if (!idle_.wait(lock, stop, [this] { return !busy_; })) return std::nullopt;
        if (SteadyClock::now() - time_ > std::chrono::seconds{10}) reports_.clear();
        if (stop.stop_requested()) return std::nullopt;
        if (reports_.contains(libraries.front().name)) return reports_.at(libraries.front().name);

        const auto has_gpu = [](const LibraryReport& library) {
            return std::ranges::count(library.devices(), 0, rank_of) > 0;
        };
        busy_ = true;
        lock.unlock();
        std::vector<LibraryReport> found;
        try {
            found = survey(libraries, has_gpu, stop);
        } catch (const std::exception& error) {
            for (const auto& [api, name] : libraries)
                found.push_back({name, true, {}, error.what(), api});
        }
        lock.lock();
        busy_ = false;
        idle_.notify_all();
        if (stop.stop_requested()) return std::nullopt;
        for (std::size_t k = 0; k < found.size(); ++k) reports_[libraries[k].name] = found[k];
        time_ = SteadyClock::now();
        return reports_.at(libraries.front().name);
    }

private:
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
        const bool named = library.name == settings.opencl_library;
        if (!library.error.empty() && (library.present || named))
            add_once(errors, library.error.starts_with(library.name)
                                 ? library.error
                                 : library.name + ": " + library.error);
        for (const auto& platform : library.platforms)
            if (!platform.error.empty()) add_once(errors, platform.name + ": " + platform.error);
    }
    return errors;
}

std::vector<std::string> opencl_libraries(const ComputeSettings& settings) {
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

/// `libraries` are all of that API.
std::vector<std::string> reasons_in(Api api, const std::vector<LibraryReport>& libraries,
                                    const ComputeSettings& settings) {
    const std::string_view title = api == Api::opencl ? "OpenCL" : "OpenGL ES";
    auto reasons = errors_in(libraries, settings);
    std::vector<std::string> names;
    for (const auto& library : libraries)
        for (const auto& device : library.devices()) add_once(names, device.limits.name);
    if (!names.empty() && !settings.device.empty())
        reasons.push_back(fmt::format("no {} device has '{}' in its name, only {}", title,
                                      settings.device, fmt::join(names, ", ")));
    else if (!names.empty())
        reasons.push_back(fmt::format("{} offers no {}, only {}", title,
                                      api == Api::opencl ? "GPU" : "Mali under Mesa",
                                      fmt::join(names, ", ")));
    else if (reasons.empty())
        reasons.push_back(std::ranges::any_of(libraries, &LibraryReport::present)
                              ? fmt::format("{} offers no device", title)
                              : fmt::format("no {} library is installed", title));
    return reasons;
}

}  // namespace

std::vector<LibraryName> libraries_to_try(const ComputeSettings& settings) {
    std::vector<LibraryName> libraries;
    if (settings.backend != Backend::gles)
        for (const auto& name : opencl_libraries(settings))
            libraries.push_back({Api::opencl, name});
    if (settings.backend == Backend::gles ||
        (settings.backend == Backend::automatic && settings.opencl_library.empty()))
        libraries.push_back({Api::gles, "libEGL.so.1"});
    return libraries;
}

bool is_allowed(const DeviceReport& device, const ComputeSettings& settings) {
    const Limits& it = device.limits;
    const bool is_asked_for =
        settings.backend == (it.api == Api::opencl ? Backend::opencl : Backend::gles);
    if (!is_asked_for && settings.backend != Backend::automatic) return false;
    if (!settings.device.empty())
        return lower_case(it.name).find(lower_case(settings.device)) != std::string::npos;
    return is_asked_for || (it.api == Api::opencl ? it.is_gpu : it.is_panfrost());
}

int rank_of(const DeviceReport& device) {
    const Limits& it = device.limits;
    if (it.api == Api::gles) return it.is_gpu ? 1 : last_rank;
    if (it.is_gpu) return it.is_panfrost() ? 2 : 0;
    return 3;
}

std::vector<LibraryReport> offer_devices(const ComputeSettings& settings,
                                         const std::function<bool(const DeviceReport&)>& take,
                                         const std::stop_token& stop) {
    static RecentSurveys recent;
    std::vector<DeviceReport> offered;
    const auto offer_from = [&](const LibraryReport& library, int rank) {
        for (const auto& device : library.devices()) {
            const auto is_same = [&](const auto& other) { return device.is_same_as(other); };
            if (rank_of(device) != rank || !is_allowed(device, settings) ||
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
        if (offer_from(libraries.back(), 0)) return libraries;
    }
    for (int rank = 1; rank <= last_rank; ++rank)
        for (const auto& library : libraries)
            if (offer_from(library, rank)) return libraries;
    return libraries;
}

std::string why_no_device(const std::vector<LibraryReport>& libraries,
                          const ComputeSettings& settings) {
    std::vector<std::string> reasons;
    for (const Api api : {Api::opencl, Api::gles}) {
        auto own = libraries;
        std::erase_if(own, [&](const auto& library) { return library.api != api; });
        if (!own.empty())
            std::ranges::move(reasons_in(api, own, settings), std::back_inserter(reasons));
    }
    return printable(fmt::format("{}", fmt::join(reasons, "; ")));
}

}  // namespace spectrad::gpu
