#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <set>

#include "core/text.h"
#include "diagnosis/findings.h"
#include "sources/live/rtl_sticks.h"
#include "sources/live/soapy_drivers.h"

namespace spectrad::diagnosis {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view dvb_driver = "dvb_usb_rtl28xxu";

struct RadioKind {
    std::string_view name, driver;
    std::string_view module;  ///< Completes the name of Debian's package, soapysdr-module-...
    std::string_view usb_ids;
};

constexpr std::array radio_kinds{
    RadioKind{"RTL-SDR", "rtlsdr", "rtlsdr",
              "0bda:2832 0bda:2838 0413:6680 0413:6f0f 0458:707f 0ccd:00a9 0ccd:00b3 0ccd:00b4 "
              "0ccd:00b5 0ccd:00b7 0ccd:00b8 0ccd:00b9 0ccd:00c0 0ccd:00c6 0ccd:00d3 0ccd:00d7 "
              "0ccd:00e0 1554:5020 15f4:0131 15f4:0133 185b:0620 185b:0650 185b:0680 1b80:d393 "
              "1b80:d394 1b80:d395 1b80:d397 1b80:d398 1b80:d39d 1b80:d3a4 1b80:d3a8 1b80:d3af "
              "1b80:d3b0 1d19:1101 1d19:1102 1d19:1103 1d19:1104 1f4d:a803 1f4d:b803 1f4d:c803 "
              "1f4d:d286 1f4d:d803"},
    RadioKind{"Airspy", "airspy", "airspy", "1d50:60a1"},
    RadioKind{"HackRF", "hackrf", "hackrf", "1d50:6089 1d50:604b 1d50:cc15"},
    RadioKind{"bladeRF", "bladerf", "bladerf", "2cf0:5246 2cf0:5250 1d50:6066"},
    RadioKind{"LimeSDR", "lime", "lms7", "1d50:6108"},
    RadioKind{"USRP B200", "uhd", "uhd", "2500:0020 2500:0021 2500:0022"},
};

struct UsbRadio {
    const RadioKind& kind;
    std::string vendor, product;
    fs::path folder;  ///< In /sys.

    std::string name() const {
        return fmt::format("{} on USB port {}", kind.name, folder.filename().string());
    }
};

std::vector<UsbRadio> usb_radios(const Machine& machine) {
    std::vector<UsbRadio> radios;
    for (const auto& folder : machine.list("/sys/bus/usb/devices", "")) {
        const auto vendor = machine.read(folder / "idVendor");
        const auto product = machine.read(folder / "idProduct");
        if (vendor.size() != 4 || product.size() != 4) continue;
        for (const auto& kind : radio_kinds)
            if (kind.usb_ids.find(fmt::format("{}:{}", vendor, product)) != kind.usb_ids.npos)
                radios.push_back({kind, vendor, product, folder});
    }
    return radios;
}

/// The kernel driver of any of the radio's interfaces is `driver`.
bool is_held_by(const Machine& machine, const UsbRadio& radio, std::string_view driver) {
    return std::ranges::any_of(machine.list(radio.folder, ":"), [&](const fs::path& interface) {
        std::error_code error;
        return fs::read_symlink(machine.locate(interface / "driver"), error).filename() == driver;
    });
}

std::string fix_for_access(const Machine& machine, const UsbRadio& radio, const fs::path& node,
                           int error) {
    // A container lacks the node, and the device cgroup refuses with EPERM. File modes give EACCES.
    if (error != EACCES)
        return "Allow USB devices: '--device /dev/bus/usb' for a container, "
               "'DeviceAllow=char-usb_device rw' in a systemd unit.";
    struct stat file {};
    ::stat(machine.locate(node).c_str(), &file);
    const auto group = machine.group_name(file.st_gid);
    if ((file.st_mode & S_IWGRP) != 0 && group != "root")
        return fmt::format("Run 'sudo usermod -aG {} $USER' and log in again.", group);
    return fmt::format(
        R"(Put SUBSYSTEM=="usb", ATTRS{{idVendor}}=="{}", ATTRS{{idProduct}}=="{}", )"
        R"(GROUP="plugdev", MODE="0660" into /etc/udev/rules.d/60-radio.rules, plug the radio in )"
        "again, and join the group plugdev.",
        radio.vendor, radio.product);
}

void examine_usb_radio(const Machine& machine, const UsbRadio& radio, bool has_module,
                       Findings& findings) {
    // usbfs is what holds an interface for a program.
    findings.push_back(
        {"usb_radio",
         radio.name() + (is_held_by(machine, radio, "usbfs") ? ", in use by a program" : "")});
    if (!has_module)
        findings.push_back(
            {"no_soapy_module",
             fmt::format("The {} has no SoapySDR module, which a 'soapy' source needs.",
                         radio.name()),
             fmt::format("Run 'sudo apt install soapysdr-module-{}'.", radio.kind.module)});

    const fs::path node =
        fmt::format("/dev/bus/usb/{:0>3}/{:0>3}", machine.read(radio.folder / "busnum"),
                    machine.read(radio.folder / "devnum"));
    if (const int error = machine.has(node) ? machine.access_error(machine.locate(node)) : ENOENT)
        findings.push_back({"no_usb_permission",
                            fmt::format("The {} cannot be opened as {}: {}.", radio.name(),
                                        node.string(), error_text(error)),
                            fix_for_access(machine, radio, node, error)});

    if (is_held_by(machine, radio, dvb_driver))
        findings.push_back(
            {"dvb_driver",
             fmt::format("The kernel's DVB television driver holds the {}.", radio.name()),
             fmt::format("Run 'sudo modprobe -r {0}', and put 'blacklist {0}' into "
                         "/etc/modprobe.d/no-dvb.conf.",
                         dvb_driver)});
}

void examine_found_radios(const std::vector<FoundRadio>& radios, Findings& findings) {
    std::set<std::string> shared;
    for (const auto& radio : radios) {
        findings.push_back(
            {"radio", fmt::format("{}; use device: \"{}\"", radio.label, radio.device)});
        if (!radio.unknown_model.empty())
            findings.push_back(
                {"old_librtlsdr",
                 fmt::format("The radio \"{}\" is an RTL-SDR {}, which the installed librtlsdr "
                             "does not know and would mistune.",
                             radio.device, radio.unknown_model),
                 fmt::format("Install {}.", rtl::library_advice)});

        auto arguments = soapy::parse_arguments(radio.device);
        // One radio may be listed once for each of its modes, and then the labels differ.
        const auto alike = std::ranges::count_if(radios, [&](const FoundRadio& other) {
            return other.device == radio.device &&
                   (other.label == radio.label ||
                    soapy::driver_named(arguments["driver"]).rtl_stick);
        });
        if (alike < 2 || !arguments.contains("serial") || !shared.insert(radio.device).second)
            continue;
        findings.push_back(
            {"equal_serials",
             fmt::format("{} radios have the serial {}, so only the first can be opened.", alike,
                         arguments["serial"]),
             "Give each its own. For an RTL stick, plug it in alone and run 'rtl_eeprom -s "
             "NAME'."});
    }
}

}  // namespace

Findings examine_radios(const Machine& machine, const RadioSurvey& survey) {
    Findings findings;
    std::set<std::string> drivers;
    for (const auto& module : survey.modules)
        drivers.insert(module.drivers.begin(), module.drivers.end());
    // Neither is a problem until there is a radio: other sources do without SoapySDR.
    if (!survey.failure.empty())
        findings.push_back({"no_soapy", "No 'soapy' source can run: " + survey.failure});
    else
        findings.push_back(
            {"soapy_drivers", drivers.empty()
                                  ? "SoapySDR has no modules"
                                  : fmt::format("SoapySDR drivers: {}", fmt::join(drivers, ", "))});

    bool any_radio = false;
    for (const auto& module : survey.modules) {
        examine_found_radios(module.radios, findings);
        any_radio = any_radio || !module.radios.empty();
        if (!module.failure.empty())
            findings.push_back(
                {"broken_soapy_module",
                 fmt::format("The SoapySDR module {} {}.", module.path, module.failure),
                 "Install it again, or remove it. Meanwhile give 'device' another module's "
                 "driver."});
    }
    const auto plugged_in = usb_radios(machine);
    for (const auto& radio : plugged_in)
        examine_usb_radio(machine, radio, drivers.contains(std::string{radio.kind.driver}),
                          findings);
    if (!any_radio && plugged_in.empty()) findings.push_back({"no_radio", "No radio was found"});
    return findings;
}

}  // namespace spectrad::diagnosis
