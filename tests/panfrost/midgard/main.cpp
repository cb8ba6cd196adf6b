// midgard_run: executes the chain of jobs that the bridge describes on stdin, and records it.

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <system_error>

#include "panfrost/bridge/request.h"
#include "panfrost/midgard/job.h"

namespace {

using namespace spectrad::midgard;
using Json = nlohmann::ordered_json;

template <class Value>
Value receive() {
    Value value{};
    if (std::fread(&value, sizeof value, 1, stdin) != 1)
        throw std::runtime_error{"no request on stdin; use tests/panfrost/on-t760"};
    return value;
}

Memory map_buffers(const Request& request) {
    std::vector<Buffer> buffers;
    for (std::uint32_t k = 0; k < request.buffer_count; ++k) {
        const auto listed = receive<RequestBuffer>();
        void* const bytes = ::mmap(nullptr, listed.size, PROT_READ | PROT_WRITE, MAP_SHARED,
                                   request.memory_descriptor, listed.address);
        if (bytes == MAP_FAILED)
            throw std::system_error{errno, std::generic_category(), "cannot map a buffer"};
        buffers.push_back({listed.address, std::span(static_cast<std::byte*>(bytes), listed.size)});
    }
    return Memory{std::move(buffers)};
}

/// In one write, so that the lines of several processes do not mix.
void append(const char* path, const Json& record) {
    const auto line = record.dump() + '\n';
    const int file = ::open(path, O_WRONLY | O_CREAT | O_APPEND, 0666);
    if (file < 0 || ::write(file, line.data(), line.size()) != std::ssize(line))
        throw std::system_error{errno, std::generic_category(), path};
    ::close(file);
}

Json summary_of(const JobReport& job, int pid) {
    Json record{{"pid", pid},
                {"shader", job.shader},
                {"groups", job.groups},
                {"items", job.items},
                {"work_registers", job.work_registers},
                {"local_bytes", job.local_bytes},
                {"spill_bytes", job.spill_bytes},
                {"spill_accesses", job.spill_accesses},
                {"bundles", job.bundles()},
                {"alu_bundles", job.bundles(BundleKind::alu)},
                {"load_store_bundles", job.bundles(BundleKind::load_store)},
                {"barrier_bundles", job.bundles(BundleKind::barrier)},
                {"cut", job.cut}};
    if (!job.error.empty()) record["error"] = job.error;
    return record;
}

Json profile_of(const JobReport& job, int pid) {
    constexpr std::array kinds{"alu", "load_store", "barrier"};
    auto bundles = Json::array();
    for (const auto& [offset, kind, runs] : job.profile)
        bundles.push_back(
            {{"offset", offset}, {"kind", kinds[static_cast<int>(kind)]}, {"runs", runs}});
    return {{"pid", pid}, {"shader", job.shader}, {"bundles", bundles}};
}

}  // namespace

int main() try {
    // A shader that never ends must not outlive the test that gave up on it.
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    const auto request = receive<Request>();
    const auto extent = request.cut_short ? Extent::cut_short : Extent::whole;
    for (const auto& job : run_chain(map_buffers(request), request.first_job, extent)) {
        if (const char* path = std::getenv("T760_JOBS"))
            append(path, summary_of(job, request.guest_pid));
        if (!job.error.empty()) {
            fmt::print(stderr, "on-t760: a GPU job failed: {}\n", job.error);
            return job_failed_status;
        }
        if (const char* path = std::getenv("T760_PROFILE"))
            append(path, profile_of(job, request.guest_pid));
    }
    return 0;
} catch (const std::exception& error) {
    fmt::print(stderr, "midgard_run: {}\n", error.what());
    return 1;
}
