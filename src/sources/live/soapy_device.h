#pragma once

#include <memory>
#include <optional>
#include <stdexcept>

#include "core/gain.h"
#include "sources/live/rtl_sticks.h"
#include "sources/live/soapy_drivers.h"
#include "sources/live/soapy_library.h"

namespace spectrad::soapy {

/// Another pipeline of this process has the radio.
class RadioInUse : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// A SoapySDR device that nothing else here has open, and what is known of its kind.
class Device {
public:
    /// Throws RadioInUse, or SourceRefused for a radio that its library cannot drive.
    Device(const std::string& arguments, std::size_t channel);

    SoapySDRDevice* get() const noexcept { return device_.get(); }
    std::size_t channel() const noexcept { return channel_; }
    const Driver& driver() const noexcept { return *driver_; }
    /// Its driver runs in this process, and not at the far end of a link.
    bool is_local() const noexcept { return local_; }
    const rtl::TunerFacts& rtl_tuner() const { return rtl::facts_of(tuner_); }
    /// Null for any but a special RTL stick.
    const rtl::Model* rtl_model() const noexcept { return model_; }

    /// Throws if the driver did in the last call.
    void check(std::string_view what) const;

    /// Calls a function on the receiving channel, and throws if the driver did.
    template <class Function, class... Args>
    auto call(std::string_view what, Function function, Args... args) const {
        const auto result = function(get(), SOAPY_SDR_RX, channel_, args...);
        check(what);
        return result;
    }

    /// For a number that a radio can do without: none if the driver throws.
    template <class Function>
    std::optional<double> ask(Function function) const {
        const double result = function(get(), SOAPY_SDR_RX, channel_);
        return library().lastStatus() == 0 ? std::optional{result} : std::nullopt;
    }

    template <class Function>
    std::vector<std::string> list(std::string_view what, Function function) const {
        std::size_t count = 0;
        char** const names = call(what, function, &count);
        return take_texts(names, count);
    }

    /// Ascending.
    std::vector<double> listed_rates() const;

private:
    struct Unmake {
        void operator()(SoapySDRDevice* device) const noexcept;
    };

    void identify(const std::string& arguments);

    std::unique_ptr<SoapySDRDevice, Unmake> device_;
    std::size_t channel_;
    const Driver* driver_ = nullptr;
    bool local_ = false;
    rtl::Tuner tuner_ = rtl::Tuner::unknown;
    const rtl::Model* model_ = nullptr;
};

/// For messages.
std::string listed(const std::vector<std::string>& names);
/// In any letter case. Null if it is not there.
const std::string* find_name(const std::vector<std::string>& names, std::string_view wanted);
/// The driver's spelling of a name, or an InputError. Drivers ignore names that they do not know,
/// without a word.
std::string known_name(std::string_view kind, std::string_view wanted,
                       const std::vector<std::string>& names);

/// Gains as the driver means them.
struct GainRequest {
    std::optional<Gain> overall;
    std::vector<std::pair<std::string, double>> stages_db;  ///< Set after the overall gain.

    bool empty() const noexcept { return !overall && stages_db.empty(); }
};

/// The middle of the radio's range. Empty if the driver gives no range.
GainRequest middle_gain(const Device& device);

/// Gives the gain that the radio then has, where more is louder, or none if that is not known.
/// Throws InputError for what the radio lacks.
std::optional<Gain> set_gains(const Device& device, const GainRequest& request,
                              std::vector<std::string>& warnings);

}  // namespace spectrad::soapy
