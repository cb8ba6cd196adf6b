#pragma once

#include <span>

#include "core/aligned_buffer.h"
#include "engine/cpu/shape.h"
#include "engine/job.h"

namespace spectrad::cpu {

/// Where the last pass leaves a bin, and the square of the factor that it lacks there.
struct Bin {
    std::uint32_t place;
    float squared_gain;
};

/// The vectors that the last pass writes for each bin.
constexpr std::uint32_t planes_of(Role ending) {
    return ending == Role::last_sum ? 1 : ending == Role::last_sum_max_min ? 3 : 2;
}

/// Turns a place in an output of one plane into the place in the first of several. Each further
/// plane is two vectors on.
constexpr std::uint32_t among_planes(std::uint32_t place, std::uint32_t planes,
                                     std::uint32_t lanes) {
    const auto within = place & (2 * lanes - 1);
    return (place - within) * planes + within;
}

/// The bytes after a frame that the spare lanes of its last row may read.
inline constexpr std::size_t frame_overrun_bytes = 128;

/// The tables and the kernel calls that window and transform one frame of a fast size.
/// Any number of threads may run it at once.
class Transform {
public:
    /// `weights` multiply the samples at full scale 1; none means a window of ones. Fills `bins`
    /// in the FFT's natural order, with places in an output of one plane.
    Transform(const Shape& shape, std::span<const double> weights, std::vector<Bin>& bins);
    Transform(const Transform&) = delete;
    Transform& operator=(const Transform&) = delete;

    /// A frame goes through one of these two first passes. `work` has the shape's work_floats().
    void start(const std::byte* frame, Offset offset, float* work) const noexcept;
    /// For I and Q as floats, with unit() to a step of the shape's own format.
    void start(const float* frame, float* work) const noexcept;
    float unit() const noexcept { return unit_; }

    /// `last` is the shape's own last kernel, or one of the same radix. `out` has the shape's
    /// plane_floats() for each plane.
    void finish(float* work, const Kernel& last, float* out) const noexcept;

    /// The most memory that a transform of this shape holds, without its bins.
    static std::uint64_t bytes(const Shape& shape);

private:
    class Builder;

    struct Step {
        KernelFunction* kernel;  ///< Null for the last pass.
        Pass pass;
        std::uint32_t in, out;  ///< In floats.
    };

    AlignedBuffer<float> window_, twiddles_;
    const Kernel &first_, &first_on_floats_;
    Pass first_pass_{}, pass_on_floats_{};
    std::uint32_t lanes_;
    float unit_;
    std::vector<Step> steps_;
};

}  // namespace spectrad::cpu
