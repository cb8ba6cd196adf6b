#include "panfrost/midgard/job.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "panfrost/midgard/descriptors.h"

namespace spectrad::midgard {
namespace {

// Neither starts as zero on a GPU. In memory, the poison is a NaN.
constexpr std::uint32_t register_poison = 0xa5a5'a5a5;
constexpr std::byte memory_poison{0xff};

constexpr std::uint32_t most_local_bytes = 32 * 1024;

/// A core's threads share its registers, and a group must fit one core.
std::uint32_t most_items(std::uint32_t work_registers) {
    return work_registers > 8 ? 64 : work_registers > 4 ? 128 : 256;
}

void read_sizes(std::uint64_t invocation, JobReport& report) {
    const std::uint64_t sizes = job::sizes.of(invocation);
    const unsigned items_end = job::items_y_start.of(invocation);
    const unsigned groups_start = job::groups_x_start.of(invocation);
    const unsigned groups_end = job::groups_y_start.of(invocation);
    if (groups_end < groups_start) fail("the dispatch is indirect");
    if (groups_start != items_end || sizes >> groups_end != 0)
        fail("the dispatch has more than one dimension");
    report.items = Field{0, items_end}.of(sizes) + 1;
    report.groups = (sizes >> groups_start) + 1;
}

void read_storage(const Memory& memory, std::uint64_t descriptor, JobReport& report) {
    const auto sizes = memory.read(descriptor + storage::sizes);
    report.local_bytes = (1u << storage::group_scale.of(sizes)) / 2;
    if (memory.read(descriptor + storage::thread_memory) != 0)
        report.spill_bytes = quadword << storage::log2_thread_quadwords.of(sizes);
}

Register& fixed(Thread& thread, Argument which) {
    return thread.fixed_arguments[static_cast<unsigned>(which)];
}

/// What all of a job's threads start with.
Thread new_thread(const Memory& memory, std::uint64_t uniforms, unsigned uniform_count) {
    if (uniform_count > last_uniform_register) fail("{} uniforms are pushed", uniform_count);
    Thread thread{};
    for (auto& reg : thread.registers) reg.fill(register_poison);
    for (std::uint64_t k = 0; k < uniform_count; ++k)
        thread.registers[last_uniform_register - k] =
            memory.read<Register>(uniforms + k * quadword);
    using Pointers = Lanes<std::uint64_t>;
    fixed(thread, Argument::stack) = std::bit_cast<Register>(Pointers{0, own_memory_address});
    fixed(thread, Argument::local_storage) =
        std::bit_cast<Register>(Pointers{own_memory_address, group_memory_address});
    return thread;
}

/// Each thread runs alone from barrier to barrier, so one that is missing tends to show.
void run_group(std::span<Thread> threads, Shader& shader, LoadStoreUnit& load_store_unit) {
    while (!std::ranges::all_of(threads, &Thread::finished))
        for (auto& thread : threads) shader.run(thread, load_store_unit);
}

void run_compute_job(const Memory& memory, std::uint64_t address, JobReport& report) {
    const auto shader_state = memory.read(address + job::state);
    const auto properties = memory.read(shader_state + state::properties);
    report.shader = memory.read(shader_state + state::shader) & ~state::first_tag;
    report.work_registers = state::work_registers.of(properties);
    read_sizes(memory.read(address + job::invocation), report);
    read_storage(memory, memory.read(address + job::storage) & ~job::storage_flags, report);
    if (report.items > most_items(report.work_registers))
        fail("a group of {} is too large for {} work registers, which allow {}", report.items,
             report.work_registers, most_items(report.work_registers));
    if (report.local_bytes > most_local_bytes)
        fail("{} bytes of local memory are too many", report.local_bytes);

    std::vector<std::byte> group_memory(report.local_bytes);
    std::vector<std::byte> own_memory(std::size_t{report.spill_bytes} * report.items);
    LoadStoreUnit load_store_unit{memory, group_memory, memory.read(address + job::uniform_blocks),
                                  state::uniform_blocks.of(properties)};
    Shader shader{memory, report.shader};
    const Thread fresh = new_thread(memory, memory.read(address + job::pushed_uniforms),
                                    state::pushed_uniforms.of(properties));
    std::vector<Thread> threads(report.items);
    for (std::uint32_t group = 0; group < report.groups / (report.cut ? 2 : 1); ++group) {
        std::ranges::fill(group_memory, memory_poison);
        std::ranges::fill(own_memory, memory_poison);
        for (std::uint32_t item = 0; item < report.items; ++item) {
            Thread& thread = threads[item] = fresh;
            thread.own_memory = std::span{own_memory}.subspan(
                std::size_t{item} * report.spill_bytes, report.spill_bytes);
            fixed(thread, Argument::local_id) = {item};
            fixed(thread, Argument::group_id) = {group};
            fixed(thread, Argument::global_id) = {group * report.items + item};
        }
        run_group(threads, shader, load_store_unit);
    }
    report.spill_accesses = load_store_unit.spill_accesses();
    report.profile = shader.profile();
}

}  // namespace

std::uint64_t JobReport::bundles(BundleKind kind) const {
    std::uint64_t sum = 0;
    for (const auto& bundle : profile)
        if (bundle.kind == kind) sum += bundle.runs;
    return sum;
}

std::uint64_t JobReport::bundles() const {
    using enum BundleKind;
    return bundles(alu) + bundles(load_store) + bundles(barrier);
}

std::vector<JobReport> run_chain(const Memory& memory, std::uint64_t first_job, Extent extent) {
    std::vector<JobReport> reports;
    for (auto address = first_job; address != 0;) {
        JobReport report{.cut = extent == Extent::cut_short};
        try {
            const auto type = job::type.as<JobType>(memory.read(address + job::control));
            const auto current = std::exchange(address, memory.read(address + job::next));
            if (type == JobType::null || type == JobType::cache_flush) continue;
            if (type != JobType::compute) fail("unknown job type {}", static_cast<int>(type));
            run_compute_job(memory, current, report);
        } catch (const JobError& error) {
            report.error = error.what();
        }
        reports.push_back(report);
        if (report.cut || !report.error.empty()) break;
    }
    return reports;
}

}  // namespace spectrad::midgard
