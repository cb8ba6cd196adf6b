#include "panfrost/midgard/load_store.h"

#include <algorithm>

#include "panfrost/midgard/descriptors.h"
#include "panfrost/midgard/encoding.h"

namespace spectrad::midgard {
namespace {

using namespace load_store;

const Register& argument(const Thread& thread, unsigned which) {
    return static_cast<Argument>(which) <= Argument::r27
               ? thread.registers[first_address_register + which]
               : thread.fixed_arguments[which];
}

unsigned bytes_moved(std::uint64_t word) { return 1 << log2_bytes.of(word); }

std::uint64_t address_in(std::uint64_t word, const Thread& thread) {
    const Register& bases = argument(thread, base.of(word));
    const Register& indices = argument(thread, load_store::index.of(word));
    const std::uint64_t start = base_is_64.of(word)
                                    ? lane_of<std::uint64_t>(bases, base_word.of(word) / 2)
                                    : bases[base_word.of(word)];
    std::uint64_t steps = indices[index_word.of(word)];
    if (index_format.as<IndexFormat>(word) == IndexFormat::u64)
        steps = lane_of<std::uint64_t>(indices, index_word.of(word) / 2);
    else if (index_format.as<IndexFormat>(word) == IndexFormat::s32)
        steps = static_cast<std::int32_t>(steps);
    return start + (steps << index_shift.of(word)) + offset.signed_of(word);
}

void write_register(std::uint64_t word, unsigned order, const Register& value, Thread& thread) {
    Register& out = thread.registers[reg.of(word)];
    for (unsigned lane = 0; lane < out.size(); ++lane)
        if ((mask.of(word) >> lane) & 1) out[lane] = value[swizzled(order, lane)];
}

/// Each bit of the mask stands for a quarter of the bytes, or for one if there are under four.
template <unsigned count>
void store(std::uint64_t word, const Thread& thread, std::byte* to) {
    const Register& from = argument(thread, stored.of(word));
    Register value;
    for (unsigned lane = 0; lane < value.size(); ++lane)
        value[lane] = from[swizzled(swizzle.of(word), lane)];
    constexpr std::size_t part = std::max(count / 4, 1u);
    for (unsigned k = 0; k < count / part; ++k)
        if ((mask.of(word) >> k) & 1)
            std::memcpy(to + k * part, reinterpret_cast<const std::byte*>(&value) + k * part, part);
}

template <unsigned count>
void load(std::uint64_t word, Thread& thread, const std::byte* from) {
    Register value{};
    std::memcpy(&value, from, count);
    write_register(word, swizzle.of(word), value, thread);
}

std::uint32_t combined(LoadStoreOp operation, std::uint32_t old, std::uint32_t operand) {
    using enum LoadStoreOp;
    switch (operation) {
        case atomic_add: return old + operand;
        case atomic_and: return old & operand;
        case atomic_or: return old | operand;
        case atomic_xor: return old ^ operand;
        case atomic_imin: return std::min<std::int32_t>(old, operand);
        case atomic_umin: return std::min(old, operand);
        case atomic_imax: return std::max<std::int32_t>(old, operand);
        case atomic_umax: return std::max(old, operand);
        default: return operand;
    }
}

void update(std::uint64_t word, Thread& thread, std::byte* place) {
    std::uint32_t old;
    std::memcpy(&old, place, sizeof old);
    const auto operand = argument(thread, atomic_operand.of(word))[atomic_word.of(word)];
    const auto updated = combined(op.as<LoadStoreOp>(word), old, operand);
    std::memcpy(place, &updated, sizeof updated);
    write_register(word, identity_swizzle, {old, old, old, old}, thread);
}

}  // namespace

std::byte* LoadStoreUnit::locate(LoadStoreInstruction& instruction, const Thread& thread,
                                 unsigned count) {
    const auto address = address_in(instruction.word, thread);
    if (instruction.last_used.holds(address, count)) return instruction.last_used.at(address);
    if (const Buffer own{own_memory_address, thread.own_memory}; own.holds(address, count)) {
        ++spill_accesses_;
        return own.at(address);
    }
    if (group_memory_.holds(address, count))
        instruction.last_used = group_memory_;
    else if (address < group_memory_address / 2)
        instruction.last_used = memory_.buffer_with(address, count);
    else
        fail(
            "{} bytes at {:#x} are outside local memory ({} bytes at {:#x}) and the thread's own "
            "({} bytes at {:#x})",
            count, address, group_memory_.bytes.size(), group_memory_address,
            thread.own_memory.size(), own_memory_address);
    return instruction.last_used.at(address);
}

Register LoadStoreUnit::load_uniform(std::uint64_t word, const Thread& thread) const {
    if (block_in_register.of(word)) fail("a uniform block is chosen by a register");
    const std::uint64_t number = block.of(word);
    if (number >= uniform_block_count_) fail("there is no uniform block {}", number);
    const auto descriptor = memory_.read(uniform_blocks_ + number * uniform_block::bytes);
    const std::uint64_t steps = argument(thread, load_store::index.of(word))[index_word.of(word)];
    const std::uint64_t at = (steps << index_shift.of(word)) + block_offset.signed_of(word);
    if (at / quadword > uniform_block::last_quadword.of(descriptor))
        fail("byte {} is outside uniform block {}", at, number);
    return memory_.read<Register>((descriptor >> uniform_block::address_start) * quadword + at,
                                  bytes_moved(word));
}

void LoadStoreUnit::execute(LoadStoreInstruction& instruction, Thread& thread) {
    const auto word = instruction.word;
    const auto place = [&](unsigned count) { return locate(instruction, thread, count); };
    using enum LoadStoreOp;
    switch (op.as<LoadStoreOp>(word)) {
        case nothing: return;
        case move:
            return write_register(word, swizzle.of(word), Register{argument(thread, base.of(word))},
                                  thread);
        case load_8: return load<1>(word, thread, place(1));
        case load_16: return load<2>(word, thread, place(2));
        case load_32: return load<4>(word, thread, place(4));
        case load_64: return load<8>(word, thread, place(8));
        case load_128: return load<16>(word, thread, place(16));
        case store_8: return store<1>(word, thread, place(1));
        case store_16: return store<2>(word, thread, place(2));
        case store_32: return store<4>(word, thread, place(4));
        case store_64: return store<8>(word, thread, place(8));
        case store_128: return store<16>(word, thread, place(16));
        case uniform_32:
        case uniform_64:
        case uniform_128:
            return write_register(word, swizzle.of(word), load_uniform(word, thread), thread);
        case atomic_add:
        case atomic_and:
        case atomic_or:
        case atomic_xor:
        case atomic_imin:
        case atomic_umin:
        case atomic_imax:
        case atomic_umax:
        case atomic_exchange: return update(word, thread, place(4));
    }
    fail("unknown load/store operation {:#04x}", op.of(word));
}

}  // namespace spectrad::midgard
