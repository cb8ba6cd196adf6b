#include "diagnosis/radio_survey.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "core/text.h"
#include "engine/gpu/child_process.h"
#include "sources/live/rtl_sticks.h"
#include "sources/live/soapy_library.h"

namespace spectrad::diagnosis {
namespace {

/// It is followed by a module's path, or by an empty word to have the modules listed.
constexpr std::string_view child_command = "--internal-radio-survey";
std::size_t own_argument_count = 0;
/// Some modules search the network for a few seconds.
constexpr gpu::Patience patience{std::chrono::seconds{10}, std::chrono::seconds{30}};

/// The first letter of each line that a child writes.
enum class Line : char {
    module = 'm',
    driver = 'd',
    radio = 'r',
    label = 'l',
    unknown_model = 'u',
    failure = 'f',
    end = '.'
};

void tell(Line kind, std::string_view text = {}) {
    ::dprintf(gpu::answer_descriptor, "%c%s\n", static_cast<char>(kind), printable(text).c_str());
}

void tell_modules() {
    std::size_t count = 0;
    char** const paths = soapy::library().listModules(&count);
    for (const auto& path : soapy::take_texts(paths, count)) tell(Line::module, path);
}

void tell_radios(const std::string& driver) {
    const auto& api = soapy::library();
    const auto query = "driver=" + driver;
    std::size_t count = 0;
    auto* const found = api.enumerateStrArgs(query.c_str(), &count);
    for (const auto& arguments : std::span{found, count}) {
        auto radio = soapy::copy_of(arguments);
        auto device = query;
        for (const std::string key : {"serial", "remote", "addr", "uri", "device_id"})
            if (!radio[key].empty()) device.append(",").append(key).append("=").append(radio[key]);
        tell(Line::radio, device);
        tell(Line::label, radio["label"].empty() ? driver : radio["label"]);
        const auto* const model =
            soapy::driver_named(driver).rtl_stick ? rtl::model_of(radio["product"]) : nullptr;
        if (model && !rtl::library_knows(*model)) tell(Line::unknown_model, model->product);
    }
    api.KwargsList_clear(found, count);
}

void tell_of_module(const char* path) {
    const auto& api = soapy::library();
    if (const auto error = soapy::take_text(api.loadModule(path)); !error.empty())
        return tell(Line::failure, "cannot be loaded: " + error);
    auto drivers = api.getLoaderResult(path);
    for (const auto& [driver, error] : soapy::copy_of(drivers)) {
        tell(Line::driver, driver);
        if (error.empty())
            tell_radios(driver);
        else
            tell(Line::failure, "cannot be used: " + error);
    }
    api.Kwargs_clear(&drivers);
}

/// Adds what a child says of `module` to it, and any module that the child names to `listed`.
void ask(SoapyModule& module, std::vector<SoapyModule>& listed) {
    auto command = gpu::own_command(own_argument_count);
    command.arguments.insert(command.arguments.end(), {std::string{child_command}, module.path});
    const auto death = gpu::run_child(command, patience, {}, [&](std::string_view line) {
        if (line.empty()) return true;
        const auto kind = static_cast<Line>(line.front());
        const std::string text{line.substr(1)};
        if (kind == Line::module) listed.push_back({text});
        if (kind == Line::driver) module.drivers.push_back(text);
        if (kind == Line::radio) module.radios.push_back({.device = text});
        if (kind == Line::label && !module.radios.empty()) module.radios.back().label = text;
        if (kind == Line::unknown_model && !module.radios.empty())
            module.radios.back().unknown_model = text;
        if (kind == Line::failure) module.failure = text;
        return kind != Line::end;
    });
    if (death) module.failure = death->what;
}

}  // namespace

void serve_radio_survey_if_asked(int argc, const char* const* argv) {
    own_argument_count = std::max(argc, 1) - 1;
    if (argc != 3 || argv[1] != child_command) return;
    gpu::become_child();
    try {
        if (*argv[2] == '\0')
            tell_modules();
        else
            tell_of_module(argv[2]);
    } catch (const std::exception& error) {
        tell(Line::failure, error.what());
    }
    tell(Line::end);
    std::_Exit(0);
}

RadioSurvey survey_radios() {
    RadioSurvey survey;
    try {
        SoapyModule library;
        ask(library, survey.modules);
        survey.failure = library.failure;
        std::vector<SoapyModule> none;
        for (auto& module : survey.modules) ask(module, none);
    } catch (const std::exception& error) {
        survey.failure = error.what();
    }
    return survey;
}

}  // namespace spectrad::diagnosis
