// Stands in for librtlsdr, through LD_PRELOAD: one stick with an R820T, which hears one tone at
// half of full scale over a little noise.
//
//   FAKE_RTLSDR_TONE       The tone's frequency in Hz.
//   FAKE_RTLSDR_CALLS      A file to which every setting is appended.
//   FAKE_RTLSDR_ANY_RATE   If set, rates are taken that a real stick refuses.

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <complex>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <numbers>
#include <random>
#include <thread>
#include <vector>

namespace {

constexpr int buffer_samples = 131072;
constexpr int r820t = 5;
constexpr std::array gains{0,   9,   14,  27,  37,  77,  87,  125, 144, 157,
                           166, 197, 207, 229, 254, 280, 297, 328, 338, 364,
                           372, 386, 402, 421, 434, 439, 445, 480, 496};

struct Tuning {
    std::uint32_t rate_hz = 0, center_hz = 0;
    bool operator==(const Tuning&) const = default;
};

struct Stick {
    std::atomic<std::uint32_t> rate_hz = 2048000, center_hz = 0;
    std::atomic<bool> streaming = false;
} stick;

int note(const char* what, long long value) {
    if (const char* const path = std::getenv("FAKE_RTLSDR_CALLS"))
        std::ofstream{path, std::ios::app} << what << '=' << value << '\n';
    return 0;
}

/// A whole number of the tone's cycles, so that the buffer can be sent again and again.
std::vector<unsigned char> signal_at(Tuning tuning) {
    const char* const tone = std::getenv("FAKE_RTLSDR_TONE");
    const double share = ((tone ? std::atof(tone) : 0) - tuning.center_hz) / tuning.rate_hz;
    const double step = 2 * std::numbers::pi * std::round(share * buffer_samples) / buffer_samples;
    std::minstd_rand random{1};
    std::uniform_real_distribution<double> noise{-2, 2};
    std::vector<unsigned char> bytes;
    for (int index = 0; index < buffer_samples; ++index) {
        const auto sample = std::polar(std::abs(share) < 0.5 ? 64.0 : 0.0, step * index);
        for (const double part : {sample.real(), sample.imag()})
            bytes.push_back(std::lround(127.5 + part + noise(random)));
    }
    return bytes;
}

}  // namespace

extern "C" {

std::uint32_t rtlsdr_get_device_count() { return 1; }
const char* rtlsdr_get_device_name(std::uint32_t) { return "Fake RTL2832U"; }

int rtlsdr_get_device_usb_strings(std::uint32_t, char* maker, char* product, char* serial) {
    for (char* const text : {maker, product, serial}) std::memcpy(text, "fake", sizeof "fake");
    return 0;
}

int rtlsdr_open(Stick** device, std::uint32_t) {
    *device = &stick;
    return 0;
}

int rtlsdr_close(Stick*) { return 0; }
int rtlsdr_reset_buffer(Stick*) { return 0; }
int rtlsdr_get_tuner_type(Stick*) { return r820t; }

int rtlsdr_get_tuner_gains(Stick*, int* table) {
    if (table) std::ranges::copy(gains, table);
    return gains.size();
}

int rtlsdr_set_sample_rate(Stick*, std::uint32_t hz) {
    const bool possible = (hz > 225000 && hz <= 300000) || (hz > 900000 && hz <= 3200000);
    if (!possible && !std::getenv("FAKE_RTLSDR_ANY_RATE")) return -EINVAL;
    return note("rate", stick.rate_hz = hz);
}

int rtlsdr_set_center_freq(Stick*, std::uint32_t hz) {
    return note("frequency", stick.center_hz = hz);
}

int rtlsdr_set_xtal_freq(Stick*, std::uint32_t rtl_hz, std::uint32_t tuner_hz) {
    return rtl_hz ? note("rtl_crystal", rtl_hz) : note("tuner_crystal", tuner_hz);
}

int rtlsdr_set_tuner_if_gain(Stick*, int stage, int tenths) {
    return note(("if_gain_" + std::to_string(stage)).c_str(), tenths);
}

int rtlsdr_set_tuner_gain_mode(Stick*, int manual) { return note("manual_gain", manual); }
int rtlsdr_set_tuner_gain(Stick*, int tenths) { return note("gain", tenths); }
int rtlsdr_set_freq_correction(Stick*, int ppm) { return note("ppm", ppm); }
int rtlsdr_set_testmode(Stick*, int on) { return note("test_mode", on); }
int rtlsdr_set_agc_mode(Stick*, int on) { return note("digital_agc", on); }
int rtlsdr_set_direct_sampling(Stick*, int input) { return note("direct_sampling", input); }
int rtlsdr_set_offset_tuning(Stick*, int on) { return note("offset_tuning", on); }
int rtlsdr_set_bias_tee(Stick*, int on) { return note("bias_tee", on); }

int rtlsdr_read_async(Stick*, void (*deliver)(unsigned char*, std::uint32_t, void*), void* context,
                      std::uint32_t, std::uint32_t) {
    auto due = std::chrono::steady_clock::now();
    Tuning made_for;
    std::vector<unsigned char> buffer;
    for (stick.streaming = true; stick.streaming;) {
        // As on a real stick, a buffer that is being filled does not feel a retune.
        const Tuning tuning{stick.rate_hz, stick.center_hz};
        if (tuning != made_for) buffer = signal_at(made_for = tuning);
        due += std::chrono::nanoseconds{std::llround(1e9 * buffer_samples / tuning.rate_hz)};
        std::this_thread::sleep_until(due);
        deliver(buffer.data(), buffer.size(), context);
    }
    return 0;
}

int rtlsdr_cancel_async(Stick*) {
    stick.streaming = false;
    return 0;
}
}
