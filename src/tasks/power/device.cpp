#include "tasks/power/device.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "config/tree.h"
#include "core/errors.h"
#include "core/log.h"
#include "sources/live/rtl_tcp_protocol.h"
#include "sources/live/soapy_drivers.h"
#include "sources/live/soapy_library.h"

namespace spectrad::power {
namespace {

using config::map, config::scalar;
using Keys = std::vector<config::Node>;

constexpr std::string_view rtl_tcp_scheme = "rtl_tcp://";

bool is_soapy_string(std::string_view name) {
    return !name.starts_with(rtl_tcp_scheme) && name.find('=') != name.npos;
}

struct Stick {
    std::string serial, tuner;
};

std::vector<Stick> find_sticks() {
    const auto& api = soapy::library();
    api.loadModules();
    std::size_t count = 0;
    auto* const found = api.enumerateStrArgs("driver=rtlsdr", &count);
    std::vector<Stick> sticks;
    for (const auto& arguments : std::span{found, count}) {
        auto facts = soapy::copy_of(arguments);
        sticks.push_back({facts["serial"], facts["tuner"]});
    }
    api.KwargsList_clear(found, count);
    return sticks;
}

/// In rtl_power's order: an index, a whole serial, the start of one, the end of one.
std::optional<std::size_t> index_of(const std::string& name, const std::vector<Stick>& sticks) {
    char* end = nullptr;
    const auto number = std::strtoull(name.c_str(), &end, 0);
    if (*end == '\0' && number < sticks.size()) return static_cast<std::size_t>(number);
    for (int rule = 0; rule < 3; ++rule) {
        for (std::size_t i = 0; i < sticks.size(); ++i) {
            const auto& serial = sticks[i].serial;
            const std::array fits{serial == name, serial.starts_with(name), serial.ends_with(name)};
            if (fits.at(rule)) return i;
        }
    }
    return std::nullopt;
}

Stick choose_stick(const std::string& name) {
    const auto sticks = find_sticks();
    if (sticks.empty())
        throw std::runtime_error{
            "no RTL stick was found; one needs SoapySDR's rtlsdr module (Debian's "
            "soapysdr-module-rtlsdr), and 'spectrad doctor' says what is missing"};
    const auto index = index_of(name, sticks);
    if (!index) {
        std::vector<std::string> known;
        known.reserve(sticks.size());
        for (const auto& stick : sticks)
            known.push_back(fmt::format("{} (serial {})", known.size(), stick.serial));
        throw std::runtime_error{
            fmt::format("-d {}: no such stick; there is {}", name, fmt::join(known, ", "))};
    }
    const auto& stick = sticks[*index];
    if (&*std::ranges::find(sticks, stick.serial, &Stick::serial) != &stick)
        throw std::runtime_error{fmt::format(
            "-d {}: an earlier stick also has the serial {}, and SoapySDR would open that one; "
            "give each its own with rtl_eeprom -s",
            name, stick.serial)};
    return stick;
}

/// Like rtl_power, this turns a stick's bias tee off unless it is asked for.
Keys radio_keys(std::string_view type, const Request& request, const Gain& gain) {
    return {scalar("type", type), gain.automatic ? scalar("gain", "auto") : scalar("gain", gain.db),
            scalar("ppm", request.ppm), scalar("bias_tee", request.bias_tee)};
}

Keys rtl_tcp_keys(const std::string& address, const Request& request) {
    auto keys = radio_keys("rtl_tcp", request, request.gain);
    keys.push_back(scalar("address", address));
    keys.push_back(
        scalar("direct_sampling", std::array{"off", "i", "q"}.at(request.direct_sampling)));
    if (request.offset_tuning) keys.push_back(scalar("offset_tuning", true));
    return keys;
}

Keys soapy_keys(const std::string& device, const Request& request, const Gain& gain) {
    Keys settings;
    if (request.direct_sampling > 0)
        settings.push_back(scalar("direct_samp", request.direct_sampling));
    if (request.offset_tuning) settings.push_back(scalar("offset_tune", true));
    auto keys = radio_keys("soapy", request, gain);
    keys.insert(keys.end(), {scalar("device", device), map("settings", settings)});
    if (!request.antenna.empty()) keys.push_back(scalar("antenna", request.antenna));
    if (request.channel) keys.push_back(scalar("channel", *request.channel));
    return keys;
}

/// Each of a stick's buffers costs two wake-ups, and each retune three buffers. A sweep's own
/// choice is small ones, which suit short hops.
Keys buffer_keys(double hop_samples) {
    constexpr int least = 1 << 15, most = 1 << 17, held = 1 << 21;
    for (int samples = most; samples >= least; samples /= 2)
        if (hop_samples >= 32.0 * samples)
            return {scalar("bufflen", 2 * samples), scalar("buffers", held / samples),
                    scalar("asyncBuffs", held / samples / 2)};
    return {};
}

}  // namespace

Gain NamedRadio::gain_for(Gain wanted) const {
    if (stick_tuner && !wanted.automatic)
        wanted.db = rtl_tcp::nearest_gain_db(*stick_tuner, wanted.db);
    return wanted;
}

NamedRadio radio_named(const std::string& name) {
    if (name == "simulated") return {"simulated"};
    if (name.starts_with(rtl_tcp_scheme)) return {"rtl_tcp", name.substr(rtl_tcp_scheme.size())};
    if (is_soapy_string(name)) return {"soapy", name};
    const auto stick = choose_stick(name);
    return {"soapy", "driver=rtlsdr,serial=" + stick.serial, stick.tuner};
}

std::vector<double> only_rates_hz(const Request& request) {
    if (request.rate_hz || !is_soapy_string(request.device)) return {};
    const auto& driver = soapy::driver_named(soapy::parse_arguments(request.device)["driver"]);
    if (driver.rates == soapy::Rates::reported) return {};  // Opening a radio can take seconds.
    try {
        auto listed = soapy::listed_rates(request.device);
        return listed.exclusive ? std::move(listed.hz) : std::vector<double>{};
    } catch (const std::runtime_error&) {
        return {};  // The pipeline meets the same failure, and reports it.
    }
}

Keys source_keys(const Request& request, double hop_samples) {
    const auto radio = radio_named(request.device);
    if (radio.type != "soapy" && (request.channel || !request.antenna.empty()))
        throw InputError{"-a and -C are for a radio that SoapySDR drives"};
    if (radio.type == "simulated") {
        if (!request.gain.automatic || request.ppm != 0 || request.direct_sampling > 0 ||
            request.offset_tuning || request.bias_tee)
            log::info("-g, -p, -D, -O and -T have no effect on the simulated radio");
        return {scalar("type", "simulated")};
    }
    if (radio.type == "rtl_tcp") return rtl_tcp_keys(radio.place, request);
    auto keys = soapy_keys(radio.place, request, radio.gain_for(request.gain));
    if (const auto buffers = buffer_keys(hop_samples); radio.stick_tuner && !buffers.empty())
        keys.push_back(map("stream_args", buffers));
    return keys;
}

}  // namespace spectrad::power
