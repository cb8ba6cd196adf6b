// The SoapySDR driver "band": a radio for sweeps, with a filter that rolls off, a DC offset, and
// buffers that predate a retune. It hears white noise, and the tones of the file `tones`.
//
// Device arguments:
//   folder   Holds `tones`, with a frequency and a level on each line, and `fault`, whose word
//   holds
//            while it is there: absent, error or overflow. Each tuning is appended to `tunings`.
//   noise, dc   Their levels in dBFS, or none. Like the tones' they hold at a gain of 20 dB.
//   stale    How many buffers from before a retune it holds, beyond those that are due anyway.
//   grid     It tunes to multiples of this, and says so. Default: 1 Hz.
//   stuck    It tunes no higher than this, and says so.
//   key      The driver that it poses as.
//   swap     yes, to exchange I and Q.

#include <SoapySDR/Device.hpp>
#include <SoapySDR/Registry.hpp>
#include <SoapySDR/Time.hpp>
#include <algorithm>
#include <array>
#include <chrono>
#include <deque>
#include <iomanip>
#include <numbers>
#include <optional>
#include <random>
#include <thread>

#include "arguments.h"

namespace {

using Clock = std::chrono::steady_clock;
using Sample = std::complex<float>;
using SoapySDR::Kwargs;
using SoapySDR::Stream;
using std::size_t;

constexpr double two_pi = 2 * std::numbers::pi;
constexpr long long buffer = 4096;

double amplitude_of(const std::string& db) {
    return db == "none" ? 0 : std::pow(10, std::stod(db) / 20);
}

/// 0.8 dB down at three quarters of the way to the band's edge, and about 11 dB at the edge.
class Filter {
public:
    Filter() {
        constexpr int points = 512;
        for (auto tap = -half; tap <= half; ++tap)
            for (int point = 0; point < points; ++point) {
                const double at = (point + 0.5) / points - 0.5;
                taps_[tap + half] +=
                    static_cast<float>(std::cos(two_pi * at * double(tap)) /
                                       std::sqrt(1 + std::pow(at / 0.42, 14)) / points);
            }
    }

    double response(double cycles) const {
        double sum = 0;
        for (auto tap = -half; tap <= half; ++tap)
            sum += taps_[tap + half] * std::cos(two_pi * cycles * double(tap));
        return std::abs(cycles) < 0.5 ? sum : 0;
    }

    /// Adds noise that had that RMS level before the filter.
    void add_noise(Sample* samples, size_t count, double level) {
        white_.resize(2 * (count + 2 * half));
        // Uniform is enough, since every bin of an FFT sums many samples.
        const auto scale = static_cast<float>(level * std::sqrt(1.5) / 2147483648.0);
        for (size_t n = 4 * half; n < white_.size(); n += 2) {
            const auto bits = random_();
            white_[n] = static_cast<float>(static_cast<std::int32_t>(bits)) * scale;
            white_[n + 1] = static_cast<float>(static_cast<std::int32_t>(bits >> 32)) * scale;
        }
        auto* const values = reinterpret_cast<float*>(samples);
        for (size_t tap = 0; tap < taps_.size(); ++tap) {
            const float weight = taps_[tap];
            for (size_t n = 0; n < 2 * count; ++n) values[n] += weight * white_[n + 2 * tap];
        }
        std::copy(white_.end() - 4 * half, white_.end(), white_.begin());
    }

private:
    static constexpr std::ptrdiff_t half = 12;
    std::array<float, 2 * half + 1> taps_{};
    std::vector<float> white_;
    std::mt19937_64 random_{std::random_device{}()};
};

class Band final : public SoapySDR::Device {
public:
    explicit Band(Kwargs args) : args_{std::move(args)} {
        std::ifstream file{args_.at("folder") + "/tones"};
        std::string db;
        for (double hz = 0; file >> hz >> db;) tones_.push_back({hz, amplitude_of(db)});
    }

    std::string getDriverKey() const override { return value_of(args_, "key", "band"); }
    size_t getNumChannels(int direction) const override { return direction == SOAPY_SDR_RX; }
    bool hasGainMode(int, size_t) const override { return true; }
    void setGain(int, size_t, double db) override { change({tuning_.center_hz, db}); }
    double getGain(int, size_t) const override { return tuning_.gain_db; }
    void setSampleRate(int, size_t, double hz) override { rate_ = std::round(hz / 1000) * 1000; }
    double getSampleRate(int, size_t) const override { return rate_; }

    SoapySDR::RangeList getFrequencyRange(int, size_t) const override {
        return {{24e6, 1100e6}, {1250e6, 3e9}, {3e9, 6e9}};
    }
    void setFrequency(int, size_t, double hz, const Kwargs&) override {
        std::ofstream{args_.at("folder") + "/tunings", std::ios::app} << std::setprecision(15) << hz
                                                                      << '\n';
        const double grid_hz = std::stod(value_of(args_, "grid", "1"));
        hz = std::min(hz, std::stod(value_of(args_, "stuck", "1e12")));
        change({std::round(hz / grid_hz) * grid_hz, tuning_.gain_db});
    }
    double getFrequency(int, size_t) const override { return tuning_.center_hz; }

    std::vector<std::string> getStreamFormats(int, size_t) const override { return {"CF32"}; }
    std::string getNativeStreamFormat(int, size_t, double& scale) const override {
        scale = 1;
        return "CF32";
    }
    Stream* setupStream(int, const std::string&, const std::vector<size_t>&,
                        const Kwargs&) override {
        return reinterpret_cast<Stream*>(this);
    }
    size_t getStreamMTU(Stream*) const override { return buffer; }
    int activateStream(Stream*, int, long long, size_t) override {
        start_ = Clock::now();
        heard_ = tuning_;
        return 0;
    }

    int readStream(Stream*, void* const* buffers, size_t room, int& flags, long long&,
                   long timeout_us) override {
        const auto fault = fault_in(args_);
        if (fault == "absent" || fault == "error") return SOAPY_SDR_STREAM_ERROR;
        if (fault == "overflow" && position_ % (5 * buffer) == 0) {
            position_ += buffer;
            return SOAPY_SDR_OVERFLOW;
        }
        const auto end = (position_ / buffer + 1) * buffer;
        const auto due = *start_ + time_of(end);
        const auto limit = Clock::now() + std::chrono::microseconds{timeout_us};
        std::this_thread::sleep_until(std::min(due, limit));
        if (due > limit) return SOAPY_SDR_TIMEOUT;

        for (; !changes_.empty() && changes_.front().first <= position_; changes_.pop_front())
            heard_ = changes_.front().second;
        const auto count = std::min(room, static_cast<size_t>(end - position_));
        fill(static_cast<Sample*>(*buffers), count);
        position_ += static_cast<long long>(count);
        flags = 0;
        return static_cast<int>(count);
    }

private:
    struct Tuning {
        double center_hz = 100e6, gain_db = 20;
    };
    struct Tone {
        double hz, amplitude;
        std::complex<double> phase = 1;
    };

    std::chrono::nanoseconds time_of(long long position) const {
        return std::chrono::nanoseconds{SoapySDR::ticksToTimeNs(position, rate_)};
    }

    void change(const Tuning& tuning) {
        tuning_ = tuning;
        if (!start_) return;
        *start_ -= time_of(std::stoll(value_of(args_, "stale", "0")) * buffer);
        const std::chrono::duration<double> streamed = Clock::now() - *start_;
        changes_.emplace_back(std::llround(streamed.count() * rate_), tuning);
    }

    void fill(Sample* samples, size_t count) {
        const double gain = std::pow(10, (heard_.gain_db - 20) / 20);
        std::fill_n(samples, count, Sample{std::polar(dc_ * gain, 1.0)});
        if (noise_ > 0) filter_.add_noise(samples, count, noise_ * gain);
        for (auto& tone : tones_) {
            const double cycles = (tone.hz - heard_.center_hz) / rate_;
            const double amplitude = tone.amplitude * gain * filter_.response(cycles);
            const auto turn = std::polar(1.0, two_pi * cycles);
            for (size_t n = 0; n < count && amplitude != 0; ++n, tone.phase *= turn)
                samples[n] += Sample{tone.phase * amplitude};
        }
        if (value_of(args_, "swap") == "yes")
            for (size_t n = 0; n < count; ++n) samples[n] = {samples[n].imag(), samples[n].real()};
    }

    Kwargs args_;
    double noise_ = amplitude_of(value_of(args_, "noise", "-50"));
    double dc_ = amplitude_of(value_of(args_, "dc", "-30"));
    std::vector<Tone> tones_;
    Filter filter_;
    double rate_ = 1e6;
    Tuning tuning_, heard_;
    std::deque<std::pair<long long, Tuning>> changes_;  ///< With the position where each begins.
    std::optional<Clock::time_point> start_;
    long long position_ = 0;
};

SoapySDR::KwargsList find(const Kwargs& args) {
    if (!args.contains("folder") || fault_in(args) == "absent") return {};
    return {{{"label", "Fake band"}, {"serial", args.at("folder")}}};
}

SoapySDR::Device* make(const Kwargs& args) {
    if (fault_in(args) == "absent") throw std::runtime_error{"no fake radio is plugged in"};
    return new Band{args};
}

const SoapySDR::Registry registry{"band", find, make, SOAPY_SDR_ABI_VERSION};

}  // namespace
