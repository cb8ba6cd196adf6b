#include "sources/simulated_band.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <type_traits>
#include <utility>

#include "sources/stored_sample.h"

namespace spectrad {
namespace {

constexpr double whole_turn = 4294967296.0;
/// Where each role is, in cycles per sample. The carriers make whole turns in a block. The last two
/// roles wander round their places.
constexpr std::array band_places{0.125, 0.171875, -0.4375, -0.2, 0.02, 0.35};
constexpr std::array band_levels_dbfs{-20.0, -50.0, -35.0, -18.0, -40.0, -30.46};
/// What is left, after each sample, of the broadcast's distance from its next deviation.
constexpr double glide_decay = 0.97;
constexpr std::uint64_t blocks_per_change = 8;

float amplitude_of(double dbfs) { return static_cast<float>(std::pow(10.0, dbfs / 20)); }

/// Cycles per sample as the step of a 32-bit phase.
std::uint32_t phase_step(double cycles) {
    return static_cast<std::uint32_t>(static_cast<std::int32_t>(cycles * whole_turn));
}

/// I and Q, with an error under -95 dB. The polynomials are the sine and the cosine of half the
/// angle, times the root of 2.
inline std::pair<float, float> phasor_at(std::uint32_t phase) {
    const float x = static_cast<float>(static_cast<std::int32_t>(phase)) * 0x1p-31F, square = x * x;
    const float sine =
        x * (2.221434F + square * (-0.9134302F + square * (0.1123366F + square * -0.00612762F)));
    const float cosine =
        1.414204F + square * (-1.744409F + square * (0.3571992F + square * -0.02700334F));
    return {1 - sine * sine, sine * cosine};
}

/// The sum of four random numbers is near enough to Gaussian. I and Q together make -50 dBFS.
inline float next_noise(std::uint32_t& state) {
    state ^= state << 13;  // Marsaglia's xorshift, of period 2^32 - 1.
    state ^= state >> 17;
    state ^= state << 5;
    const auto sum = static_cast<std::int32_t>((state & 0x3f3f3f3f) * 0x01010101 >> 24);
    return static_cast<float>(sum - 126) * 6.052e-5F;
}

}  // namespace

SimulatedBand::SimulatedBand(std::uint32_t seed, double rate_hz, SampleFormat format)
    : random_{seed}, seed_{seed}, rate_hz_{rate_hz}, format_{format} {
    for (std::uint32_t n = 0; n < block; ++n) {
        noise_i_[n] = static_cast<std::uint32_t>(random_()) | 1;
        noise_q_[n] = static_cast<std::uint32_t>(random_()) | 1;
        glide_[n] = static_cast<float>(glide_decay * (1 - std::pow(glide_decay, n + 1)) /
                                       (1 - glide_decay));
    }
    tune(0);
}

/// Each role is heard in just one of the band's copies, and its phase step wraps round to that
/// copy's by itself.
void SimulatedBand::tune(double distance) {
    tuning_step_ =
        static_cast<std::uint32_t>(std::llround((distance - std::floor(distance)) * whole_turn));
    for (std::size_t role = 0; role < roles; ++role)
        amplitudes_[role] = amplitude_of(band_levels_dbfs[role]) *
                            reception(std::llround(distance - band_places[role]), role);
    carriers_.wave = {};
    for (const Role role : {strong_carrier, weak_carrier, edge_carrier})
        add_to(carriers_.wave, phase_step(band_places[role]), amplitudes_[role]);
    for (Tone* tone : {&drifter_, &burst_}) set_step(*tone, tone->step);
    bytes_left_ = 0;
}

void SimulatedBand::read(std::span<std::byte> into) noexcept {
    const std::size_t whole = block * bytes_per_sample(format_);
    while (!into.empty()) {
        if (bytes_left_ == 0 && into.size() >= whole) {
            make_block(into.data());
            into = into.subspan(whole);
            continue;
        }
        if (bytes_left_ == 0) {
            make_block(last_block_.data());
            bytes_left_ = whole;
        }
        const auto count = std::min(bytes_left_, into.size());
        std::memcpy(into.data(), &last_block_[whole - bytes_left_], count);
        bytes_left_ -= count;
        into = into.subspan(count);
    }
}

float SimulatedBand::reception(std::int64_t copy, std::size_t role) const {
    if (copy == 0) return 1;
    std::seed_seq seeds{seed_, static_cast<std::uint32_t>(copy), static_cast<std::uint32_t>(role)};
    std::array<std::uint32_t, 2> draws{};
    seeds.generate(draws.begin(), draws.end());
    const bool present = role == strong_carrier || draws[0] % 5 < 2;
    return present ? amplitude_of(-3.0 - draws[1] % 22) : 0;
}

double SimulatedBand::uniform() noexcept { return static_cast<double>(random_()) / whole_turn; }

void SimulatedBand::add_to(Wave& wave, std::uint32_t step, float amplitude) const noexcept {
    step -= tuning_step_;
    for (std::uint32_t n = 0; n < block; ++n) {
        const auto [i, q] = phasor_at(n * step);
        wave.i[n] += amplitude * i;
        wave.q[n] += amplitude * q;
    }
}

void SimulatedBand::set_step(Tone& tone, std::uint32_t step) const noexcept {
    tone.step = step;
    tone.wave = {};
    add_to(tone.wave, step, 1);
}

void SimulatedBand::change() noexcept {
    const double now_s = static_cast<double>(blocks_ * block) / rate_hz_;
    loudness_ =
        static_cast<float>(0.045 * (0.75 + 0.25 * std::sin(2.1 * now_s) * std::sin(0.37 * now_s)));
    set_step(drifter_, phase_step(band_places[drifter] + 0.05 * std::sin(now_s / 3)));
    if (now_s >= burst_edge_s_) {
        bursting_ = !bursting_;
        burst_edge_s_ = now_s + (bursting_ ? 0.05 + 0.4 * uniform() : 0.1 + 0.6 * uniform());
        if (bursting_) burst_center_ = 0.27 + 0.04 * static_cast<double>(random_() % 5);
    }
    // Two-tone keying.
    const auto keyed = phase_step(burst_center_ + (random_() % 2 ? 0.002 : -0.002));
    if (keyed != burst_.step) set_step(burst_, keyed);
}

void SimulatedBand::make_block(std::byte* into) noexcept {
    if (blocks_ % blocks_per_change == 0) change();
    ++blocks_;
    // Edges soft enough not to splash over the band.
    burst_envelope_ += ((bursting_ ? 1 : 1e-8F) - burst_envelope_) * 0.1F;
    make_broadcast();
    add_noise();
    add_tones();
    with_stored_type(format_, [&]<class Stored>(Stored) { store<Stored>(into); });
}

/// It carries smoothed noise, which stands in for music.
void SimulatedBand::make_broadcast() noexcept {
    static const auto left_after_block = static_cast<float>(std::pow(glide_decay, block));
    const auto draws = static_cast<std::uint32_t>(random_());
    const float target =
        loudness_ * (static_cast<float>((draws & 0xffff) + (draws >> 16)) / 65536 - 1);
    const std::uint32_t step = phase_step(band_places[broadcast] + target) - tuning_step_;
    // The glide adds up to three turns, so its phase is taken with eight bits to spare.
    const float distance = (programme_ - target) * 0x1p24F, amplitude = amplitudes_[broadcast];
    const auto phase_at = [&, start = broadcast_phase_ + step](std::uint32_t n) {
        const auto glide = static_cast<std::int32_t>(glide_[n] * distance);
        return start + n * step + (static_cast<std::uint32_t>(glide) << 8);
    };
    for (std::uint32_t n = 0; n < block; ++n) {
        const auto [i, q] = phasor_at(phase_at(n));
        sum_.i[n] = amplitude * i;
        sum_.q[n] = amplitude * q;
    }
    broadcast_phase_ = phase_at(block - 1);
    programme_ = target + (programme_ - target) * left_after_block;
}

void SimulatedBand::add_noise() noexcept {
    for (std::uint32_t n = 0; n < block; ++n) {
        sum_.i[n] += next_noise(noise_i_[n]);
        sum_.q[n] += next_noise(noise_q_[n]);
    }
}

void SimulatedBand::add_tones() noexcept {
    const auto start = [this](Tone& tone, float amplitude) {
        const auto [i, q] = phasor_at(tone.phase);
        tone.phase += (tone.step - tuning_step_) * block;
        return std::pair{amplitude * i, amplitude * q};
    };
    const auto carriers = start(carriers_, 1), drifting = start(drifter_, amplitudes_[drifter]),
               keyed = start(burst_, amplitudes_[burst] * burst_envelope_);
    for (std::uint32_t n = 0; n < block; ++n) {
        float i = sum_.i[n], q = sum_.q[n];
        const auto add = [&](const Wave& wave, std::pair<float, float> by) {
            i = i + by.first * wave.i[n] - by.second * wave.q[n];
            q = q + by.first * wave.q[n] + by.second * wave.i[n];
        };
        add(carriers_.wave, carriers);
        add(drifter_.wave, drifting);
        add(burst_.wave, keyed);
        sum_.i[n] = i;
        sum_.q[n] = q;
    }
}

/// The band peaks near a third of full scale, so nothing clips.
template <class Stored>
void SimulatedBand::store(std::byte* __restrict into) const noexcept {
    const auto stored = [scale = static_cast<float>(full_scale(format_)),
                         zero = static_cast<float>(zero_level(format_))](float value) {
        if constexpr (std::is_integral_v<Stored>) {
            // A conversion rounds towards zero, so it is given positive numbers.
            constexpr std::int32_t bias = 1 << 16;
            return static_cast<Stored>(
                static_cast<std::int32_t>(value * scale + (zero + bias + 0.5F)) - bias);
        } else {
            return value;
        }
    };
    for (std::uint32_t n = 0; n < block; ++n) {
        const Stored i = stored(sum_.i[n]), q = stored(sum_.q[n]);
        std::memcpy(into + sizeof i * 2 * n, &i, sizeof i);
        std::memcpy(into + sizeof q * (2 * n + 1), &q, sizeof q);
    }
}

}  // namespace spectrad
