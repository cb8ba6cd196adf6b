#include <bit>
#include <utility>

#include "panfrost/midgard/descriptors.h"
#include "panfrost/midgard/job.h"
#include "support/catch.h"

namespace spectrad::midgard {
namespace {

using Bundle = std::vector<std::uint16_t>;

constexpr unsigned r26 = first_address_register, r27 = r26 + 1;
constexpr std::uint64_t job_at = 0x1000, state_at = 0x1100, storage_at = 0x1140,
                        uniforms_at = 0x1180, shader_at = 0x1200, data_at = 0x4000;
constexpr std::size_t data_words = 64;

void append(Bundle& bundle, std::uint64_t word, unsigned bytes) {
    for (unsigned k = 0; k < bytes / 2; ++k) bundle.push_back(word >> (16 * k));
}

/// out = op(a, b) on four words, with `constant` in each word of `constant_register`.
Bundle alu(AluOp op, unsigned out, unsigned a, unsigned b, std::uint32_t constant = 0) {
    const auto plain = source::swizzle.with(identity_swizzle);
    Bundle bundle;
    append(bundle, header::tag.with(Tag::alu_2) | vector_add.enabled.with(1), 4);
    append(bundle,
           alu_registers::a.with(a) | alu_registers::b.with(b) | alu_registers::out.with(out), 2);
    append(bundle,
           vector_alu::op.with(op) | vector_alu::log2_lane_bytes.with(2) |
               vector_alu::a.with(plain) | vector_alu::b.with(plain) |
               vector_alu::shrink.with(Shrink::none) | vector_alu::mask.with(0xff) |
               (writes_integers(op) ? vector_alu::output.with(IntegerOutput::keep_low) : 0),
           vector_alu::bytes);
    bundle.resize(quadword / 2);
    for (int k = 0; k < 4; ++k) append(bundle, constant, 4);
    return bundle;
}

Bundle set(unsigned out, std::uint32_t constant) {
    return alu(AluOp::imov, out, 0, constant_register, constant);
}

Bundle branch_if_true(int quadwords) {
    Bundle bundle;
    append(bundle, header::tag.with(Tag::alu_1) | header::compact_branch.with(1), 4);
    append(bundle,
           branch::op.with(BranchOp::conditional) | branch::target_tag.with(Tag::alu_2) |
               branch::compact_offset.with(quadwords) |
               branch::compact_when.with(branch::when_true),
           branch::compact_bytes);
    bundle.resize(quadword / 2);
    return bundle;
}

Bundle barrier() {
    Bundle bundle(quadword / 2);
    bundle[0] =
        header::tag.with(Tag::barrier) | header::texture_op.with(header::texture_op_barrier);
    return bundle;
}

Bundle load_store_bundle(std::uint64_t word) {
    Bundle bundle;
    append(bundle,
           header::tag.with(Tag::load_store) | load_store::op.with(LoadStoreOp::nothing)
                                                   << load_store::header_bits,
           8);
    append(bundle, word << (64 - load_store::bits), 8);
    return bundle;
}

/// A word at `base` + 4 x `index` + `offset`. A store takes it from r27.
struct Place {
    std::uint64_t base;
    Argument index;
    std::int64_t offset;
};
constexpr auto in_buffer = load_store::base.with(Argument::zero);
constexpr auto in_own_memory =
    load_store::base.with(Argument::local_storage) | load_store::base_is_64.with(1);
constexpr auto in_local_memory = in_own_memory | load_store::base_word.with(2);
constexpr Place own_result{in_buffer, Argument::global_id, data_at};

Bundle access(LoadStoreOp operation, unsigned which, const Place& place) {
    using namespace load_store;
    return load_store_bundle(op.with(operation) | reg.with(which) | mask.with(0xf) | place.base |
                             index_format.with(IndexFormat::u32) |
                             load_store::index.with(place.index) | index_shift.with(2) |
                             offset.with(place.offset));
}
Bundle load(unsigned out, const Place& place) { return access(LoadStoreOp::load_32, out, place); }
Bundle store(const Place& place) { return access(LoadStoreOp::store_32, r27 - r26, place); }
Bundle fetch_id(unsigned out, Argument id) {
    return access(LoadStoreOp::move, out, {load_store::base.with(id), Argument::zero, 0});
}

/// Two groups of four items, with 128 bytes of local memory and 16 of their own.
struct Gpu {
    Gpu() {
        put(job_at + job::control, job::type.with(JobType::compute));
        dispatch(2, 1);
        put(job_at + job::state, state_at);
        put(job_at + job::storage, storage_at);
        put(job_at + job::pushed_uniforms, uniforms_at);
        put(state_at + state::shader, shader_at);
        use_registers(4);
        put(storage_at + storage::sizes, storage::group_scale.with(8));
        put(storage_at + storage::thread_memory, 1);
    }

    void put(std::uint64_t address, std::uint64_t word, std::size_t bytes = 8) {
        std::memcpy(&descriptors.at(address - job_at), &word, bytes);
    }
    void use_registers(unsigned count) {
        put(state_at + state::properties,
            state::work_registers.with(count) | state::pushed_uniforms.with(1));
    }
    void dispatch(unsigned log2_items, unsigned log2_groups, unsigned groups_in_y = 1) {
        const unsigned end = log2_items + log2_groups;
        put(job_at + job::invocation,
            job::sizes.with((groups_in_y << end) - 1) | job::items_y_start.with(log2_items) |
                job::groups_x_start.with(log2_items) | job::groups_y_start.with(end));
    }

    JobReport run(std::vector<Bundle> program, Extent extent = Extent::whole) {
        program.back()[0] |= header::next_tag.with(Tag::end);
        auto address = shader_at;
        for (const auto& bundle : program)
            for (const auto halfword : bundle)
                put(std::exchange(address, address + 2), halfword, 2);
        const Memory memory{
            {{job_at, descriptors}, {data_at, std::as_writable_bytes(std::span{data})}}};
        const auto reports = run_chain(memory, job_at, extent);
        REQUIRE(reports.size() == 1);
        return reports[0];
    }

    using Words = std::vector<std::uint32_t>;
    Words results() const { return {data.begin(), data.begin() + 8}; }

    std::vector<std::byte> descriptors = std::vector<std::byte>(4096);
    Words data = Words(data_words);
};

std::uint32_t bits(float value) { return std::bit_cast<std::uint32_t>(value); }

TEST_CASE("a loop gives the right numbers and counts", "[midgard]") {
    Gpu gpu;
    gpu.put(uniforms_at, bits(1.5f));
    // 1.5 is added once more than the item's number.
    const auto report = gpu.run({fetch_id(0, Argument::global_id), set(r27, 0),
                                 alu(AluOp::fadd, r27, r27, last_uniform_register),
                                 alu(AluOp::ine, condition_register, 0, constant_register, 0),
                                 alu(AluOp::isub, 0, 0, constant_register, 1), branch_if_true(-7),
                                 store(own_result)});
    REQUIRE(report.error.empty());
    for (unsigned item = 0; item < 8; ++item) CHECK(gpu.data[item] == bits(1.5f * (item + 1)));
    CHECK(gpu.data[8] == 0);
    CHECK(report.groups == 2);
    CHECK(report.items == 4);
    constexpr unsigned trips = 8 * 9 / 2;
    CHECK(report.bundles(BundleKind::alu) == 8 + 4 * trips);
    CHECK(report.bundles(BundleKind::load_store) == 16);
    CHECK(report.bundles() == 3 * 8 + 4 * trips);
    CHECK(report.profile.at(2).offset == 3 * quadword);
    CHECK(report.profile.at(2).runs == trips);
    CHECK(report.spill_accesses == 0);
}

TEST_CASE("operations are right at their edges", "[midgard]") {
    using enum AluOp;
    constexpr std::uint32_t most = 0x7fff'ffff, nan = 0x7fc0'0000;
    struct Case {
        AluOp op;
        std::uint32_t a, b, result;
    };
    for (const auto& [op, a, b, result] :
         std::vector<Case>{{iasr, -8u, 33, -4u},
                           {ilsr, -8u, 28, 15},
                           {iadd_sat, most, 1, most},
                           {usub_sat, 1, 2, 0},
                           {iabs_diff, -3u, 4, 7},
                           {ilt, -1u, 0, ~0u},
                           {ult, -1u, 0, 0},
                           {iclz, 1, 0, 31},
                           {AluOp::fmax, nan, bits(2), bits(2)},
                           {AluOp::fmin, bits(2), nan, bits(2)},
                           {ffloor, bits(-1.5f), 0, bits(-2)},
                           {fdot4, bits(2), bits(3), bits(24)},
                           {f2i_zero, bits(-1.5f), 0, -1u},
                           {f2u_zero, bits(1e20f), 0, ~0u},
                           {i2f_even, most, 0, bits(0x1p31f)},
                           {i2f_zero, most, 0, bits(0x1p31f) - 1}}) {
        CAPTURE(op);
        Gpu gpu;
        const auto report =
            gpu.run({set(0, a), alu(op, r27, 0, constant_register, b), store(own_result)});
        CHECK(report.error.empty());
        CHECK(gpu.data[0] == result);
    }
}

TEST_CASE("items share local memory across a barrier, and what nobody wrote is poison",
          "[midgard]") {
    Gpu gpu;
    const auto report = gpu.run(
        {fetch_id(r27, Argument::global_id), store({in_local_memory, Argument::local_id, 0}),
         barrier(), load(r27, {in_local_memory, Argument::local_id, 4}), store(own_result)});
    CHECK(gpu.results() == Gpu::Words{1, 2, 3, ~0u, 5, 6, 7, ~0u});
    CHECK(report.bundles(BundleKind::barrier) == 8);

    gpu.run({store(own_result)});
    CHECK(gpu.results() == Gpu::Words(8, 0xa5a5'a5a5));
}

TEST_CASE("spills are each item's own, and are counted", "[midgard]") {
    Gpu gpu;
    constexpr Place spill{in_own_memory, Argument::zero, 12};
    const auto report = gpu.run({fetch_id(r27, Argument::global_id), store(spill), set(r27, 0),
                                 barrier(), load(r27, spill), store(own_result)});
    CHECK(gpu.results() == Gpu::Words{0, 1, 2, 3, 4, 5, 6, 7});
    CHECK(report.spill_bytes == 16);
    CHECK(report.spill_accesses == 16);
}

TEST_CASE("a job that is cut short runs half of its groups, and ends the chain", "[midgard]") {
    Gpu gpu;
    gpu.put(job_at + job::next, data_at);
    const auto report = gpu.run({set(r27, 9), store(own_result)}, Extent::cut_short);
    CHECK(report.error.empty());
    CHECK(report.cut);
    CHECK(gpu.results() == Gpu::Words{9, 9, 9, 9, 0, 0, 0, 0});
}

TEST_CASE("an access one byte out of bounds fails the job", "[midgard]") {
    const auto error_at = [](std::uint64_t base, std::int64_t offset) {
        return Gpu{}.run({store({base, Argument::zero, offset})}).error;
    };
    constexpr std::int64_t last_word = data_at + 4 * (data_words - 1);
    CHECK(error_at(in_buffer, last_word).empty());
    CHECK_THAT(error_at(in_buffer, last_word + 1), contains_text("outside the job's buffers"));
    CHECK_THAT(error_at(in_buffer, data_at - 1), contains_text("outside the job's buffers"));
    CHECK(error_at(in_local_memory, 124).empty());
    CHECK_THAT(error_at(in_local_memory, 125), contains_text("outside local memory"));
    CHECK_THAT(error_at(in_own_memory, 13), contains_text("the thread's own (16 bytes"));
}

TEST_CASE("what the interpreter does not know fails the job", "[midgard]") {
    Gpu gpu;
    CHECK(gpu.run({set(0, 0), alu(AluOp{0xe8}, 0, 0, 0)}).error ==
          "unknown ALU operation 0xe8 on 32-bit lanes, in the bundle at 0x20");
    CHECK_THAT(gpu.run({load_store_bundle(0x94)}).error,
               contains_text("unknown load/store operation 0x94"));
    CHECK_THAT(gpu.run({Bundle{3}}).error, contains_text("unknown bundle tag 3"));
    gpu.dispatch(2, 1, 2);
    CHECK_THAT(gpu.run({set(0, 0)}).error, contains_text("more than one dimension"));
    gpu.put(job_at + job::control, job::type.with(JobType::fragment));
    CHECK(gpu.run({set(0, 0)}).error == "unknown job type 9");
}

TEST_CASE("a group must fit a core's registers", "[midgard]") {
    Gpu gpu;
    gpu.dispatch(7, 0);
    gpu.use_registers(8);
    CHECK(gpu.run({set(0, 0)}).error.empty());
    gpu.use_registers(9);
    CHECK_THAT(gpu.run({set(0, 0)}).error, contains_text("a group of 128 is too large"));
}

}  // namespace
}  // namespace spectrad::midgard
