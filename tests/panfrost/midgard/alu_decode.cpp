#include <bit>

#include "panfrost/midgard/alu.h"
#include "panfrost/midgard/error.h"

namespace spectrad::midgard {
namespace {

constexpr std::uint32_t sign_bit = 0x8000'0000;

AluOperand operand_in(unsigned reg, unsigned bits, AluOp op, const Register& constants) {
    AluOperand operand{.reg = reg, .is_float = !reads_integers(op)};
    if (reg == constant_register) operand.constant = constants;
    if (operand.is_float) {
        if (source::absolute.of(bits)) operand.kept_bits = ~sign_bit;
        if (source::negate.of(bits)) operand.flipped_bits = sign_bit;
    } else {
        operand.widening = source::widening.as<Widening>(bits);
    }
    return operand;
}

AluOperand immediate(std::uint16_t registers, std::uint64_t word, std::span<const Field> pieces,
                     AluOp op) {
    std::uint32_t bits = alu_registers::b.of(registers);
    for (const auto& piece : pieces) bits = bits << piece.width | piece.of(word);
    if (!reads_integers(op))
        return {.constant = Register{bits}, .is_half_size = true, .is_float = true};
    const std::int64_t value = static_cast<std::int16_t>(bits);
    return {.constant = std::bit_cast<Register>(std::array{value, value})};
}

void select_scalar(AluOperand& operand, unsigned bits) {
    operand.is_half_size = !source::is_full.of(bits);
    operand.element.fill(source::halfword.of(bits) / (operand.is_half_size ? 1 : 2));
}

unsigned element_for(unsigned lane, unsigned lane_bytes, unsigned swizzle, Expand expand) {
    // A 64-bit lane is chosen as a pair of words. Eight lanes use the swizzle twice.
    const unsigned chosen =
        lane_bytes == 8 ? swizzled(swizzle, 2 * lane) / 2 : swizzled(swizzle, lane % 4);
    const unsigned lanes = quadword / lane_bytes;
    const unsigned same_side = lane & 4, other_side = same_side ^ 4;
    if (lanes < 8 && expand != Expand::none && expand != Expand::low && expand != Expand::high)
        fail("unknown expansion {} of {}-bit lanes", static_cast<int>(expand), 8 * lane_bytes);
    switch (expand) {
        case Expand::none:
        case Expand::low: return chosen + same_side;
        case Expand::repeat_low: return chosen;
        case Expand::repeat_high: return chosen + 4;
        case Expand::swap:
        case Expand::low_swap: return chosen + other_side;
        case Expand::high: return chosen + lanes + same_side;
        default: return chosen + lanes + other_side;
    }
}

bool combines_lanes(AluOp op) {
    using enum AluOp;
    return op == fdot3 || op == fdot4 || op == fall_eq || op == fany_ne || op == iall_eq ||
           op == iany_ne;
}

/// `mask` has a bit for each halfword of a register.
bool is_written(unsigned lane, unsigned lane_bytes, unsigned mask) {
    return (mask >> (lane * lane_bytes / 2)) & 1;
}

void select_vector(AluOperand& operand, unsigned bits, const AluInstruction& instruction,
                   unsigned mask) {
    const auto expand = source::expand.as<Expand>(bits);
    const unsigned lane_bytes = instruction.lane_bytes;
    const unsigned first_written = std::countr_zero(mask | 0x80) * 2 / lane_bytes;
    operand.is_half_size = expand >= Expand::low;
    for (unsigned lane = 0; lane < quadword / lane_bytes; ++lane) {
        // An idle lane repeats a used one: what it would read is often a denormal, which is slow.
        const bool used = is_written(lane, lane_bytes, mask) || combines_lanes(instruction.op);
        operand.element[lane] =
            element_for(used ? lane : first_written, lane_bytes, source::swizzle.of(bits), expand);
    }
}

void mark_written(AluInstruction& instruction, unsigned first_byte, unsigned count) {
    for (unsigned byte = first_byte; byte < first_byte + count; ++byte)
        instruction.written_bits[byte / 4] |= 0xffu << (8 * (byte % 4));
}

void set_output(AluInstruction& instruction, unsigned modifier) {
    const auto code = static_cast<unsigned>(instruction.op);
    if (!writes_integers(instruction.op)) {
        if (instruction.shrinks) fail("ALU operation {:#04x} has a half-precision result", code);
        instruction.clamp = static_cast<FloatOutput>(modifier);
        return;
    }
    const auto output = static_cast<IntegerOutput>(modifier);
    instruction.keeps_high_half = instruction.shrinks && output == IntegerOutput::keep_high;
    if (output != IntegerOutput::keep_low && !instruction.keeps_high_half)
        fail("ALU operation {:#04x} has the unknown output modifier {}", code, modifier);
}

void decode_scalar(AluInstruction& instruction, std::uint64_t word) {
    select_scalar(instruction.a, scalar_alu::a.of(word));
    select_scalar(instruction.b, scalar_alu::b.of(word));
    instruction.shrinks = !scalar_alu::is_full.of(word);
    const unsigned size = instruction.shrinks ? 2 : 4;
    mark_written(instruction, 2 * scalar_alu::halfword.of(word) / size * size, size);
    set_output(instruction, scalar_alu::output.of(word));
}

void decode_vector(AluInstruction& instruction, std::uint64_t word, bool b_is_immediate) {
    const unsigned lane_bytes = 1 << vector_alu::log2_lane_bytes.of(word);
    if (lane_bytes == 1 || (lane_bytes != 4 && !reads_integers(instruction.op)))
        fail("unknown ALU operation {:#04x} on {}-bit lanes", vector_alu::op.of(word),
             8 * lane_bytes);
    instruction.lane_bytes = lane_bytes;
    const unsigned mask = vector_alu::mask.of(word);
    select_vector(instruction.a, vector_alu::a.of(word), instruction, mask);
    if (!b_is_immediate) select_vector(instruction.b, vector_alu::b.of(word), instruction, mask);

    const auto shrink = vector_alu::shrink.as<Shrink>(word);
    instruction.shrinks = shrink != Shrink::none;
    const unsigned size = instruction.shrinks ? lane_bytes / 2 : lane_bytes;
    const unsigned start = shrink == Shrink::to_upper ? quadword / 2 : 0;
    for (unsigned lane = 0; lane < quadword / lane_bytes; ++lane)
        if (is_written(lane, lane_bytes, mask))
            mark_written(instruction, start + lane * size, size);
    set_output(instruction, vector_alu::output.of(word));
}

}  // namespace

AluInstruction decode_alu(const AluUnit& unit, std::uint16_t registers, std::uint64_t word,
                          const Register& constants) {
    const auto op = vector_alu::op.as<AluOp>(word);
    const bool scalar = unit.is_scalar;
    AluInstruction instruction{
        .op = op,
        .a = operand_in(alu_registers::a.of(registers),
                        (scalar ? scalar_alu::a : vector_alu::a).of(word), op, constants),
        .b = operand_in(alu_registers::b.of(registers),
                        (scalar ? scalar_alu::b : vector_alu::b).of(word), op, constants),
        .out = alu_registers::out.of(registers)};
    const bool b_is_immediate = alu_registers::b_is_immediate.of(registers);
    if (scalar)
        decode_scalar(instruction, word);
    else
        decode_vector(instruction, word, b_is_immediate);
    if (b_is_immediate)
        instruction.b = scalar ? immediate(registers, word, scalar_alu::immediate, op)
                               : immediate(registers, word, vector_alu::immediate, op);
    return instruction;
}

}  // namespace spectrad::midgard
