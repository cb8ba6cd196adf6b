// The SoapySDR driver "fake": a radio that hears one tone, and fails on request.
//
// Device arguments:
//   folder      Every setting is appended to the file `calls` here. The word in the file `fault`
//               holds while it is there: absent, error, throw, stall, instant or hang.
//   tone        The tone's frequency in Hz; it is at half of full scale. With no tone, I counts the
//               samples modulo 100, as fast as they are read.
//   native, scale, offers   The native format, its full scale, and the one format that is offered.
//   loss        How `lose` samples go missing after the first `lose_at`: overflow, abrupt or
//   silent. stamps      no, for blocks without a time. bare        yes, for a radio without
//   automatic gain, frequency correction or settings.
//   lag         For how many samples after a retune it still hears as before.
//   chatter     How many times it writes to stderr, in two ways, as it opens.
//   key         The driver that it poses as.
//   rates       The one rate that it lists.
//   most_rate   It throws at any rate above this.
//   filter      Its bandwidth in Hz.
//   most_gain   The top of its range of gain, in dB.
//   blocking    yes, to wait for samples whatever the time-out.
//   keeps       The share of its rate that it delivers, without a word of the rest.

#include <SoapySDR/Device.hpp>
#include <SoapySDR/Logger.hpp>
#include <SoapySDR/Registry.hpp>
#include <SoapySDR/Time.hpp>
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <numbers>
#include <thread>

#include "arguments.h"

namespace {

using Names = std::vector<std::string>;
using SoapySDR::Kwargs;
using SoapySDR::Stream;
using std::size_t;

class Radio final : public SoapySDR::Device {
public:
    explicit Radio(Kwargs args) : args_{std::move(args)} {
        if (fault_in(args_) == "absent") {
            SoapySDR::log(SOAPY_SDR_ERROR, "nothing on the bus");
            throw std::runtime_error{"no fake radio is plugged in"};
        }
        for (int line = 0; line < number("chatter", "0"); ++line) {
            std::fprintf(stderr, "stdio %d\n", line);
            std::cerr << "iostream\n";
        }
        note("open", 1);
    }
    ~Radio() override { note("open", 0); }

    std::string getDriverKey() const override { return value_of(args_, "key"); }
    size_t getNumChannels(int direction) const override {
        return direction == SOAPY_SDR_RX ? 2 : 0;
    }
    Names listAntennas(int, size_t) const override { return {"RX", "LNAW"}; }
    void setAntenna(int, size_t, const std::string& name) override { note("antenna", name); }
    void setBandwidth(int, size_t, double hz) override { note("bandwidth", hz); }
    double getBandwidth(int, size_t) const override { return number("filter", "0"); }

    SoapySDR::Range getGainRange(int, size_t) const override {
        return {0, number("most_gain", "0")};
    }
    bool hasGainMode(int, size_t) const override { return !bare_; }
    void setGainMode(int, size_t, bool automatic) override { note("agc", automatic); }
    Names listGains(int, size_t) const override { return {"LNA", "VGA"}; }
    void setGain(int, size_t, double db) override { setGain(0, 0, "gain", db); }
    void setGain(int, size_t, const std::string& name, double db) override {
        note(name, gains_[name] = std::min(db, 40.0));
    }
    double getGain(int, size_t) const override { return gains_.at("gain"); }
    double getGain(int, size_t, const std::string& name) const override { return gains_.at(name); }

    // As on real radios, the rate and frequency lie on a grid.
    void setSampleRate(int, size_t, double hz) override {
        if (hz > number("most_rate", "inf")) throw std::runtime_error{"too fast for the bus"};
        note("rate", rate_ = std::round(hz / 1000) * 1000);
    }
    double getSampleRate(int, size_t) const override { return rate_; }
    std::vector<double> listSampleRates(int, size_t) const override {
        if (!args_.contains("rates")) return {};
        return {number("rates", "")};
    }
    // As in SoapyRTLSDR, the correction is a stage, and the library's defaults do the rest.
    Names listFrequencies(int, size_t) const override {
        return bare_ ? Names{"RF"} : Names{"RF", "CORR"};
    }
    void setFrequency(int, size_t, const std::string& stage, double value, const Kwargs&) override {
        if (stage == "CORR") return note("ppm", ppm_ = value);
        if (value > 1e11) throw std::runtime_error{"the synthesiser does not lock"};
        note("frequency", center_ = std::round(value / 100) * 100);
        if (position_ == 0) return;
        const std::chrono::duration<double> streamed = std::chrono::steady_clock::now() - start_;
        stale_until_ = std::llround(streamed.count() * keeps_ * rate_) + lag_;
    }
    double getFrequency(int, size_t, const std::string& stage) const override {
        return stage == "CORR" ? ppm_ : center_;
    }
    SoapySDR::RangeList getFrequencyRange(int, size_t) const override { return {{1e6, 6e9}}; }

    SoapySDR::ArgInfoList getSettingInfo() const override {
        if (bare_) return {};
        SoapySDR::ArgInfoList settings(2);
        settings[0].key = "biastee";
        settings[1].key = "direct_samp";
        return settings;
    }
    void writeSetting(const std::string& key, const std::string& value) override {
        note(key, value);
    }

    Names getStreamFormats(int, size_t) const override { return {offered_}; }
    std::string getNativeStreamFormat(int, size_t, double& scale) const override {
        scale = scale_;
        return native_;
    }
    Stream* setupStream(int, const std::string& format, const std::vector<size_t>& channels,
                        const Kwargs& args) override {
        if (format != offered_) throw std::runtime_error{"no such format"};
        note("channel", channels.at(0));
        for (const auto& [key, value] : args) note(key, value);
        return reinterpret_cast<Stream*>(this);
    }
    size_t getStreamMTU(Stream*) const override { return block_; }
    int activateStream(Stream*, int, long long, size_t) override {
        start_ = std::chrono::steady_clock::now();
        note("stream", 1);
        return 0;
    }
    int deactivateStream(Stream*, int, long long) override {
        note("stream", 0);
        return 0;
    }

    int readStream(Stream*, void* const* buffers, size_t room, int& flags, long long& time_ns,
                   long timeout_us) override {
        const auto fault = fault_in(args_);
        if (fault == "absent" || fault == "error") return SOAPY_SDR_STREAM_ERROR;
        if (fault == "throw") throw std::runtime_error{"the cable fell out"};
        // A radio that has stalled takes no samples, so it has no backlog when it resumes.
        if (!fault.empty())
            start_ = std::chrono::steady_clock::now() -
                     std::chrono::nanoseconds{SoapySDR::ticksToTimeNs(position_, rate_)};
        if (fault == "instant" || !wait(fault == "stall", timeout_us)) return SOAPY_SDR_TIMEOUT;
        if (position_ == lose_at_) {
            position_ += std::stoll(args_.at("lose"));
            if (loss_ == "overflow") return SOAPY_SDR_OVERFLOW;
        }

        auto count = std::min(static_cast<long long>(room), block_end() - position_);
        if (position_ < lose_at_) count = std::min(count, lose_at_ - position_);
        flags = value_of(args_, "stamps") == "no" ? 0 : SOAPY_SDR_HAS_TIME;
        if (position_ + count < block_end()) flags |= SOAPY_SDR_MORE_FRAGMENTS;
        const auto surplus = value_of(args_, "stamps") == "bytes" ? block_end() - block_ : 0;
        time_ns = SoapySDR::ticksToTimeNs(position_ + surplus, rate_);
        if (offered_ == "CS8") fill(static_cast<std::int8_t*>(*buffers), count);
        if (offered_ == "CS16") fill(static_cast<std::int16_t*>(*buffers), count);
        if (offered_ == "CF32") fill(static_cast<float*>(*buffers), count);
        if (position_ == lose_at_ && loss_ == "abrupt") flags |= SOAPY_SDR_END_ABRUPT;
        return static_cast<int>(count);
    }

private:
    template <class Value>
    void note(const std::string& what, const Value& value) const {
        if (!args_.contains("folder")) return;
        std::ofstream{args_.at("folder") + "/calls", std::ios::app} << std::setprecision(15) << what
                                                                    << '=' << value << '\n';
    }

    double number(const std::string& key, const std::string& otherwise) const {
        return std::stod(value_of(args_, key, otherwise));
    }

    long long block_end() const { return (position_ / block_ + 1) * block_; }

    /// False if the next block is not ready within the time-out.
    bool wait(bool stalled, long timeout_us) const {
        const auto limit = std::chrono::steady_clock::now() + std::chrono::microseconds{timeout_us};
        const auto due =
            start_ + std::chrono::nanoseconds{
                         tone_ ? SoapySDR::ticksToTimeNs(block_end(), keeps_ * rate_) : 0};
        const bool ready = !stalled && (blocking_ || due <= limit);
        std::this_thread::sleep_until(ready ? due : limit);
        return ready;
    }

    template <class Stored>
    void fill(Stored* values, long long count) {
        if (position_ >= stale_until_) heard_center_ = center_;
        const auto turn =
            std::polar(1.0, 2 * std::numbers::pi * (tone_hz_ - heard_center_) / rate_);
        const double amplitude = offered_ == native_ ? scale_ / 2 : 0.5;
        for (; count > 0; --count, ++position_, phase_ *= turn) {
            const auto sample = tone_ ? phase_ * amplitude : static_cast<double>(position_ % 100);
            for (const double part : {sample.real(), sample.imag()})
                *values++ =
                    static_cast<Stored>(std::is_integral_v<Stored> ? std::round(part) : part);
        }
    }

    Kwargs args_;
    bool bare_ = value_of(args_, "bare") == "yes";
    bool tone_ = args_.contains("tone");
    double tone_hz_ = std::stod(value_of(args_, "tone", "0"));
    std::string native_ = value_of(args_, "native", "CS16");
    std::string offered_ = value_of(args_, "offers", native_);
    double scale_ = std::stod(value_of(args_, "scale", "2048"));
    std::string loss_ = value_of(args_, "loss");
    long long lose_at_ = std::stoll(value_of(args_, "lose_at", "-1"));
    long long block_ = std::stoll(value_of(args_, "block", "8192"));
    long long lag_ = std::stoll(value_of(args_, "lag", "0"));
    bool blocking_ = value_of(args_, "blocking") == "yes";
    double keeps_ = number("keeps", "1");

    double ppm_ = 0;
    double rate_ = 1e6;
    double center_ = 100e6, heard_center_ = center_;
    long long stale_until_ = 0;
    std::map<std::string, double> gains_;
    std::chrono::steady_clock::time_point start_;
    long long position_ = 0;
    std::complex<double> phase_ = 1;
};

SoapySDR::KwargsList find(const Kwargs& args) {
    if (fault_in(args) == "absent") return {};
    // The library keeps one device for each distinct answer.
    return {{{"label", "Fake radio"}, {"serial", value_of(args, "folder", "0001")}}};
}

SoapySDR::Device* make(const Kwargs& args) { return new Radio{args}; }

const SoapySDR::Registry registry{"fake", find, make, SOAPY_SDR_ABI_VERSION};

}  // namespace
