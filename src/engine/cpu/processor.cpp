#include "engine/cpu/processor.h"

#include <sched.h>
#include <sys/auxv.h>

#include <algorithm>
#include <thread>

#include "engine/cpu/cpu_engine.h"

namespace spectrad::cpu {
namespace {

/// In the order of preference.
using Offers = std::vector<std::pair<InstructionSet, const KernelSet*>>;

#if defined(__x86_64__)

Offers vector_offers() {
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return {};
    Offers offers{{InstructionSet::avx2, &avx2_kernels}};
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq"))
        offers.emplace(offers.begin(), InstructionSet::avx512, &avx512_kernels);
    return offers;
}
constexpr unsigned long flush_bits = 0x8040;  // Flush to zero, and denormals are zero.
unsigned long float_control() { return __builtin_ia32_stmxcsr(); }
void set_float_control(unsigned long bits) { __builtin_ia32_ldmxcsr(bits); }

#elif defined(__aarch64__)

Offers vector_offers() { return {{InstructionSet::neon, &neon_kernels}}; }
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

Offers vector_offers() {
    if ((getauxval(AT_HWCAP) & HWCAP_ARM_NEON) == 0) return {};
    return {{InstructionSet::neon, &neon_kernels}};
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

Offers vector_offers() { return {}; }
constexpr unsigned long flush_bits = 0;
unsigned long float_control() { return 0; }
void set_float_control(unsigned long) {}

#endif

Offers all_offers() {
    auto offers = vector_offers();
    offers.emplace_back(InstructionSet::plain, &plain_kernels);
    return offers;
}

}  // namespace

const KernelSet* kernels_for(InstructionSet instruction_set) {
    for (const auto& [offered, kernels] : all_offers())
        if (instruction_set == offered || instruction_set == InstructionSet::best) return kernels;
    return nullptr;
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
    std::vector<InstructionSet> sets;
    for (const auto& offer : cpu::all_offers()) sets.push_back(offer.first);
    return sets;
}
