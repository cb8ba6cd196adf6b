#pragma once

#include <optional>

#include "panfrost/midgard/encoding.h"
#include "panfrost/midgard/thread.h"

namespace spectrad::midgard {

struct AluOperand {
    std::optional<Register> constant;  ///< Read in place of the register.
    unsigned reg = 0;
    std::array<std::uint8_t, 8> element{};  ///< Which one each lane reads.
    bool is_half_size = false;
    bool is_float = false;
    Widening widening{};
    std::uint32_t kept_bits = ~0u, flipped_bits = 0;  ///< A float's absolute value and negation.
};

/// One unit's part of an ALU bundle, decoded. A scalar one is a vector one that writes one lane.
struct AluInstruction {
    AluOp op{};
    unsigned lane_bytes = 4;
    AluOperand a, b;
    bool shrinks = false, keeps_high_half = false;
    FloatOutput clamp = FloatOutput::plain;
    unsigned out = 0;
    Register written_bits{};
};

AluInstruction decode_alu(const AluUnit& unit, std::uint16_t registers, std::uint64_t word,
                          const Register& constants);

/// Runs the units of one stage, all of which read before any writes.
void execute_stage(std::span<const AluInstruction> stage, Registers& registers);

}  // namespace spectrad::midgard
