#include <fmt/core.h>
#include <unistd.h>

#include "diagnosis/findings.h"
#include "support/catch.h"
#include "support/temporary_folder.h"

using namespace spectrad;
using namespace spectrad::diagnosis;
namespace fs = std::filesystem;

namespace {

/// A machine with a hub and an RTL-SDR stick that is ready for use.
struct UsbBus {
    UsbBus() {
        plug("usb1", "1d6b", "0002", "1");
        node = plug("1-1.2", "0bda", "2838", "7");
        root.write("etc/group", fmt::format("radio:x:{}:\n", ::getegid()));
    }

    fs::path plug(const std::string& port, const char* vendor, const char* product,
                  const std::string& number) const {
        const auto folder = fs::path{"sys/bus/usb/devices"} / port;
        root.write(folder / "idVendor", vendor);
        root.write(folder / "idProduct", product);
        root.write(folder / "busnum", "1\n");
        root.write(folder / "devnum", number + "\n");
        root.write(folder / (port + ":1.0") / "bInterfaceNumber", "00\n");
        return root.write("dev/bus/usb/001/00" + number, "");
    }

    void bind(const std::string& driver) const {
        fs::create_symlink("../../bus/usb/drivers/" + driver,
                           root.path() / "sys/bus/usb/devices/1-1.2/1-1.2:1.0/driver");
    }

    /// The problems as "id: cause Fix: fix", or the facts, a line each.
    std::string report(bool problems) const {
        std::string text;
        for (const auto& it : examine_radios(machine, survey))
            if (it.is_problem() == problems)
                text += problems ? fmt::format("{}: {} Fix: {}\n", it.id, it.text, it.fix)
                                 : it.text + '\n';
        return text;
    }
    std::string problems() const { return report(true); }
    std::string facts() const { return report(false); }

    test::TemporaryFolder root;
    fs::path node;
    Machine machine{root.path()};
    RadioSurvey survey{.modules = {{"rtl.so", {"rtlsdr"}, {{"Stick", "driver=rtlsdr,serial=1"}}}}};
};

}  // namespace

TEST_CASE_METHOD(UsbBus, "a radio that is ready is listed with its device string") {
    bind("usbfs");
    CHECK(problems().empty());
    CHECK(facts() ==
          "SoapySDR drivers: rtlsdr\nStick; use device: \"driver=rtlsdr,serial=1\"\n"
          "RTL-SDR on USB port 1-1.2, in use by a program\n");
}

TEST_CASE_METHOD(UsbBus, "no radio and no SoapySDR are no problem") {
    fs::remove_all(root.path() / "sys/bus/usb/devices/1-1.2");
    survey = {"it is not installed"};
    CHECK(problems().empty());
    CHECK(facts() == "No 'soapy' source can run: it is not installed\nNo radio was found\n");
}

TEST_CASE_METHOD(UsbBus, "a radio's missing module is named") {
    plug("1-1.3", "1d50", "6089", "8");
    CHECK(problems() ==
          "no_soapy_module: The HackRF on USB port 1-1.3 has no SoapySDR module, which a 'soapy' "
          "source needs. Fix: Run 'sudo apt install soapysdr-module-hackrf'.\n");
    survey = {"it is not installed"};
    CHECK_THAT(problems(), contains_text("soapysdr-module-rtlsdr"));
}

TEST_CASE_METHOD(UsbBus, "each reason why a USB device cannot be opened has its own fix") {
    machine.access_error = [](const auto&) { return EACCES; };
    fs::permissions(node, fs::perms{0664});
    CHECK_THAT(problems(), contains_text("no_usb_permission: The RTL-SDR on USB port 1-1.2 cannot "
                                         "be opened as /dev/bus/usb/001/007: Permission denied."));
    CHECK_THAT(problems(), contains_text("usermod -aG radio"));
    // With no udev rule, the node is root's.
    root.write("etc/group", fmt::format("root:x:{}:\n", ::getegid()));
    CHECK_THAT(problems(), contains_text(R"(ATTRS{idVendor}=="0bda", ATTRS{idProduct}=="2838")"));
    machine.access_error = [](const auto&) { return EPERM; };
    CHECK_THAT(problems(), contains_text("DeviceAllow=char-usb_device"));
    machine.access_error = [](const auto&) { return 0; };
    fs::remove(node);
    CHECK_THAT(problems(), contains_text("--device /dev/bus/usb"));
}

TEST_CASE_METHOD(UsbBus, "the television driver is named when it holds the stick") {
    bind("dvb_usb_rtl28xxu");
    CHECK_THAT(problems(), contains_text("dvb_driver: The kernel's DVB television driver holds"));
    CHECK_THAT(problems(), contains_text("blacklist dvb_usb_rtl28xxu"));
}

TEST_CASE_METHOD(UsbBus, "radios with one serial are named once, and one radio's modes are not") {
    auto& radios = survey.modules.at(0).radios;
    radios.push_back({"Another make", "driver=rtlsdr,serial=1"});
    radios.push_back({"Stick", "driver=rtlsdr,serial=2"});
    radios.push_back({"RSPduo, single", "driver=sdrplay,serial=3"});
    radios.push_back({"RSPduo, dual", "driver=sdrplay,serial=3"});
    CHECK(problems() ==
          "equal_serials: 2 radios have the serial 1, so only the first can be opened. Fix: Give "
          "each its own. For an RTL stick, plug it in alone and run 'rtl_eeprom -s NAME'.\n");
}
