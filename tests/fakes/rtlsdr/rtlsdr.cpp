// Stands in for librtlsdr, through LD_PRELOAD: sticks that hear tones over a little
// noise, and deliver samples in real time.
//
//   FAKE_RTLSDR_TONE       The tones' frequencies in Hz, with commas between.
//   FAKE_RTLSDR_AMPLITUDE  Of each tone, in steps of the converter. The default is half scale, 64.
//   FAKE_RTLSDR_SERIALS    One for each stick, with commas between. The default is "fake".
//   FAKE_RTLSDR_TUNER      librtlsdr's number for it. The default is 5, an R820T; 1 is an E4000.
//   FAKE_RTLSDR_PRODUCT    The USB product string.
//   FAKE_RTLSDR_CALLS      A file to which every setting is appended.
//   FAKE_RTLSDR_ANY_RATE   If set, rates are taken that a real stick refuses.
//   FAKE_RTLSDR_TOTALS     A file that gets, on closing, the samples that were delivered and the
//                          CPU seconds that making them took.

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <complex>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <fstream>
#include <map>
#include <numbers>
#include <random>
#include <span>
#include <sstream>
#include <thread>
#include <utility>
#include <vector>

namespace {

constexpr int buffer_samples = 131072;
constexpr int e4000 = 1;
constexpr std::array e4000_gains{-10, 15, 40, 65, 90, 115, 140, 165, 190, 215, 240, 290, 340, 420};
constexpr std::array gains{0,   9,   14,  27,  37,  77,  87,  125, 144, 157,
                           166, 197, 207, 229, 254, 280, 297, 328, 338, 364,
                           372, 386, 402, 421, 434, 439, 445, 480, 496};

struct Tuning {
    std::uint32_t rate_hz = 0, center_hz = 0;
    bool operator<(const Tuning& other) const {
        return std::pair{rate_hz, center_hz} < std::pair{other.rate_hz, other.center_hz};
    }
};

struct Stick {
    std::atomic<std::uint32_t> rate_hz = 2048000, center_hz = 0;
    std::atomic<bool> is_open = false, streaming = false, about_to_stream = false;
    int gain = 0, ppm = 0;
    std::uint64_t delivered = 0;
    double making_s = 0;
    std::map<Tuning, std::vector<unsigned char>> signals;
} stick;

std::vector<std::string> listed(const char* variable, const char* otherwise) {
    const char* const value = std::getenv(variable);
    std::istringstream text{value ? value : otherwise};
    std::vector<std::string> items;
    for (std::string item; std::getline(text, item, ',');) items.push_back(item);
    return items;
}

std::vector<std::string> serials() { return listed("FAKE_RTLSDR_SERIALS", "fake"); }

double thread_seconds() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

int note(const char* what, long long value) {
    if (const char* const path = std::getenv("FAKE_RTLSDR_CALLS"))
        std::ofstream{path, std::ios::app} << what << '=' << value << '\n';
    return 0;
}

/// A whole number of each tone's cycles, so that it can be sent again and again. It is there twice,
/// so that a buffer can start anywhere in it.
std::vector<unsigned char> signal_at(Tuning tuning) {
    const double amplitude = std::stod(listed("FAKE_RTLSDR_AMPLITUDE", "64").at(0));
    std::vector<std::complex<double>> samples(buffer_samples);
    for (const auto& tone : listed("FAKE_RTLSDR_TONE", "0")) {
        const double share = (std::stod(tone) - tuning.center_hz) / tuning.rate_hz;
        if (std::abs(share) >= 0.5) continue;
        const double cycles = std::round(share * buffer_samples);
        const auto turn = std::polar(1.0, 2 * std::numbers::pi * cycles / buffer_samples);
        std::complex<double> value = amplitude;
        for (auto& sample : samples) sample += std::exchange(value, value * turn);
    }
    std::minstd_rand random{1};
    std::uniform_real_distribution<double> noise{-2, 2};
    std::vector<unsigned char> bytes(std::size_t{4} * buffer_samples);
    auto byte = bytes.begin();
    for (const auto& sample : samples)
        for (const double part : {sample.real(), sample.imag()})
            *byte++ = std::clamp(std::lround(127.5 + part + noise(random)), 0L, 255L);
    std::copy(bytes.begin(), byte, byte);
    return bytes;
}

/// Returns the next samples, at most `buffer_samples`, when a real stick would have them.
unsigned char* receive(std::uint32_t samples, std::chrono::steady_clock::time_point& due) {
    // As on a real stick, a buffer that is being filled does not feel a retune.
    const Tuning tuning{stick.rate_hz, stick.center_hz};
    if (!stick.signals.contains(tuning)) {
        const double start_s = thread_seconds();
        if (stick.signals.size() >= 64) stick.signals.clear();
        stick.signals[tuning] = signal_at(tuning);
        stick.making_s += thread_seconds() - start_s;
    }
    due += std::chrono::nanoseconds{std::llround(1e9 * samples / tuning.rate_hz)};
    std::this_thread::sleep_until(due);
    const auto first = std::exchange(stick.delivered, stick.delivered + samples) % buffer_samples;
    return &stick.signals[tuning][2 * first];
}

}  // namespace

extern "C" {

#ifdef KNOWS_THE_V4
const char* fake_rtlsdr_special_product() { return "Blog V4"; }
#endif

std::uint32_t rtlsdr_get_device_count() { return serials().size(); }
const char* rtlsdr_get_device_name(std::uint32_t) { return "Fake RTL2832U"; }

int rtlsdr_get_device_usb_strings(std::uint32_t index, char* maker, char* product, char* serial) {
    const auto name = listed("FAKE_RTLSDR_PRODUCT", "fake").at(0);
    for (char* const text : {maker, product})
        if (text) std::memcpy(text, name.c_str(), name.size() + 1);
    const auto own = serials().at(index);
    std::memcpy(serial, own.c_str(), own.size() + 1);
    return 0;
}

int rtlsdr_get_index_by_serial(const char* serial) {
    const auto all = serials();
    const auto found = std::ranges::find(all, serial);
    return found == all.end() ? -3 : static_cast<int>(found - all.begin());
}

int rtlsdr_open(Stick** device, std::uint32_t index) {
    constexpr int busy = -6;  // libusb lets one caller claim a stick.
    if (stick.is_open.exchange(true)) return busy;
    *device = &stick;
    return note("open", index);
}

int rtlsdr_close(Stick*) {
    if (const char* const path = std::getenv("FAKE_RTLSDR_TOTALS"))
        std::ofstream{path} << stick.delivered << ' ' << stick.making_s << '\n';
    stick.is_open = false;
    return 0;
}

std::uint32_t rtlsdr_get_center_freq(Stick*) { return stick.center_hz; }
std::uint32_t rtlsdr_get_sample_rate(Stick*) { return stick.rate_hz; }
int rtlsdr_get_freq_correction(Stick*) { return stick.ppm; }
int rtlsdr_get_tuner_gain(Stick*) { return stick.gain; }
int rtlsdr_set_tuner_bandwidth(Stick*, std::uint32_t hz) { return note("bandwidth", hz); }
int rtlsdr_get_tuner_type(Stick*) { return std::stoi(listed("FAKE_RTLSDR_TUNER", "5").at(0)); }

int rtlsdr_get_tuner_gains(Stick* device, int* table) {
    std::span<const int> own = gains;
    if (rtlsdr_get_tuner_type(device) == e4000) own = e4000_gains;
    if (table) std::ranges::copy(own, table);
    return static_cast<int>(own.size());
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
int rtlsdr_set_tuner_gain(Stick*, int tenths) { return note("gain", stick.gain = tenths); }
int rtlsdr_set_freq_correction(Stick*, int ppm) { return note("ppm", stick.ppm = ppm); }
int rtlsdr_set_testmode(Stick*, int on) { return note("test_mode", on); }
int rtlsdr_set_agc_mode(Stick*, int on) { return note("digital_agc", on); }
int rtlsdr_set_direct_sampling(Stick*, int input) { return note("direct_sampling", input); }
int rtlsdr_set_offset_tuning(Stick*, int on) { return note("offset_tuning", on); }
int rtlsdr_set_bias_tee(Stick*, int on) { return note("bias_tee", on); }

int rtlsdr_read_sync(Stick*, unsigned char* into, int bytes, int* delivered) {
    auto due = std::chrono::steady_clock::now();
    for (*delivered = 0; *delivered < bytes;) {
        const int piece = std::min(bytes - *delivered, 2 * buffer_samples);
        std::memcpy(into + *delivered, receive(piece / 2, due), piece);
        *delivered += piece;
    }
    return 0;
}

/// From here on a cancel counts, even if it overtakes the thread that is to read.
int rtlsdr_reset_buffer(Stick*) {
    stick.about_to_stream = stick.streaming = true;
    return 0;
}

int rtlsdr_read_async(Stick*, void (*deliver)(unsigned char*, std::uint32_t, void*), void* context,
                      std::uint32_t, std::uint32_t buffer_bytes) {
    const auto bytes = buffer_bytes == 0
                           ? 2 * buffer_samples
                           : std::min<std::uint32_t>(buffer_bytes, 2 * buffer_samples);
    auto due = std::chrono::steady_clock::now();
    if (!stick.about_to_stream.exchange(false)) stick.streaming = true;
    while (stick.streaming) deliver(receive(bytes / 2, due), bytes, context);
    return 0;
}

int rtlsdr_cancel_async(Stick*) {
    stick.streaming = false;
    return 0;
}
}
