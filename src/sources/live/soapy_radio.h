#pragma once

#include "sources/live/driver_buffers.h"
#include "sources/live/soapy_device.h"
#include "sources/live/soapy_source.h"

namespace spectrad::soapy {

/// An open SoapySDR device with every setting applied and its stream running.
class Radio {
public:
    /// Throws InputError if the radio lacks something that the settings name, and
    /// SettingRefused if it opens but cannot be set up. See also Device.
    Radio(const SoapySettings& settings, const Tuning& tuning);

    const Device& device() const noexcept { return device_; }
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

    Block read(std::span<std::byte> into, std::chrono::microseconds timeout) noexcept;

    /// Words for the error code that read() has just given.
    std::string explain(int error) const;

private:
    struct Stop {
        SoapySDRDevice* device;
        void operator()(SoapySDRStream* stream) const noexcept;
    };

    void set_up(const SoapySettings& settings, const Tuning& tuning);
    std::vector<std::string> setting_names() const;
    void write_settings(const SoapySettings& settings);
    void write_setting(const std::string& key, const std::string& value);
    bool is_on(const std::string& setting) const;
    bool samples_directly() const { return device_.driver().rtl_stick && is_on("direct_samp"); }
    void correct_crystal(double ppm);
    void set_rate(double wanted_hz);
    double frequency_hz() const;
    std::vector<FrequencyRange> reach() const;
    void require_reach(const std::vector<FrequencyRange>& sweep) const;
    void require_lock(std::optional<double> wanted_hz) const;
    void tune(std::optional<double> wanted_hz);
    GainRequest first_gain(const SoapySettings& settings, const Tuning& tuning) const;
    void set_gain(const GainRequest& request);
    std::string choose_format();
    void start(SoapySettings::Pairs stream_args);

    const Library& api_ = library();
    Device device_;
    bool sweeps_;
    std::unique_ptr<SoapySDRStream, Stop> stream_{nullptr, Stop{nullptr}};
    std::optional<DriverBuffers> buffers_;
    Arguments written_;  ///< The driver's settings, with keys in lower case.
    /// True over nominal frequency, as far as the driver does not correct it.
    double crystal_ = 1;
    StreamInfo info_;
    std::vector<std::string> warnings_;
};

}  // namespace spectrad::soapy
