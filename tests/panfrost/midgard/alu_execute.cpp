#include "panfrost/midgard/alu.h"
#include "panfrost/midgard/arithmetic.h"

namespace spectrad::midgard {
namespace {

template <class Lane>
using HalfOf =
    std::conditional_t<sizeof(Lane) == 8, std::uint32_t,
                       std::conditional_t<sizeof(Lane) == 4, std::uint16_t, std::uint8_t>>;

std::uint32_t half_to_float(std::uint16_t half) {
    constexpr Field fraction{0, 10}, exponent{10, 5}, sign{15, 1};
    // Moved into a float's places, the bits are short of its exponent's bias by 112.
    float value =
        std::bit_cast<float>(exponent.of(half) << 23 | fraction.of(half) << 13) * 0x1p112f;
    if (exponent.of(half) == 31) value = fraction.of(half) ? NAN : INFINITY;
    return std::bit_cast<std::uint32_t>(value) | sign.of(half) << 31;
}

template <class Lane>
Lane widened(HalfOf<Lane> half, const AluOperand& operand) {
    constexpr unsigned half_bits = 8 * sizeof half;
    if (operand.is_float) return half_to_float(half);
    switch (operand.widening) {
        case Widening::sign_extend: return Field{0, half_bits}.signed_of(half);
        case Widening::zero_extend: return half;
        case Widening::replicate: return Lane{half} << half_bits | half;
        default: return Lane{half} << half_bits;
    }
}

template <class Lane>
[[gnu::always_inline]] inline Lanes<Lane> fetch(const AluOperand& operand,
                                                const Registers& registers) {
    const Register& from = operand.constant ? *operand.constant : registers[operand.reg];
    Lanes<Lane> lanes;
    if (operand.is_half_size) [[unlikely]] {
        for (unsigned k = 0; k < lanes.size(); ++k)
            lanes[k] = widened<Lane>(lane_of<HalfOf<Lane>>(from, operand.element[k]), operand);
    } else {
        for (unsigned k = 0; k < lanes.size(); ++k)
            lanes[k] = lane_of<Lane>(from, operand.element[k]);
    }
    if constexpr (sizeof(Lane) == sizeof(float))
        for (auto& lane : lanes) lane = (lane & operand.kept_bits) ^ operand.flipped_bits;
    return lanes;
}

/// Fills both halves of the register, so that the written bits alone decide where it goes.
template <class Lane>
Register shrunk(const Lanes<Lane>& lanes, bool keep_high_half) {
    Lanes<HalfOf<Lane>> halves;
    for (unsigned k = 0; k < halves.size(); ++k)
        halves[k] = lanes[k % lanes.size()] >> (keep_high_half ? 4 * sizeof(Lane) : 0);
    return std::bit_cast<Register>(halves);
}

Register clamped(const Register& floats, FloatOutput clamp) {
    const float low = clamp == FloatOutput::signed_unit ? -1 : 0;
    const float high = clamp == FloatOutput::positive ? INFINITY : 1;
    return each_lane<float>(floats, floats,
                            [=](float x) { return x > low ? std::min(x, high) : low; });
}

template <class Lane>
[[gnu::always_inline]] inline Register result_of(const AluInstruction& instruction,
                                                 const Registers& registers) {
    const auto a = fetch<Lane>(instruction.a, registers), b = fetch<Lane>(instruction.b, registers);
    const Register& condition = registers[condition_register];
    Lanes<Lane> lanes;
    if (instruction.op == AluOp::iselect || instruction.op == AluOp::fselect)
        lanes = condition.back() ? a : b;
    else if constexpr (sizeof(Lane) == 4)
        lanes = compute_words(instruction.op, a, b, condition);
    else
        lanes = compute_integers<Lane>(instruction.op, a, b);
    if (instruction.shrinks) [[unlikely]]
        return shrunk<Lane>(lanes, instruction.keeps_high_half);
    const auto result = std::bit_cast<Register>(lanes);
    return instruction.clamp == FloatOutput::plain ? result : clamped(result, instruction.clamp);
}

}  // namespace

void execute_stage(std::span<const AluInstruction> stage, Registers& registers) {
    std::array<Register, alu_units.size()> results;
    for (std::size_t k = 0; k < stage.size(); ++k) {
        switch (stage[k].lane_bytes) {
            case 4: results[k] = result_of<std::uint32_t>(stage[k], registers); break;
            case 8: results[k] = result_of<std::uint64_t>(stage[k], registers); break;
            default: results[k] = result_of<std::uint16_t>(stage[k], registers);
        }
    }
    for (std::size_t k = 0; k < stage.size(); ++k) {
        Register& out = registers[stage[k].out];
        out = blend(stage[k].written_bits, results[k], out);
    }
}

}  // namespace spectrad::midgard
