#include "engine/cpu/processor.h"

#include <sched.h>
#include <sys/auxv.h>

#include <algorithm>
#include <thread>

#include "engine/cpu/cpu_engine.h"

namespace spectrad::cpu {
namespace {

#if defined(__x86_64__)

constexpr auto vector_set = InstructionSet::avx2;
const KernelSet* vector_kernels() {
    const bool present = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    return present ? &avx2_kernels : nullptr;
}
constexpr unsigned long flush_bits = 0x8040;  // Flush to zero, and denormals are zero.
unsigned long float_control() { return __builtin_ia32_stmxcsr(); }
void set_float_control(unsigned long bits) { __builtin_ia32_ldmxcsr(bits); }

#elif defined(__aarch64__)

constexpr auto vector_set = InstructionSet::neon;
const KernelSet* vector_kernels() { return &neon_kernels; }
constexpr unsigned long flush_bits = 1UL << 24;
unsigned long float_control() {
    unsigned long bits = 0;
    asm volatile("mrs %0, fpcr" : "=r"(bits));
    return bits;
}
void set_float_control(unsigned long bits) {
    asm volatile("msr fpcr, %0" : : "r"(bits) : "memory");
}

#elif defined(__arm__)

constexpr auto vector_set = InstructionSet::neon;
const KernelSet* vector_kernels() {
    return getauxval(AT_HWCAP) & HWCAP_ARM_NEON ? &neon_kernels : nullptr;
}
constexpr unsigned long flush_bits = 1UL << 24;  // For the scalar unit: NEON always flushes.
unsigned long float_control() {
    unsigned long bits = 0;
    asm volatile("vmrs %0, fpscr" : "=r"(bits));
    return bits;
}
void set_float_control(unsigned long bits) {
    asm volatile("vmsr fpscr, %0" : : "r"(bits) : "memory");
}

#else

constexpr auto vector_set = InstructionSet::best;
const KernelSet* vector_kernels() { return nullptr; }
constexpr unsigned long flush_bits = 0;
unsigned long float_control() { return 0; }
void set_float_control(unsigned long) {}

#endif

}  // namespace

const KernelSet* kernels_for(InstructionSet instruction_set) {
    if (instruction_set == InstructionSet::plain) return &plain_kernels;
    if (instruction_set == InstructionSet::best)
        return vector_kernels() ? vector_kernels() : &plain_kernels;
    return instruction_set == vector_set ? vector_kernels() : nullptr;
}

unsigned usable_cores() {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
    return std::max(std::thread::hardware_concurrency(), 1U);
}

FlushDenormals::FlushDenormals() : saved_{float_control()} {
    set_float_control(saved_ | flush_bits);
}

FlushDenormals::~FlushDenormals() { set_float_control(saved_); }

}  // namespace spectrad::cpu

std::vector<spectrad::InstructionSet> spectrad::available_instruction_sets() {
    if (cpu::vector_kernels()) return {cpu::vector_set, InstructionSet::plain};
    return {InstructionSet::plain};
}
