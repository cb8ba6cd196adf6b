// Usage: down_conversion spectrad|volk|volk-neon|liquid FILE.cu8 SHIFT_HZ RATE_HZ SPAN_HZ
//
// Shifts a recording of 2.4 MS/s and brings it to about that rate, with a stop band of 100 dB.
// Prints the level of the last output, so that the ways can be seen to agree.

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <functional>
#include <map>
#include <numbers>
#include <string>
#include <vector>

// After <complex>, so that it uses std::complex.
#include <liquid/liquid.h>
#include <volk/volk.h>

#include "dsp/down_converter.h"
#include "volk_neon.h"

namespace {

using spectrad::dsp::Complex;
/// Takes one read, and gives the newest output so far.
using Way = std::function<Complex(std::vector<std::uint8_t>&)>;

constexpr double input_rate_hz = 2.4e6;
constexpr unsigned read_samples = 16'384;
constexpr float stop_band_db = 100;

struct Task {
    double shift_hz, rate_hz, span_hz;

    float radians() const {
        return static_cast<float>(2 * std::numbers::pi * shift_hz / input_rate_hz);
    }
};

Way by_spectrad(const Task& task) {
    spectrad::dsp::DownConverter converter{
        {spectrad::SampleFormat::cu8, input_rate_hz, task.rate_hz, task.span_hz}};
    converter.start(0, task.shift_hz);
    std::vector<Complex> output(converter.most_output(read_samples));
    return [=](std::vector<std::uint8_t>& read) mutable {
        const auto count = converter.convert(std::as_bytes(std::span{read}), output);
        return count > 0 ? output[count - 1] : Complex{};
    };
}

Way by_liquid(const Task& task) {
    nco_crcf oscillator = nco_crcf_create(LIQUID_NCO);
    nco_crcf_set_frequency(oscillator, task.radians());
    msresamp_crcf resampler =
        msresamp_crcf_create(static_cast<float>(task.rate_hz / input_rate_hz), stop_band_db);
    std::vector<Complex> input(read_samples, 1), output(read_samples);
    // Its gain is not 1 at every ratio.
    for (unsigned n = 0, count = 0; n < 4; ++n)
        msresamp_crcf_execute(resampler, input.data(), read_samples, output.data(), &count);
    const float gain = std::abs(output[0]);
    return [=](std::vector<std::uint8_t>& read) mutable {
        std::ranges::transform(read, reinterpret_cast<float*>(input.data()),
                               [](float value) { return (value - 127.5F) / 128; });
        nco_crcf_mix_block_down(oscillator, input.data(), input.data(), read_samples);
        unsigned count = 0;
        msresamp_crcf_execute(resampler, input.data(), read_samples, output.data(), &count);
        return count > 0 ? output[count - 1] / gain : Complex{};
    };
}

/// For a decimation by `stride` that keeps `span`, in cycles a sample, clean.
std::vector<float> kaiser_taps(unsigned stride, double span) {
    const auto band = 1.0F / static_cast<float>(stride);
    std::vector<float> taps(estimate_req_filter_len(band - static_cast<float>(span), stop_band_db));
    liquid_firdes_kaiser(taps.size(), band / 2, stop_band_db, 0, taps.data());
    for (float& tap : taps) tap *= band;
    return taps;
}

/// As GNU Radio does it: a FIR with shifted taps, a rotator at its lower rate, and a second FIR.
Way by_volk(const Task& task, const VolkKernels& volk) {
    constexpr unsigned stride = 64;
    const auto second_stride = static_cast<unsigned>(input_rate_hz / stride / task.rate_hz);
    const auto second_taps = kaiser_taps(second_stride, task.span_hz * stride / input_rate_hz);
    std::vector<Complex> taps;
    for (const float tap : kaiser_taps(stride, task.span_hz / input_rate_hz))
        taps.push_back(tap * std::polar(1.0F, -task.radians() * static_cast<float>(taps.size())));
    std::vector<Complex> input(taps.size() + read_samples), middle;
    Complex phase = 1, newest;
    return [=](std::vector<std::uint8_t>& read) mutable {
        for (auto& value : read) value ^= 0x80;
        std::copy(input.begin() + read_samples, input.end(), input.begin());
        volk.convert(reinterpret_cast<float*>(&input[taps.size()]),
                     reinterpret_cast<const std::int8_t*>(read.data()), 128, 2 * read_samples);
        middle.resize(middle.size() + read_samples / stride);
        Complex* const fresh = &middle[middle.size() - read_samples / stride];
        for (std::size_t n = 0; n < read_samples / stride; ++n)
            volk.complex_dot(fresh + n, &input[n * stride], taps.data(), taps.size());
        volk_32fc_s32fc_x2_rotator_32fc(fresh, fresh, std::polar(1.0F, -task.radians() * stride),
                                        &phase, read_samples / stride);
        auto at = middle.begin();
        for (; middle.end() - at >= std::ssize(second_taps); at += second_stride)
            volk.real_dot(&newest, &*at, second_taps.data(), second_taps.size());
        middle.erase(middle.begin(), at);
        return newest;
    };
}

}  // namespace

int main(int count, char** arguments) {
    const VolkKernels packaged{volk_8i_s32f_convert_32f_u, volk_32fc_x2_dot_prod_32fc_u,
                               volk_32fc_32f_dot_prod_32fc_u};
    const std::map<std::string, std::function<Way(const Task&)>> ways{
        {"spectrad", by_spectrad},
        {"liquid", by_liquid},
        {"volk", [&](const Task& task) { return by_volk(task, packaged); }},
        {"volk-neon", [](const Task& task) { return by_volk(task, volk_neon_kernels); }}};
    if (count != 6 || !ways.contains(arguments[1])) return 2;

    const Way way = ways.at(arguments[1])(
        {std::stod(arguments[3]), std::stod(arguments[4]), std::stod(arguments[5])});
    std::ifstream file{arguments[2], std::ios::binary};
    std::vector<std::uint8_t> read(std::size_t{2} * read_samples);
    Complex newest;
    while (file.read(reinterpret_cast<char*>(read.data()), std::ssize(read))) newest = way(read);
    std::printf("%f\n", std::abs(newest));
}
