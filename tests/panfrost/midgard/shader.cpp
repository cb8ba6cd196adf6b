#include "panfrost/midgard/shader.h"

namespace spectrad::midgard {
namespace {

struct Branch {
    unsigned when = 0;  ///< `branch::when_false`, `branch::when_true`, both or neither.
    std::int64_t quadwords = 0;
    bool finishes = false;
};

Branch decode_branch(std::uint64_t word, bool is_extended) {
    using namespace branch;
    const auto operation = op.as<BranchOp>(word);
    if (operation != BranchOp::always && operation != BranchOp::conditional)
        fail("unknown branch operation {}", op.of(word));
    const bool finishes = target_tag.as<Tag>(word) == Tag::end;
    if (!is_extended && operation == BranchOp::conditional)
        return {compact_when.of(word), compact_offset.signed_of(word), finishes};
    if (call_mode.of(word) > plain_jump) fail("calls and returns are unknown");
    if (!is_extended) return {when_false | when_true, always_offset.signed_of(word), finishes};
    if (truth_table.of(word) != extended_when.of(word) * repeated)
        fail("a branch has more than one condition");
    return {extended_when.of(word), extended_offset.signed_of(word), finishes};
}

struct AluBundle {
    std::array<std::vector<AluInstruction>, 2> stages;
    Branch branch;
};

AluBundle decode_alu_bundle(const Memory& memory, std::uint64_t address, std::uint64_t quadwords) {
    const auto head = memory.read<std::uint32_t>(address);
    const auto constants = memory.read<Register>(address + (quadwords - 1) * quadword);
    auto registers_at = address + sizeof head, word_at = registers_at;
    for (const auto& unit : alu_units) word_at += unit.enabled.of(head) * sizeof(std::uint16_t);

    AluBundle bundle;
    for (const auto& unit : alu_units) {
        if (!unit.enabled.of(head)) continue;
        const unsigned size = unit.is_scalar ? scalar_alu::bytes : vector_alu::bytes;
        bundle.stages[unit.stage].push_back(decode_alu(
            unit, memory.read<std::uint16_t>(registers_at), memory.read(word_at, size), constants));
        registers_at += sizeof(std::uint16_t);
        word_at += size;
    }
    const bool compact = header::compact_branch.of(head);
    const bool extended = header::extended_branch.of(head);
    if (compact && extended) fail("a bundle has two branches");
    if (compact || extended)
        bundle.branch = decode_branch(
            memory.read(word_at, extended ? branch::extended_bytes : branch::compact_bytes),
            extended);
    return bundle;
}

std::array<LoadStoreInstruction, 2> decode_load_stores(const Lanes<std::uint64_t>& halves) {
    using load_store::bits, load_store::header_bits;
    const auto first = halves[0] >> header_bits | halves[1] << (64 - header_bits);
    return {{{first & ((std::uint64_t{1} << bits) - 1)}, {halves[1] >> (64 - bits)}}};
}

}  // namespace

struct Shader::Bundle {
    BundleKind kind{};
    unsigned quadwords = 1;
    bool is_last = false;
    std::uint64_t runs = 0;
    AluBundle alu;
    std::array<LoadStoreInstruction, 2> load_stores{};
};

Shader::Shader(const Memory& memory, std::uint64_t address) : memory_{memory}, address_{address} {}
Shader::~Shader() = default;

Shader::Bundle Shader::decode(std::uint64_t address) const {
    const auto head = memory_.read<std::uint32_t>(address);
    const auto tag = header::tag.as<Tag>(head);
    Bundle bundle{.is_last = header::next_tag.as<Tag>(head) == Tag::end};
    if (tag >= Tag::alu_1 && tag <= Tag::alu_4) {
        bundle.kind = BundleKind::alu;
        bundle.quadwords = 1 + header::tag.of(head) - static_cast<unsigned>(Tag::alu_1);
        bundle.alu = decode_alu_bundle(memory_, address, bundle.quadwords);
    } else if (tag == Tag::load_store) {
        bundle.kind = BundleKind::load_store;
        bundle.load_stores = decode_load_stores(memory_.read<Lanes<std::uint64_t>>(address));
    } else if (tag == Tag::barrier) {
        bundle.kind = BundleKind::barrier;
        if (header::texture_op.of(head) != header::texture_op_barrier)
            fail("unknown texture operation {}", header::texture_op.of(head));
    } else {
        fail("unknown bundle tag {}", header::tag.of(head));
    }
    return bundle;
}

Shader::Bundle& Shader::bundle_at(std::uint32_t quadwords) {
    if (quadwords >= bundles_.size() || !bundles_[quadwords]) [[unlikely]] {
        auto bundle =
            std::make_unique<Bundle>(decode(address_ + std::uint64_t{quadwords} * quadword));
        if (quadwords >= bundles_.size()) bundles_.resize(quadwords + 1);
        bundles_[quadwords] = std::move(bundle);
    }
    return *bundles_[quadwords];
}

void Shader::run(Thread& thread, LoadStoreUnit& load_store_unit) try {
    while (!thread.finished) {
        Bundle& bundle = bundle_at(thread.next_quadword);
        ++bundle.runs;
        thread.finished = bundle.is_last;
        if (bundle.kind == BundleKind::alu) {
            for (const auto& stage : bundle.alu.stages)
                if (!stage.empty()) execute_stage(stage, thread.registers);
            const bool condition = thread.registers[condition_register].back() != 0;
            if (bundle.alu.branch.when & (condition ? branch::when_true : branch::when_false)) {
                thread.next_quadword += bundle.alu.branch.quadwords;
                thread.finished = bundle.alu.branch.finishes;
            }
        } else if (bundle.kind == BundleKind::load_store) {
            for (auto& instruction : bundle.load_stores)
                load_store_unit.execute(instruction, thread);
        }
        thread.next_quadword += bundle.quadwords;
        if (bundle.kind == BundleKind::barrier) return;
    }
} catch (const JobError& error) {
    fail("{}, in the bundle at {:#x}", error.what(), thread.next_quadword * quadword);
}

std::vector<BundleRuns> Shader::profile() const {
    std::vector<BundleRuns> result;
    for (std::uint32_t at = 0; at < bundles_.size(); ++at)
        if (bundles_[at]) result.push_back({at * quadword, bundles_[at]->kind, bundles_[at]->runs});
    return result;
}

}  // namespace spectrad::midgard
