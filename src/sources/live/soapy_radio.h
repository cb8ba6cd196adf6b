#pragma once

#include "sources/live/rtl_buffers.h"
#include "sources/live/soapy_library.h"
#include "sources/live/soapy_source.h"

namespace spectrad::soapy {

/// An open SoapySDR device with every setting applied and its stream running.
class Radio {
public:
    /// Throws InputError if the radio lacks something that the settings name, and
    /// SettingRefused if it opens but cannot be set up.
    Radio(const SoapySettings& settings, const Tuning& tuning);

    /// What the device accepted.
    const StreamInfo& info() const noexcept { return info_; }
    /// The rate by the device's own clock, in which its time stamps count.
    double nominal_rate_hz() const noexcept { return info_.sample_rate_hz / crystal_; }
    /// Where that differs from what was asked for.
    const std::vector<std::string>& warnings() const noexcept { return warnings_; }

    /// Throws InputError before it changes anything; after any other exception the radio's state is
    /// unknown.
    Tuned retune(const Retune& change);
    /// The samples in one of the driver's buffers.
    std::size_t buffer_samples() const { return api_.getStreamMTU(device_.get(), stream_.get()); }

    struct Block {
        int samples = 0;  ///< Or one of SoapySDR's error codes.
        int flags = 0;
        long long time_ns = 0;
    };
    Block read(std::span<std::byte> into, std::chrono::microseconds timeout) noexcept;

    /// Words for the error code that read() has just given.
    std::string explain(int error) const;

private:
    struct Unmake {
        void operator()(SoapySDRDevice* device) const noexcept;
    };
    struct Stop {
        SoapySDRDevice* device;
        void operator()(SoapySDRStream* stream) const noexcept;
    };

    template <class Function, class... Args>
    auto call(std::string_view what, Function function, Args... args) const;
    template <class Function>
    std::vector<std::string> list(std::string_view what, Function function) const;
    void check(std::string_view what) const;

    void make(const std::string& device);
    void set_up(const SoapySettings& settings, const Tuning& tuning);
    std::vector<std::string> setting_names() const;
    void write_settings(const SoapySettings& settings);
    void correct_crystal(double ppm);
    void set_rate(double wanted_hz);
    double frequency_hz() const;
    std::vector<FrequencyRange> reach() const;
    void require_reach(const std::vector<FrequencyRange>& sweep) const;
    void tune(std::optional<double> wanted_hz);
    void set_gains(const SoapySettings& settings);
    std::string choose_format();
    void start(const SoapySettings::Pairs& stream_args);

    const Library& api_ = library();
    std::size_t channel_;
    std::unique_ptr<SoapySDRDevice, Unmake> device_;
    std::unique_ptr<SoapySDRStream, Stop> stream_{nullptr, Stop{nullptr}};
    std::optional<RtlBuffers> rtl_buffers_;
    double crystal_ = 1;  ///< True over nominal frequency, where the driver cannot correct it.
    StreamInfo info_;
    std::optional<Gain> gain_;
    std::vector<std::string> warnings_;
};

}  // namespace spectrad::soapy
