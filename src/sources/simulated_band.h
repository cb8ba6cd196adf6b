#pragma once

#include <array>
#include <cstdint>
#include <random>
#include <span>

#include "core/sample_format.h"

namespace spectrad {

/// The simulated source's signals, placed by their share of the sample rate so that the band looks
/// alike at any rate. They are made a block at a time, so the lengths of the reads change nothing.
class SimulatedBand {
public:
    SimulatedBand(std::uint32_t seed, double rate_hz, SampleFormat format);

    /// Listens that many sample rates above the band's home, from the next sample.
    void tune(double distance);
    /// Fills it with the next samples.
    void read(std::span<std::byte> into) noexcept;

private:
    static constexpr std::uint32_t block = 64;
    template <class Number>
    using Block = std::array<Number, block>;
    struct Wave {
        Block<float> i{}, q{};
    };

    enum Role { strong_carrier, weak_carrier, edge_carrier, broadcast, drifter, burst, roles };
    /// Something that repeats in each block, but for its phase. A whole turn of that is 2^32.
    struct Tone {
        Wave wave;
        std::uint32_t step = 0, phase = 0;
    };

    float reception(std::int64_t copy, std::size_t role) const;
    double uniform() noexcept;
    void add_to(Wave& wave, std::uint32_t step, float amplitude) const noexcept;
    void set_step(Tone& tone, std::uint32_t step) const noexcept;
    void change() noexcept;

    void make_block(std::byte* into) noexcept;
    void make_broadcast() noexcept;
    void add_noise() noexcept;
    void add_tones() noexcept;
    template <class Stored>
    void store(std::byte* into) const noexcept;

    std::mt19937 random_;
    std::uint32_t seed_, tuning_step_ = 0;
    double rate_hz_;
    SampleFormat format_;
    std::uint64_t blocks_ = 0;
    std::array<float, roles> amplitudes_{};  ///< As heard at this tuning.
    Tone carriers_, drifter_, burst_;

    bool bursting_ = false;
    double burst_edge_s_ = 0, burst_center_ = 0;
    float burst_envelope_ = 0;

    std::uint32_t broadcast_phase_ = 0;
    float loudness_ = 0, programme_ = 0;  ///< In cycles per sample.
    /// The phase that a deviation of 1 adds up to by each sample, as it dies away.
    Block<float> glide_{};

    /// A generator for I and one for Q at each sample of a block, so that they can run in vectors.
    Block<std::uint32_t> noise_i_{}, noise_q_{};
    Wave sum_;
    std::array<std::byte, block * bytes_per_sample(SampleFormat::cf32)> last_block_{};
    std::size_t bytes_left_ = 0;  ///< At the end of the last block.
};

}  // namespace spectrad
