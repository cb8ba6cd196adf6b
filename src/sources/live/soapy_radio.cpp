#include "sources/live/soapy_radio.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/errors.h"
#include "core/text.h"
#include "core/units.h"
#include "sources/setting_refused.h"

namespace spectrad::soapy {
namespace {

/// The drivers' names for it: RTL-SDR and Airspy, bladeRF, HackRF, SDRplay.
constexpr std::array bias_tee_settings{"biastee", "biastee_rx", "bias_tx", "biasT_ctrl"};

/// Some drivers list their ppm among the stages that make up the frequency. Unless told otherwise,
/// the library then overwrites it when it tunes, and adds it to the frequency as so many hertz.
constexpr const char* correction_part = "CORR";

/// Pairs as the C interface takes them.
class CArguments {
public:
    explicit CArguments(SoapySettings::Pairs pairs) : pairs_{std::move(pairs)} {
        for (auto& [key, value] : pairs_) {
            keys_.push_back(key.data());
            values_.push_back(value.data());
        }
        view_ = {pairs_.size(), keys_.data(), values_.data()};
    }
    CArguments(const CArguments&) = delete;
    CArguments& operator=(const CArguments&) = delete;

    const SoapySDRKwargs* get() const noexcept { return &view_; }

private:
    SoapySettings::Pairs pairs_;
    std::vector<char*> keys_, values_;
    SoapySDRKwargs view_{};
};

std::string listed(const std::vector<std::string>& names) {
    return names.empty() ? "none" : printable(fmt::format("{}", fmt::join(names, ", ")));
}

const std::string* find_name(const std::vector<std::string>& names, std::string_view wanted) {
    const auto found = std::ranges::find(names, lower_case(wanted), lower_case);
    return found == names.end() ? nullptr : &*found;
}

/// The driver's spelling of a name. Drivers ignore names that they do not know, without a word.
std::string known_name(std::string_view kind, std::string_view wanted,
                       const std::vector<std::string>& names) {
    if (const auto* const name = find_name(names, wanted)) return *name;
    throw InputError{
        fmt::format("the radio has no {} '{}'; it has {}", kind, printable(wanted), listed(names))};
}

std::string spelled(const FrequencyRange& range) {
    return format_si(range.start_hz, "Hz") + " to " + format_si(range.stop_hz, "Hz");
}

bool is_within(const std::vector<FrequencyRange>& reach, const FrequencyRange& wanted) {
    return reach.empty() || std::ranges::any_of(reach, [&](const FrequencyRange& range) {
               return wanted.start_hz >= range.start_hz && wanted.stop_hz <= range.stop_hz;
           });
}

/// SoapyRTLSDR goes on reporting the tuner's range when the tuner is bypassed.
bool samples_directly(const SoapySettings& settings) {
    const auto bypasses = [](const auto& setting) {
        return lower_case(setting.first) == "direct_samp" && setting.second != "0";
    };
    return std::ranges::any_of(settings.driver_settings, bypasses) ||
           settings.device.find("direct_samp=") != std::string::npos;
}

/// A local RTL stick, whose driver has no I and Q to swap as it converts.
bool has_rtl_buffers(const SoapySettings& settings) {
    auto words = settings.device;
    for (const auto& setting : settings.driver_settings) words += ',' + lower_case(setting.first);
    const auto has = [&](std::string_view word) { return words.find(word) != std::string::npos; };
    return has("driver=rtlsdr") && !has("remote") && !has("iq_swap");
}

}  // namespace

/// Calls a function on the receiving channel, and throws if the driver did.
template <class Function, class... Args>
auto Radio::call(std::string_view what, Function function, Args... args) const {
    const auto result = function(device_.get(), SOAPY_SDR_RX, channel_, args...);
    check(what);
    return result;
}

template <class Function>
std::vector<std::string> Radio::list(std::string_view what, Function function) const {
    std::size_t count = 0;
    char** const names = call(what, function, &count);
    return take_texts(names, count);
}

void Radio::check(std::string_view what) const {
    if (api_.lastStatus() != 0)
        throw std::runtime_error{fmt::format("cannot {}: {}", what, api_.lastError())};
}

Radio::Radio(const SoapySettings& settings, const Tuning& tuning) : channel_{settings.channel} {
    make(settings.device);
    try {
        set_up(settings, tuning);
    } catch (const InputError&) {
        throw;
    } catch (const std::runtime_error& error) {
        throw SettingRefused{error.what()};
    }
}

void Radio::set_up(const SoapySettings& settings, const Tuning& tuning) {
    const auto channels = api_.getNumChannels(device_.get(), SOAPY_SDR_RX);
    check("count the channels");
    if (channel_ >= channels)
        throw InputError{fmt::format("the radio has no 'channel' {}; it has {}, counted from 0",
                                     channel_, channels)};

    // Settings and the antenna go first: they can change the ranges of all the rest.
    write_settings(settings);
    if (settings.antenna) {
        const auto antennas = list("list the antennas", api_.listAntennas);
        call("set the antenna", api_.setAntenna,
             known_name("antenna", *settings.antenna, antennas).c_str());
    }
    if (!samples_directly(settings)) require_reach(tuning.sweep);
    if (settings.radio.ppm) correct_crystal(*settings.radio.ppm);
    set_rate(tuning.sample_rate_hz.value());
    if (settings.bandwidth_hz) call("set the bandwidth", api_.setBandwidth, *settings.bandwidth_hz);
    tune(tuning.center_hz);
    set_gains(settings);
    start(settings.stream_args);
    if (!tuning.sweep.empty() && info_.format == SampleFormat::cs8 && has_rtl_buffers(settings))
        rtl_buffers_.emplace(device_.get(), stream_.get());
}

void Radio::make(const std::string& device) {
    api_.loadModules();  // Each time, so that installing a missing module needs no restart.
    device_.reset(api_.makeStrArgs(device.c_str()));
    if (device_) return;
    std::string cause = api_.lastError();
    if (cause.ends_with("no match")) cause = "no SoapySDR module for it is installed";
    if (cause.ends_with("no enumeration results")) cause = "no radio was found";
    throw std::runtime_error{cause + "; 'spectrad doctor' lists radios and what keeps them away"};
}

std::vector<std::string> Radio::setting_names() const {
    std::size_t count = 0;
    auto* const settings = api_.getSettingInfo(device_.get(), &count);
    check("list the settings");
    std::vector<std::string> names;
    for (const auto& setting : std::span{settings, count}) names.emplace_back(setting.key);
    api_.ArgInfoList_clear(settings, count);
    return names;
}

void Radio::write_settings(const SoapySettings& settings) {
    if (settings.driver_settings.empty() && !settings.radio.bias_tee) return;
    const auto names = setting_names();
    const auto write = [&](const std::string& key, const std::string& value) {
        api_.writeSetting(device_.get(), key.c_str(), value.c_str());
        check(fmt::format("write the setting '{}'", key));
    };
    for (const auto& [key, value] : settings.driver_settings) {
        // Some drivers take settings that they do not list, so this is no reason to refuse.
        const auto* const name = find_name(names, key);
        if (!name)
            warnings_.push_back(
                fmt::format("the driver lists no setting '{}', and may ignore it; it lists {}", key,
                            listed(names)));
        write(name ? *name : key, value);
    }
    if (const auto on = settings.radio.bias_tee) {
        const auto name = std::ranges::find_first_of(names, bias_tee_settings);
        if (name != names.end())
            write(*name, *on ? "true" : "false");
        else if (*on)
            throw InputError{"the radio has no 'bias_tee'; its settings are " + listed(names)};
    }
}

void Radio::correct_crystal(double ppm) {
    if (call("ask for frequency correction", api_.hasFrequencyCorrection))
        call("set the frequency correction", api_.setFrequencyCorrection, ppm);
    else
        crystal_ = 1 + ppm * 1e-6;
}

void Radio::set_rate(double wanted_hz) {
    call("set the sample rate", api_.setSampleRate, wanted_hz);
    const double accepted = call("read the sample rate", api_.getSampleRate);
    if (!(accepted >= 1 && accepted <= 1e10))
        throw std::runtime_error{fmt::format("the driver reports a sample rate of {}", accepted)};
    info_.sample_rate_hz = accepted * crystal_;
    if (std::abs(accepted - wanted_hz) > 1e-4 * wanted_hz)
        warnings_.push_back(fmt::format("the radio samples at {}, not at {}",
                                        format_si(accepted, "S/s"), format_si(wanted_hz, "S/s")));
}

double Radio::frequency_hz() const {
    const auto parts = list("list the tuning stages", api_.listFrequencies);
    if (!find_name(parts, correction_part)) return call("read the frequency", api_.getFrequency);
    double sum_hz = 0;
    for (const auto& part : parts)
        if (part != correction_part)
            sum_hz += call("read the frequency", api_.getFrequencyComponent, part.c_str());
    return sum_hz;
}

/// In ascending order, with those that touch joined. Empty if the driver does not say.
std::vector<FrequencyRange> Radio::reach() const {
    std::size_t count = 0;
    const std::unique_ptr<SoapySDRRange, void (*)(void*)> given{
        call("read the frequency range", api_.getFrequencyRange, &count), std::free};
    const std::span parts{given.get(), count};
    std::ranges::sort(parts, {}, &SoapySDRRange::minimum);
    std::vector<FrequencyRange> ranges;
    for (const auto& part : parts) {
        if (!ranges.empty() && part.minimum <= ranges.back().stop_hz)
            ranges.back().stop_hz = std::max(ranges.back().stop_hz, part.maximum);
        else
            ranges.push_back({part.minimum, part.maximum});
    }
    return ranges;
}

void Radio::require_reach(const std::vector<FrequencyRange>& sweep) const {
    if (sweep.empty()) return;
    const auto ranges = reach();
    std::vector<std::string> names(ranges.size());
    std::ranges::transform(ranges, names.begin(), spelled);
    for (const auto& wanted : sweep)
        if (!is_within(ranges, wanted))
            throw InputError{
                fmt::format("the sweep needs the radio from {}, but it tunes only from {}",
                            spelled(wanted), listed(names))};
}

void Radio::tune(std::optional<double> wanted_hz) {
    const CArguments keep_correction{SoapySettings::Pairs{{correction_part, "IGNORE"}}};
    if (wanted_hz)
        call("set the frequency", api_.setFrequency, *wanted_hz / crystal_, keep_correction.get());
    const double accepted = frequency_hz();
    if (!std::isfinite(accepted)) throw std::runtime_error{"the driver reports no frequency"};
    info_.center_hz = accepted * crystal_;
    if (wanted_hz && std::abs(info_.center_hz - *wanted_hz) > 1e-3 * info_.sample_rate_hz)
        warnings_.push_back(fmt::format("the radio is tuned to {}, not to {}",
                                        format_si(info_.center_hz, "Hz"),
                                        format_si(*wanted_hz, "Hz")));

    // Some drivers repeat whatever they were told, although the tuner has not locked.
    if (!is_within(reach(), {accepted, accepted}))
        warnings_.push_back(fmt::format("{} is outside the range that the driver gives",
                                        format_si(accepted, "Hz")));
}

void Radio::set_gains(const SoapySettings& settings) {
    const auto& gain = settings.radio.gain;
    if (!gain && settings.gains_db.empty()) return;
    const bool automatic = gain && gain->automatic;
    if (call("ask for automatic gain", api_.hasGainMode))
        call("set the gain mode", api_.setGainMode, automatic);
    else if (automatic)
        throw InputError{"the radio has no automatic gain; set 'gain' in dB"};

    const auto compare = [&](std::string_view what, double wanted, double accepted) {
        if (std::abs(accepted - wanted) > 1)
            warnings_.push_back(fmt::format("{} is {:g} dB, not {:g} dB", what, accepted, wanted));
    };
    if (automatic) gain_ = gain;
    if (gain && !automatic) {
        call("set the gain", api_.setGain, gain->db);
        gain_ = Gain{.db = call("read the gain", api_.getGain)};
        compare("the gain", gain->db, gain_->db);
    }
    for (const auto& [stage, db] : settings.gains_db) {
        const auto name = known_name("gain stage", stage, list("list the gains", api_.listGains));
        call("set a stage's gain", api_.setGainElement, name.c_str(), db);
        compare(name, db, call("read a stage's gain", api_.getGainElement, name.c_str()));
        if (!automatic) gain_.reset();
    }
}

Tuned Radio::retune(const Retune& change) {
    warnings_.clear();
    set_gains({.radio = {.gain = change.gain}});
    if (change.center_hz) tune(change.center_hz);
    return {info_.center_hz, gain_, true, warnings_};
}

std::string Radio::choose_format() {
    const auto offered = list("list the formats", api_.getStreamFormats);
    double scale = 0;
    const auto native = take_text(call("read the format", api_.getNativeStreamFormat, &scale));
    // A driver that does not say has the library answer CS16 for it, offered or not. Of the others,
    // CF32 comes first: only there is the scale of a converted stream agreed.
    for (const std::string_view wanted : {native.c_str(), "CF32", "CS16", "CS8", "CU8"}) {
        const auto row =
            std::ranges::find(sample_format_names, lower_case(wanted), &Named<SampleFormat>::name);
        if (row == sample_format_names.end() || !find_name(offered, wanted)) continue;
        info_.format = row->value;
        // Some drivers give the span of an integer format, twice what a sample can reach.
        const double share = scale / full_scale(info_.format);
        const bool reachable = share <= 1 || info_.format == SampleFormat::cf32;
        if (wanted == native && std::isnormal(share) && share > 0 && reachable)
            info_.full_scale = share;
        return std::string{wanted};
    }
    throw InputError{"the radio offers no complex format that spectrad reads, only " +
                     listed(offered)};
}

void Radio::start(const SoapySettings::Pairs& stream_args) {
    const auto format = choose_format();
    const CArguments arguments{stream_args};
    auto* const stream = api_.setupStream(device_.get(), SOAPY_SDR_RX, format.c_str(), &channel_, 1,
                                          arguments.get());
    check("set the stream up");
    stream_ = {stream, Stop{device_.get()}};
    if (const int error = api_.activateStream(device_.get(), stream, 0, 0, 0))
        throw std::runtime_error{"cannot start the stream: " + explain(error)};
}

Radio::Block Radio::read(std::span<std::byte> into, std::chrono::microseconds timeout) noexcept {
    Block block;
    if (rtl_buffers_) {
        block.samples = rtl_buffers_->read(into, block.flags, block.time_ns,
                                           static_cast<long>(timeout.count()));
        return block;
    }
    void* const buffer = into.data();
    block.samples = api_.readStream(device_.get(), stream_.get(), &buffer,
                                    into.size() / bytes_per_sample(info_.format), &block.flags,
                                    &block.time_ns, static_cast<long>(timeout.count()));
    return block;
}

std::string Radio::explain(int error) const {
    if (api_.lastStatus() != 0) return api_.lastError();
    return fmt::format("the driver reports {}", api_.errToStr(error));
}

void Radio::Unmake::operator()(SoapySDRDevice* device) const noexcept { library().unmake(device); }

void Radio::Stop::operator()(SoapySDRStream* stream) const noexcept {
    library().deactivateStream(device, stream, 0, 0);
    library().closeStream(device, stream);
}

}  // namespace spectrad::soapy
