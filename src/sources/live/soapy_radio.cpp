#include "sources/live/soapy_radio.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/errors.h"
#include "core/text.h"
#include "core/units.h"
#include "sources/source.h"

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

std::string spelled(const FrequencyRange& range) {
    return format_si(range.start_hz, "Hz") + " to " + format_si(range.stop_hz, "Hz");
}

std::string spelled(double rate_hz) { return format_si(rate_hz, "S/s"); }

template <class Item>
std::string spelled(const std::vector<Item>& items) {
    std::vector<std::string> names(items.size());
    std::ranges::transform(items, names.begin(), [](const Item& item) { return spelled(item); });
    return listed(names);
}

bool is_within(const std::vector<FrequencyRange>& reach, const FrequencyRange& wanted) {
    return reach.empty() || std::ranges::any_of(reach, [&](const FrequencyRange& range) {
               return wanted.start_hz >= range.start_hz && wanted.stop_hz <= range.stop_hz;
           });
}

double nearest_within(const std::vector<FrequencyRange>& reach, double hz) {
    if (reach.empty()) return hz;
    const auto nearest = [hz](const FrequencyRange& range) {
        return std::min(std::max(hz, range.start_hz), range.stop_hz);
    };
    const auto distance = [&](const FrequencyRange& range) {
        return std::abs(nearest(range) - hz);
    };
    return nearest(std::ranges::min(reach, {}, distance));
}

}  // namespace

Radio::Radio(const SoapySettings& settings, const Tuning& tuning)
    : device_{settings.device, settings.channel}, sweeps_{!tuning.sweep.empty()} {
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
    device_.check("count the channels");
    if (device_.channel() >= channels)
        throw InputError{fmt::format("the radio has no 'channel' {}; it has {}, counted from 0",
                                     device_.channel(), channels)};

    // Settings and the antenna go first: they can change the ranges of all the rest.
    write_settings(settings);
    if (settings.antenna) {
        const auto antennas = device_.list("list the antennas", api_.listAntennas);
        device_.call("set the antenna", api_.setAntenna,
                     known_name("antenna", *settings.antenna, antennas).c_str());
    }
    require_reach(tuning.sweep);
    require_lock(tuning.center_hz);
    if (settings.radio.ppm) correct_crystal(*settings.radio.ppm);
    set_rate(tuning.sample_rate_hz.value());
    if (settings.bandwidth_hz)
        device_.call("set the bandwidth", api_.setBandwidth, *settings.bandwidth_hz);
    tune(tuning.center_hz);
    set_gain(first_gain(settings, tuning));
    // A driver that does not know says 0.
    if (const auto hz = device_.ask(api_.getBandwidth); hz && *hz > 0 && *hz < nominal_rate_hz())
        info_.bandwidth_hz = hz;
    const auto gains = api_.getGainRange(device_.get(), SOAPY_SDR_RX, device_.channel());
    if (api_.lastStatus() == 0 && gains.minimum < gains.maximum) {
        info_.least_gain_db = gains.minimum;
        info_.most_gain_db = gains.maximum;
    }
    info_.clip_level = device_.driver().clip_level;
    info_.gain_key_is_reduction = device_.driver().gains == Gains::reductions;
    start(settings.stream_args);
}

std::vector<std::string> Radio::setting_names() const {
    std::size_t count = 0;
    auto* const settings = api_.getSettingInfo(device_.get(), &count);
    device_.check("list the settings");
    std::vector<std::string> names;
    for (const auto& setting : std::span{settings, count}) names.emplace_back(setting.key);
    api_.ArgInfoList_clear(settings, count);
    return names;
}

void Radio::write_settings(const SoapySettings& settings) {
    const auto names = setting_names();
    // Some drivers take their settings from among the device's arguments, and others ignore them.
    for (const auto& [key, value] : parse_arguments(settings.device))
        if (const auto* const name = find_name(names, key)) write_setting(*name, value);
    for (const auto& [key, value] : settings.driver_settings) {
        // Some drivers take settings that they do not list, so this is no reason to refuse.
        const auto* const name = find_name(names, key);
        if (!name)
            warnings_.push_back(
                fmt::format("the driver lists no setting '{}', and may ignore it; it lists {}", key,
                            listed(names)));
        write_setting(name ? *name : key, value);
    }
    if (const auto on = settings.radio.bias_tee) {
        const auto name = std::ranges::find_first_of(names, bias_tee_settings);
        if (name != names.end())
            write_setting(*name, *on ? "true" : "false");
        else if (*on)
            throw InputError{"the radio has no 'bias_tee'; its settings are " + listed(names)};
    }
}

void Radio::write_setting(const std::string& key, const std::string& value) {
    const auto name = lower_case(key);
    written_[name] = lower_case(value);
    if (const auto& tuner = device_.rtl_tuner();
        name == "offset_tune" && tuner.shuns_offset_tuning) {
        if (is_on(name))
            warnings_.push_back(
                fmt::format("the {} has no '{}', so it is not sent", tuner.name, key));
        return;
    }
    api_.writeSetting(device_.get(), key.c_str(), value.c_str());
    device_.check(fmt::format("write the setting '{}'", key));
}

bool Radio::is_on(const std::string& setting) const {
    const auto found = written_.find(setting);
    return found != written_.end() && found->second != "0" && found->second != "false";
}

void Radio::correct_crystal(double ppm) {
    double by_driver = 0;
    if (device_.call("ask for frequency correction", api_.hasFrequencyCorrection)) {
        by_driver = device_.driver().whole_ppm ? std::round(ppm) : ppm;
        device_.call("set the frequency correction", api_.setFrequencyCorrection, by_driver);
    }
    crystal_ = (1 + ppm * 1e-6) / (1 + by_driver * 1e-6);
}

void Radio::set_rate(double wanted_hz) {
    // Where the driver's word is good, a shortfall that happens to match a listed rate is loss.
    const auto rates = device_.driver().rates;
    info_.listed_rates_hz = device_.listed_rates();
    if (rates != Rates::reported) info_.usual_rates_hz = info_.listed_rates_hz;
    const auto& usual = info_.usual_rates_hz;
    if (rates == Rates::listed_only && !usual.empty() && std::ranges::count(usual, wanted_hz) == 0)
        throw InputError{fmt::format("the radio has no 'sample_rate' of {}; it has {}",
                                     spelled(wanted_hz), spelled(usual))};
    device_.call("set the sample rate", api_.setSampleRate, wanted_hz);
    const double accepted = device_.call("read the sample rate", api_.getSampleRate);
    if (!(accepted >= 1 && accepted <= 1e10))
        throw std::runtime_error{fmt::format("the driver reports a sample rate of {}", accepted)};
    info_.sample_rate_hz = accepted * crystal_;
    if (std::abs(accepted - wanted_hz) > 1e-4 * wanted_hz)
        warnings_.push_back(fmt::format("the radio samples at {}, not at {}", spelled(accepted),
                                        spelled(wanted_hz)));
}

double Radio::frequency_hz() const {
    const auto parts = device_.list("list the tuning stages", api_.listFrequencies);
    if (!find_name(parts, correction_part))
        return device_.call("read the frequency", api_.getFrequency);
    double sum_hz = 0;
    for (const auto& part : parts)
        if (part != correction_part)
            sum_hz += device_.call("read the frequency", api_.getFrequencyComponent, part.c_str());
    return sum_hz;
}

/// In ascending order, with those that touch joined. Empty if the driver does not say.
std::vector<FrequencyRange> Radio::reach() const {
    // SoapyRTLSDR knows neither of these, and has the ranges of some tuners wrong.
    if (samples_directly()) return {rtl::direct_reach};
    if (const auto* const model = device_.rtl_model()) return {model->reach};
    if (const auto& tuner = device_.rtl_tuner(); !tuner.gains.empty()) return {tuner.reach};

    std::size_t count = 0;
    const std::unique_ptr<SoapySDRRange, void (*)(void*)> given{
        device_.call("read the frequency range", api_.getFrequencyRange, &count), std::free};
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
    for (const auto& wanted : sweep)
        if (!is_within(ranges, wanted))
            throw InputError{
                fmt::format("the sweep needs the radio from {}, but it tunes only from {}",
                            spelled(wanted), spelled(ranges))};
}

/// A sweep's ranges have been checked, and its hops are kept within reach.
void Radio::require_lock(std::optional<double> wanted_hz) const {
    if (!wanted_hz || sweeps_ || !device_.driver().echoes_frequency) return;
    const auto ranges = reach();
    // Many tuners lock a little beyond what is promised.
    const auto nearly_reaches = [&](const FrequencyRange& range) {
        return *wanted_hz >= 0.95 * range.start_hz && *wanted_hz <= 1.05 * range.stop_hz;
    };
    if (ranges.empty() || std::ranges::any_of(ranges, nearly_reaches)) return;
    const bool could_bypass = device_.driver().rtl_stick && *wanted_hz < rtl::direct_reach.stop_hz;
    throw InputError{fmt::format(
        "the radio cannot be tuned to {}: it tunes only from {}{}", format_si(*wanted_hz, "Hz"),
        spelled(ranges),
        could_bypass ? "; a stick that is wired for it needs 'settings: {direct_samp: 2}'" : "")};
}

void Radio::tune(std::optional<double> wanted_hz) {
    const CArguments keep_correction{SoapySettings::Pairs{{correction_part, "IGNORE"}}};
    const auto ranges = reach();
    // A hop may be aimed beside its range. The sweep learns from the answer that it cannot be.
    if (wanted_hz && sweeps_) wanted_hz = nearest_within(ranges, *wanted_hz);
    // Drivers drop a fraction of a hertz.
    const double asked =
        crystal_ == 1 ? wanted_hz.value_or(0) : std::round(wanted_hz.value_or(0) / crystal_);
    if (wanted_hz)
        device_.call("set the frequency", api_.setFrequency, asked, keep_correction.get());
    const double accepted = frequency_hz();
    if (!std::isfinite(accepted)) throw std::runtime_error{"the driver reports no frequency"};
    info_.center_hz = wanted_hz && accepted == asked ? *wanted_hz : accepted * crystal_;
    if (wanted_hz && std::abs(info_.center_hz - *wanted_hz) > 1e-3 * info_.sample_rate_hz)
        warnings_.push_back(fmt::format("the radio is tuned to {}, not to {}",
                                        format_si(info_.center_hz, "Hz"),
                                        format_si(*wanted_hz, "Hz")));

    // Some drivers repeat whatever they were told, although the tuner has not locked.
    if (!is_within(ranges, {accepted, accepted}))
        warnings_.push_back(fmt::format("{} is outside the range that the driver gives",
                                        format_si(accepted, "Hz")));
}

GainRequest Radio::first_gain(const SoapySettings& settings, const Tuning& tuning) const {
    GainRequest request{settings.radio.gain, settings.gains_db};
    const auto is_a_gain = [](const auto& setting) {
        const auto& [key, value] = setting;
        return key.find("gain") != key.npos || (key.find("agc") != key.npos && value != "false");
    };
    if (tuning.wants_steady_gain && request.empty() && std::ranges::none_of(written_, is_a_gain))
        return middle_gain(device_);
    return request;
}

void Radio::set_gain(const GainRequest& request) {
    info_.gain = set_gains(device_, request, warnings_);
    if (samples_directly()) info_.gain.reset();  // The gain is the tuner's, which is bypassed.
    if (is_on("digital_agc")) info_.gain = Gain{.automatic = true};
}

Tuned Radio::retune(const Retune& change) {
    require_lock(change.center_hz);
    warnings_.clear();
    if (change.gain) set_gain({change.gain});
    if (change.center_hz) tune(change.center_hz);
    return {info_.center_hz, info_.gain, true, warnings_};
}

std::string Radio::choose_format() {
    const auto offered = device_.list("list the formats", api_.getStreamFormats);
    double scale = 0;
    const auto native =
        take_text(device_.call("read the format", api_.getNativeStreamFormat, &scale));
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

void Radio::start(SoapySettings::Pairs stream_args) {
    const auto& driver = device_.driver();
    if (sweeps_ && device_.is_local() && stream_args.empty())
        for (const auto& pair : parse_arguments(driver.sweep_stream_args))
            stream_args.emplace_back(pair);
    const auto format = choose_format();
    const CArguments arguments{std::move(stream_args)};
    const auto channel = device_.channel();
    auto* const stream =
        api_.setupStream(device_.get(), SOAPY_SDR_RX, format.c_str(), &channel, 1, arguments.get());
    device_.check("set the stream up");
    stream_ = {stream, Stop{device_.get()}};
    // A driver that is to swap I and Q does so as it converts. Only a sweep is known to gain by
    // reading unsigned bytes directly.
    const bool direct = driver.buffers == Buffers::fragile_ring ||
                        (driver.buffers == Buffers::unsigned_bytes && sweeps_ && !is_on("iq_swap"));
    if (direct && device_.is_local() && info_.format == SampleFormat::cs8 &&
        api_.getNumDirectAccessBuffers(device_.get(), stream) > 0)
        buffers_.emplace(device_.get(), stream, driver.buffers);
    if (const int error = api_.activateStream(device_.get(), stream, 0, 0, 0))
        throw std::runtime_error{"cannot start the stream: " + explain(error)};
}

Block Radio::read(std::span<std::byte> into, std::chrono::microseconds timeout) noexcept {
    if (buffers_) return buffers_->read(into, static_cast<long>(timeout.count()));
    Block block;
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

void Radio::Stop::operator()(SoapySDRStream* stream) const noexcept {
    library().deactivateStream(device, stream, 0, 0);
    library().closeStream(device, stream);
}

}  // namespace spectrad::soapy
