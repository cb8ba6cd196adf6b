#include "engine/cpu/bluestein.h"

#include "engine/cpu/roots.h"

namespace spectrad::cpu {
namespace {

/// Without std::complex's care for infinities, which costs a branch and is not wanted.
std::complex<float> times(std::complex<float> a, std::complex<float> b) {
    return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

}  // namespace

Shape Bluestein::padded_shape(const KernelSet& set, std::uint32_t size) {
    std::uint32_t shortest = UINT32_MAX;
    for (const std::uint32_t odd : {1, 3, 5, 9, 15, 25}) {
        auto length = 16 * odd;
        while (length < 2 * size - 1) length *= 2;
        shortest = std::min(shortest, length);
    }
    return choose_shape(set, shortest, SampleFormat::cf32, Role::last_spectrum);
}

std::size_t Bluestein::scratch_floats(const Shape& padded) {
    return padded.work_floats() + 2 * padded.plane_floats() + std::size_t{2} * padded.size;
}

std::uint64_t Bluestein::own_bytes(const Shape& padded, std::uint32_t size) {
    return std::uint64_t{size} * sizeof(std::complex<float>) +
           std::uint64_t{padded.size} * (sizeof(Tap) + sizeof(Bin));
}

Bluestein::Bluestein(const Shape& padded, const Job& job, std::vector<Bin> bins)
    : Periodogram{padded, job, scratch_floats(padded)},
      shape_{padded},
      transform_{padded, {}, bins},
      chirp_(job.size) {
    const Roots roots{2 * job.size};
    for (std::uint32_t n = 0, square = 0; n < job.size; ++n) {
        chirp_[n] = roots(square);
        square = (square + 2 * n + 1) % (2 * job.size);
    }
    make_filter(bins);

    const auto weights = window_weights(job.window, job.size);
    std::vector<Bin> wanted(job.size);
    for (std::uint32_t n = 0; n < job.size; ++n) {
        chirp_[n] *= static_cast<float>(weights[n] / full_scale(job.format));
        // The second transform goes forward too, which reverses its result.
        wanted[n] = bins[n == 0 ? 0 : padded.size - n];
    }
    set_bins(wanted);
}

void Bluestein::make_filter(std::span<const Bin> bins) {
    AlignedBuffer<float> memory(scratch_floats(shape_));
    const auto scratch = divide(memory);
    // An impulse shows the factor that each bin lacks: in the filter, and again in each frame.
    scratch.signal[0] = 1;
    transform(scratch, *shape_.last, scratch.spectrum);
    filter_.reserve(shape_.size);
    for (const Bin& bin : bins) {
        const auto place = among_planes(bin.place, 2, shape_.lanes());
        filter_.push_back({place, bin_at(scratch, place)});
    }
    for (std::size_t n = 0; n < chirp_.size(); ++n)
        scratch.signal[n] = scratch.signal[n == 0 ? 0 : shape_.size - n] = std::conj(chirp_[n]);
    transform(scratch, *shape_.last, scratch.spectrum);
    for (Tap& tap : filter_) {
        const std::complex<double> unit{tap.weight}, response{bin_at(scratch, tap.place)};
        tap.weight = response / (unit * unit * static_cast<double>(shape_.size));
    }
}

Bluestein::Scratch Bluestein::divide(AlignedBuffer<float>& scratch) const {
    float* spectrum = scratch.data() + shape_.work_floats();
    return {scratch.data(), spectrum,
            reinterpret_cast<std::complex<float>*>(spectrum + 2 * shape_.plane_floats())};
}

void Bluestein::transform(const Scratch& scratch, const Kernel& last, float* out) const {
    transform_.start(reinterpret_cast<const float*>(scratch.signal), scratch.work);
    transform_.finish(scratch.work, last, out);
}

std::complex<float> Bluestein::bin_at(const Scratch& scratch, std::uint32_t place) const {
    return {scratch.spectrum[place], scratch.spectrum[place + 2 * shape_.lanes()]};
}

void Bluestein::add_frame(const Frame& frame, Workspace& workspace) const noexcept {
    const auto scratch = divide(workspace.scratch);
    stage_as_floats(frame, job().format, job().size, 1, reinterpret_cast<float*>(scratch.signal));
    std::transform(chirp_.begin(), chirp_.end(), scratch.signal, scratch.signal, times);
    std::fill(scratch.signal + chirp_.size(), scratch.signal + shape_.size, 0.0F);
    transform(scratch, *shape_.last, scratch.spectrum);
    auto* product = scratch.signal;
    for (const Tap& tap : filter_) *product++ = times(bin_at(scratch, tap.place), tap.weight);
    transform(scratch, last_kernel(), workspace.totals.data());
}

}  // namespace spectrad::cpu
