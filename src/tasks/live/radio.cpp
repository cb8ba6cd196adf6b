#include "tasks/live/radio.h"

#include <fmt/format.h>

#include "config/edits.h"
#include "core/log.h"
#include "diagnosis/radio_survey.h"
#include "sources/live/soapy_drivers.h"

namespace spectrad::live {
namespace {

/// The most that an RTL stick gives without loss, and little work for any board.
constexpr double usual_rate_hz = 2.4e6;

/// Opens it for a moment.
double rate_of(const std::string& device) {
    return config::nearest_rate(soapy::listed_rates(device).hz, usual_rate_hz);
}

std::runtime_error none_found(const diagnosis::RadioSurvey& survey,
                              std::vector<std::string> notes) {
    std::vector<std::string> drivers;
    for (const auto& module : survey.modules) {
        for (const auto& driver : module.drivers)
            if (driver != "audio") drivers.push_back(driver);
        if (!module.failure.empty())
            notes.push_back("the module " + module.path + ' ' + module.failure);
    }
    notes.insert(
        notes.begin(),
        !survey.failure.empty() ? "USB radios need SoapySDR: " + survey.failure
        : drivers.empty()
            ? "SoapySDR has no module to look with, such as Debian's soapysdr-module-rtlsdr"
            : fmt::format("looked with SoapySDR's drivers {}", fmt::join(drivers, ", ")));
    return std::runtime_error{fmt::format(
        "found no radio to use: {}. 'spectrad doctor' says what is missing. For a server, add "
        "-d rtl_tcp://HOST:PORT; to try it without a radio, add -d simulated",
        fmt::join(notes, "; "))};
}

Radio first_free_radio(const Request& request) {
    const auto survey = diagnosis::survey_radios();
    std::vector<std::string> devices, notes;
    // Those on this machine go first. A sound card is no radio, unless -d says so.
    for (const bool remote : {false, true})
        for (const auto& module : survey.modules)
            for (const auto& radio : module.radios)
                if (const auto driver = soapy::parse_arguments(radio.device)["driver"];
                    driver != "audio" && (driver == "remote") == remote)
                    devices.push_back(radio.device);
    if (devices.size() > 1) log::info("-d chooses among the radios: {}", fmt::join(devices, "; "));
    for (const auto& device : devices) {
        try {
            const double rate_hz = rate_of(device);
            return {{"soapy", device}, request.rate_hz.value_or(rate_hz)};
        } catch (const std::runtime_error& error) {
            notes.push_back(fmt::format("'{}' cannot be opened: {}", device, error.what()));
        }
    }
    throw none_found(survey, std::move(notes));
}

}  // namespace

Radio choose_radio(const Request& request) {
    if (request.device.empty()) return first_free_radio(request);
    Radio radio{power::radio_named(request.device), request.rate_hz.value_or(usual_rate_hz)};
    if (request.rate_hz) return radio;
    radio.rate_is_guessed = radio.type == "rtl_tcp";
    try {
        if (radio.type == "soapy" && !radio.stick_tuner) radio.rate_hz = rate_of(radio.place);
    } catch (const std::runtime_error& error) {
        throw std::runtime_error{fmt::format("-d {}: {}", request.device, error.what())};
    }
    return radio;
}

}  // namespace spectrad::live
