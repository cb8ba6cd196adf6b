#pragma once

#include <complex>
#include <cstdint>

struct VolkKernels {
    using Complex = std::complex<float>;

    void (*convert)(float* to, const std::int8_t* from, float full_scale, unsigned count);
    void (*complex_dot)(Complex* sum, const Complex* samples, const Complex* taps, unsigned count);
    void (*real_dot)(Complex* sum, const Complex* samples, const float* taps, unsigned count);
};

/// Debian builds VOLK for armhf without NEON. These are the NEON kernels from its headers.
extern const VolkKernels volk_neon_kernels;
