// Both ends of the probe. The request is one argument, and each answer one line, of JSON.

#include "engine/gpu/probe.h"

#include <cstdio>
#include <nlohmann/json.hpp>

#include "core/text.h"
#include "engine/gpu/child_process.h"
#include "engine/gpu/gpu_engine.h"
#include "engine/gpu/kernel_cache.h"
#include "engine/gpu/self_test.h"

namespace spectrad {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Window, kind, beta)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Job, format, size, hop, window, with_max, with_min, average,
                                   real, with_offsets, with_shift, slot_count, slot_frames,
                                   paced_rate_hz)
}  // namespace spectrad

namespace spectrad::gpu {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Limits, name, api, path, is_gpu, compute_units, largest_group,
                                   local_bytes, dedicated_local_memory, unified_memory,
                                   global_bytes, largest_allocation, uniform_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LibraryName, api, name)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceReport, limits, version, library, platform_index, index)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PlatformReport, name, version, devices, error)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LibraryReport, name, present, platforms, error, api)

namespace {

using nlohmann::json;

constexpr std::string_view probe_command = "gpu-probe";

/// How many followed the program's name. None if main() did not say.
std::optional<std::size_t> own_argument_count;

std::string one_line(const json& value) {
    return value.dump(-1, ' ', false, json::error_handler_t::replace);
}

void answer(const json& value) { ::dprintf(answer_descriptor, "%s\n", one_line(value).c_str()); }

/// Tells the parent before the driver sees a cached binary, since it may not survive that.
class AnnouncingCache final : public KernelCache {
public:
    explicit AnnouncingCache(bool may_load)
        : KernelCache{kernel_cache_folder()}, may_load_{may_load} {}

    std::optional<std::vector<unsigned char>> load(std::string_view key) override {
        auto binary = may_load_ ? KernelCache::load(key) : std::nullopt;
        if (binary) answer({{"cached", true}});
        return binary;
    }

private:
    bool may_load_;
};

void serve_trial(const json& request) {
    try {
        AnnouncingCache cache{request.at("use_cache")};
        auto engine = make_gpu_engine(open_driver(request.at("device"), &cache), request.at("job"));
        self_test(*engine, {request.at("instruction_set")});
        engine.reset();
        answer({{"failure", ""}});
    } catch (const std::exception& error) {
        answer({{"failure", printable(error.what())}});
    }
}

std::optional<ChildFailure> ask(const json& request, const Patience& patience,
                                const std::stop_token& stop,
                                const std::function<bool(const json&)>& wants_more) {
    if (!own_argument_count) throw std::logic_error{"this program cannot start a GPU probe"};
    auto command = own_command(*own_argument_count);
    command.arguments.emplace_back(probe_command);
    command.arguments.push_back(one_line(request));
    return run_child(command, patience, stop,
                     [&](std::string_view line) { return wants_more(json::parse(line)); });
}

struct Attempt {
    std::string failure;
    bool hung = false;
    bool used_cache = false;
};

Attempt attempt_trial(json request, bool use_cache, const std::stop_token& stop) {
    Attempt attempt;
    request["use_cache"] = use_cache;
    const auto death = ask(request, patience_at_start, stop, [&](const json& line) {
        if (line.contains("cached")) return attempt.used_cache = true;
        attempt.failure = line.at("failure");
        return false;
    });
    if (death) attempt.failure = "the driver " + death->what + " while building or testing kernels";
    attempt.hung = death && death->hung;
    return attempt;
}

}  // namespace

void prepare_for_drivers() {
    // Rusticl offers no device that this does not name.
    ::setenv("RUSTICL_ENABLE", "panfrost", 0);
    // Mesa would complain of each display that it cannot use, outside the log's format.
    ::setenv("EGL_LOG_LEVEL", "fatal", 0);
}

void serve_probe_if_asked(int argc, const char* const* argv) {
    own_argument_count = std::max(argc, 1) - 1;
    if (argc != 3 || argv[1] != probe_command) return;
    const auto request = json::parse(argv[2], nullptr, false);
    if (!request.contains("device") && !request.contains("libraries")) return;
    become_child();
    if (request.contains("device"))
        serve_trial(request);
    else
        for (const auto& name : request["libraries"]) answer(survey_in_this_process(name));
    std::_Exit(0);
}

std::vector<LibraryReport> survey(std::span<const LibraryName> libraries,
                                  const std::function<bool(const LibraryReport&)>& is_enough,
                                  const std::stop_token& stop) {
    std::vector<LibraryReport> reports;
    auto patience = patience_at_start;
    bool wants_more = !libraries.empty();
    const auto note = [&](LibraryReport report) {
        reports.push_back(std::move(report));
        return wants_more = !is_enough(reports.back()) && reports.size() < libraries.size();
    };
    // One probe sees to all of one API, unless a library kills it. Then the next goes on from
    // there. Drivers of two APIs may each bring an LLVM, and those do not always get on.
    while (wants_more && !stop.stop_requested()) {
        const auto rest = libraries.subspan(reports.size());
        const Api api = rest.front().api;
        const auto end = std::ranges::find_if(rest, [&](const auto& it) { return it.api != api; });
        const auto death = ask(
            {{"libraries", std::vector(rest.begin(), end)}}, patience, stop,
            [&](const json& line) { return note(line) && libraries[reports.size()].api == api; });
        if (!death) continue;
        note({libraries[reports.size()].name, true, {}, "the driver " + death->what, api});
        // The other names are likely to lead to the same driver.
        if (death->hung) patience = {patience_at_start.while_idle / 4, std::chrono::minutes{1}};
    }
    return reports;
}

Trial try_device(const DeviceReport& device, const Job& job, const CpuSettings& cpu,
                 const std::stop_token& stop) {
    const json request{{"device", device}, {"job", job}, {"instruction_set", cpu.instruction_set}};
    const auto first = attempt_trial(request, true, stop);
    if (first.failure.empty() || !first.used_cache) return {first.failure, first.hung};
    // A driver can change without changing its version, and then choke on its old binaries.
    const auto second = attempt_trial(request, false, stop);
    return {second.failure, second.hung, true};
}

}  // namespace spectrad::gpu
