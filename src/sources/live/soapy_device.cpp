#include "sources/live/soapy_device.h"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <set>

#include "core/text.h"
#include "sources/source.h"

namespace spectrad::soapy {
namespace {

/// SoapySDR hands out a device that is already open, and its users then split its samples and
/// undo each other's tuning.
struct OpenDevices {
    std::mutex mutex;
    std::set<const SoapySDRDevice*> all;
};

OpenDevices& open_devices() {
    // Never destroyed, since a capture thread may outlive main().
    static auto* const instance = new OpenDevices;
    return *instance;
}

bool claim(const SoapySDRDevice* device) {
    const std::lock_guard lock{open_devices().mutex};
    return open_devices().all.insert(device).second;
}

/// What the driver says of the radio that SoapySDR opens for these arguments.
Arguments first_found(const std::string& arguments) {
    std::size_t count = 0;
    auto* const found = library().enumerateStrArgs(arguments.c_str(), &count);
    auto first = count > 0 ? copy_of(*found) : parse_arguments(arguments);
    library().KwargsList_clear(found, count);
    return first;
}

}  // namespace

Device::Device(const std::string& arguments, std::size_t channel) : channel_{channel} {
    const auto& api = library();
    api.loadModules();  // Each time, so that installing a missing module needs no restart.
    auto* const device = api.makeStrArgs(arguments.c_str());
    if (!device) {
        std::string cause = api.lastError();
        if (cause.ends_with("no match")) cause = "no SoapySDR module for it is installed";
        if (cause.ends_with("no enumeration results")) cause = "no radio was found";
        throw std::runtime_error{cause +
                                 "; 'spectrad doctor' lists radios and what keeps them away"};
    }
    if (!claim(device)) {
        api.unmake(device);
        throw RadioInUse{
            "the radio is in use by another pipeline; give each a 'device' with its own serial, "
            "as 'spectrad doctor' lists them"};
    }
    device_.reset(device);
    identify(arguments);
    if (model_ && local_ && !rtl::library_knows(*model_))
        throw SourceRefused{fmt::format(
            "this stick is an RTL-SDR {}, which the installed librtlsdr does not know and would "
            "mistune; install {}",
            model_->product, rtl::library_advice)};
}

void Device::identify(const std::string& arguments) {
    // The device knows its driver where the arguments name none, or only a link to it.
    driver_ = &driver_named(take_text(library().getDriverKey(get())));
    if (driver_->name.empty()) driver_ = &driver_named(parse_arguments(arguments)["driver"]);
    if (driver_->buffers == Buffers::unused && !driver_->rtl_stick) return;

    auto found = first_found(arguments);
    local_ = found["driver"] == driver_->name;
    if (!driver_->rtl_stick) return;
    tuner_ = rtl::tuner_named(take_text(library().getHardwareKey(get())));
    model_ = rtl::model_of(found["product"]);
}

void Device::check(std::string_view what) const {
    if (library().lastStatus() != 0)
        throw std::runtime_error{fmt::format("cannot {}: {}", what, library().lastError())};
}

std::vector<double> Device::listed_rates() const {
    std::size_t count = 0;
    const std::unique_ptr<double, void (*)(void*)> given{
        call("list the sample rates", library().listSampleRates, &count), std::free};
    std::vector<double> rates{given.get(), given.get() + count};
    // Its module leaves out the rate that a stick is most often run at.
    if (driver().rtl_stick && std::ranges::count(rates, 2.4e6) == 0) rates.push_back(2.4e6);
    std::ranges::sort(rates);
    return rates;
}

void Device::Unmake::operator()(SoapySDRDevice* device) const noexcept {
    {
        // First, because the next device may be made at the same address.
        const std::lock_guard lock{open_devices().mutex};
        open_devices().all.erase(device);
    }
    library().unmake(device);
}

std::string listed(const std::vector<std::string>& names) {
    return names.empty() ? "none" : printable(fmt::format("{}", fmt::join(names, ", ")));
}

const std::string* find_name(const std::vector<std::string>& names, std::string_view wanted) {
    const auto found = std::ranges::find(names, lower_case(wanted), lower_case);
    return found == names.end() ? nullptr : &*found;
}

std::string known_name(std::string_view kind, std::string_view wanted,
                       const std::vector<std::string>& names) {
    if (const auto* const name = find_name(names, wanted)) return *name;
    throw InputError{
        fmt::format("the radio has no {} '{}'; it has {}", kind, printable(wanted), listed(names))};
}

}  // namespace spectrad::soapy
