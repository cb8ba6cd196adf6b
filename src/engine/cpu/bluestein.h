#pragma once

#include <complex>

#include "engine/cpu/periodogram.h"

namespace spectrad::cpu {

/// Any size, as the convolution of the frame times a chirp with the opposite chirp: two transforms
/// of a fast size at least twice as long. The closing chirp changes no power, and is left out.
class Bluestein final : public Periodogram {
public:
    static Shape padded_shape(const KernelSet& set, std::uint32_t size);
    static std::size_t scratch_floats(const Shape& padded);
    /// The peak of memory beyond that which every periodogram needs.
    static std::uint64_t own_bytes(const Shape& padded, std::uint32_t size);

    Bluestein(const Shape& padded, const Job& job, std::vector<Bin> bins = {});

private:
    struct Tap {
        std::uint32_t place;
        std::complex<float> weight;
    };
    struct Scratch {
        float *work, *spectrum;
        std::complex<float>* signal;
    };

    void add_frame(const Frame& frame, Workspace& workspace) const noexcept override;
    Scratch divide(AlignedBuffer<float>& scratch) const;
    void transform(const Scratch& scratch, const Kernel& last, float* out) const;
    std::complex<float> bin_at(const Scratch& scratch, std::uint32_t place) const;
    void make_filter(std::span<const Bin> bins);

    Shape shape_;
    Transform transform_;
    std::vector<std::complex<float>> chirp_;  ///< Windowed.
    std::vector<Tap> filter_;
};

}  // namespace spectrad::cpu
