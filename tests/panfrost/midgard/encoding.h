// Midgard's instructions, as far as the interpreter knows them. Arm does not publish the encoding:
// this is what Mesa's compiler and disassembler take it to be.
#pragma once

#include <array>

#include "panfrost/midgard/field.h"

namespace spectrad::midgard {

/// Bundles are whole quadwords long, and branches count in quadwords.
inline constexpr unsigned quadword = 16;

inline constexpr unsigned last_uniform_register = 23;
inline constexpr unsigned constant_register = 26;  ///< To an ALU that reads it.
inline constexpr unsigned first_address_register = 26;
inline constexpr unsigned condition_register = 31;

/// A swizzle has two bits for each of four lanes.
constexpr unsigned swizzled(unsigned swizzle, unsigned lane) { return (swizzle >> (2 * lane)) & 3; }
inline constexpr unsigned identity_swizzle = 0b11'10'01'00;

enum class Tag { end = 1, barrier = 4, load_store = 5, alu_1 = 8, alu_2, alu_3, alu_4 };

namespace header {
inline constexpr Field tag{0, 4}, next_tag{4, 4};
inline constexpr Field texture_op{8, 4};
inline constexpr unsigned texture_op_barrier = 11;
inline constexpr Field compact_branch{26, 1}, extended_branch{27, 1};
}  // namespace header

/// An ALU bundle is a 32-bit header, 16 bits of registers for each unit that it enables, each
/// unit's instruction, a branch, padding, and perhaps a quadword of constants.
struct AluUnit {
    Field enabled;
    bool is_scalar;
    unsigned stage;  ///< The second stage sees what the first wrote.
};
inline constexpr AluUnit vector_multiply{{17, 1}, false, 0}, scalar_add{{19, 1}, true, 0},
    vector_add{{21, 1}, false, 1}, scalar_multiply{{23, 1}, true, 1}, lookup{{25, 1}, false, 1};
inline constexpr std::array alu_units{vector_multiply, scalar_add, vector_add, scalar_multiply,
                                      lookup};

// clang-format off
enum class AluOp : std::uint8_t {
    fadd = 0x10, fmul = 0x14, fmin = 0x28, fmax = 0x2c, fmov = 0x30,
    fround_even = 0x34, ftrunc, ffloor, fceil, fdot3 = 0x3c, fdot4 = 0x3e,
    iadd = 0x40, ishl_add, isub = 0x46, ishl_sub, iadd_sat, uadd_sat, isub_sat = 0x4e, usub_sat,
    imul = 0x58, imin = 0x60, umin, imax, umax,
    iasr = 0x68, ilsr, ishl = 0x6e,
    iand = 0x70, ior, inand, inor, iand_not, ior_not, ixor, inxor, iclz,
    ipopcount = 0x7a, imov, iabs_diff, uabs_diff,
    feq = 0x80, fne, flt, fle, fall_eq = 0x88, fany_ne = 0x91,
    f2i_even = 0x98, f2i_zero, f2u_even = 0x9c, f2u_zero,
    ieq = 0xa0, ine, ult, ule, ilt, ile, iall_eq = 0xa8, iany_ne = 0xb1,
    i2f_even = 0xb8, i2f_zero, u2f_even = 0xbc, u2f_zero,
    iselect_vector = 0xc0, iselect, fselect_vector = 0xc4, fselect,
    frcp = 0xf0, frsqrt = 0xf2, fsqrt, fexp2, flog2, fsin_pi, fcos_pi,
};
// clang-format on

constexpr bool reads_integers(AluOp op) {
    return (op >= AluOp::iadd && op < AluOp::feq) || (op >= AluOp::ieq && op <= AluOp::iselect);
}
constexpr bool writes_integers(AluOp op) {
    return (op >= AluOp::iadd && op < AluOp::i2f_even) || op == AluOp::iselect_vector ||
           op == AluOp::iselect;
}

enum class Shrink { to_lower, to_upper, none };
enum class IntegerOutput { saturate_signed, saturate_unsigned, keep_low, keep_high };
enum class FloatOutput { plain, positive, signed_unit, unit };
enum class Widening { sign_extend, zero_extend, replicate, shift_left };
/// Which half of the register feeds which half of the lanes. The last four read half-size elements.
enum class Expand { none, repeat_low, repeat_high, swap, low, high, low_swap, high_swap };

namespace alu_registers {
inline constexpr Field a{0, 5}, b{5, 5}, out{10, 5}, b_is_immediate{15, 1};
}
namespace vector_alu {
inline constexpr unsigned bytes = 6;
inline constexpr Field op{0, 8}, log2_lane_bytes{8, 2}, a{10, 13}, b{23, 13}, shrink{36, 2},
    output{38, 2}, mask{40, 8};
/// An immediate's pieces, highest first. They follow the five bits in `alu_registers::b`.
inline constexpr std::array<Field, 2> immediate{{{25, 3}, {28, 8}}};
}  // namespace vector_alu
namespace scalar_alu {
inline constexpr unsigned bytes = 4;
inline constexpr Field op{0, 8}, a{8, 6}, b{14, 6}, output{26, 2}, is_full{28, 1}, halfword{29, 3};
inline constexpr std::array<Field, 4> immediate{{{14, 2}, {16, 1}, {17, 3}, {20, 5}}};
}  // namespace scalar_alu
namespace source {
inline constexpr Field widening{0, 2};                 // Of an integer.
inline constexpr Field absolute{0, 1}, negate{1, 1};   // Of a float.
inline constexpr Field expand{2, 3}, swizzle{5, 8};    // In a vector unit.
inline constexpr Field is_full{2, 1}, halfword{3, 3};  // In a scalar unit.
}  // namespace source

enum class BranchOp { always = 1, conditional = 2 };
namespace branch {
inline constexpr unsigned compact_bytes = 2, extended_bytes = 6;
inline constexpr Field op{0, 3}, target_tag{3, 4};
inline constexpr Field call_mode{7, 2};  // Not in a compact conditional branch.
inline constexpr unsigned plain_jump = 1;
inline constexpr Field always_offset{9, 7};
inline constexpr Field compact_offset{7, 7}, compact_when{14, 2};
/// An extended branch has a truth table over four conditions. With one, it repeats `when`.
inline constexpr Field extended_offset{9, 23}, extended_when{32, 2}, truth_table{32, 16};
inline constexpr unsigned when_false = 1, when_true = 2, repeated = 0x5555;
}  // namespace branch

// clang-format off
enum class LoadStoreOp : std::uint8_t {
    nothing = 0x03, move = 0x10,
    atomic_add = 0x40, atomic_and = 0x44, atomic_or = 0x48, atomic_xor = 0x4c, atomic_imin = 0x50,
    atomic_umin = 0x54, atomic_imax = 0x58, atomic_umax = 0x5c, atomic_exchange = 0x60,
    load_8 = 0x80, load_16 = 0x84, load_32 = 0x88, load_64 = 0x8c, load_128 = 0x90,
    uniform_32 = 0xa8, uniform_64 = 0xac, uniform_128 = 0xb0,
    store_8 = 0xc0, store_16 = 0xc4, store_32 = 0xc8, store_64 = 0xcc, store_128 = 0xd0,
};
// clang-format on

/// What the load/store unit can read. The first two are r26 and r27.
enum class Argument { r26, r27, stack, local_storage, local_id, group_id, global_id, zero };
enum class IndexFormat { u64 = 1, u32, s32 };

/// A load/store bundle is a byte of tags and two instructions.
namespace load_store {
inline constexpr unsigned header_bits = 8, bits = 60;
inline constexpr Field op{0, 8}, log2_bytes{2, 3}, reg{8, 5}, mask{13, 4}, swizzle{17, 8},
    base_word{25, 2}, base{27, 3}, base_is_64{30, 1}, index_format{31, 2}, index_word{33, 2},
    index{35, 3}, index_shift{38, 4}, offset{42, 18};
inline constexpr Field stored{8, 3};
inline constexpr Field atomic_word{17, 2}, atomic_operand{19, 3};
/// The compiler leaves the flag clear for a fixed block. The disassembler reads it the other way.
inline constexpr Field block{25, 8}, block_in_register{42, 1}, block_offset{44, 16};
}  // namespace load_store

}  // namespace spectrad::midgard
