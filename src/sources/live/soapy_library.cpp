#include "sources/live/soapy_library.h"

#include <SoapySDR/Logger.h>
#include <dlfcn.h>

#include <cstdlib>
#include <memory>
#include <mutex>

#include "core/log.h"
#include "core/text.h"

namespace spectrad::soapy {
namespace {

/// Drivers repeat themselves at every retry and overflow, so each minute passes only a few lines.
void pass_on(SoapySDRLogLevel level, const char* message) {
    if (level > SOAPY_SDR_WARNING || !message) return;
    static std::mutex mutex;
    static log::RateLimit minute;
    static int lines_left = 0;
    {
        const std::lock_guard lock{mutex};
        if (minute.allow()) lines_left = 5;
        if (lines_left == 0) return;
        --lines_left;
    }
    log::warning("SoapySDR: {}", trimmed(message));
}

template <class Function>
void find(void* handle, const char* name, Function& function) {
    function = reinterpret_cast<Function>(::dlsym(handle, name));
    if (!function) throw std::runtime_error{fmt::format("the SoapySDR library lacks {}", name)};
}

void* open_library() {
    // Releases have the first name. Builds of the development branch have the others.
    for (const char* name : {"libSoapySDR.so.0.8", "libSoapySDR.so.0.8-3", "libSoapySDR.so.0.8-2"})
        if (void* const handle = ::dlopen(name, RTLD_NOW)) return handle;
    throw std::runtime_error{
        "the SoapySDR 0.8 library is not installed; on Debian it comes with the radio's module, "
        "such as soapysdr-module-rtlsdr"};
}

Library load() {
    void* const handle = open_library();
    Library loaded;
#define SPECTRAD_FIND(prefix, name) find(handle, #prefix #name, loaded.name);
#define SPECTRAD_FIND_DEVICE(name) SPECTRAD_FIND(SoapySDRDevice_, name)
    SPECTRAD_SOAPY_DEVICE_CALLS(SPECTRAD_FIND_DEVICE)
    SPECTRAD_SOAPY_OTHER_CALLS(SPECTRAD_FIND)
    SPECTRAD_FIND_DEVICE(setupStream)

    decltype(&SoapySDR_registerLogHandler) register_handler = nullptr;
    find(handle, "SoapySDR_registerLogHandler", register_handler);
    register_handler(pass_on);
    return loaded;
}

}  // namespace

const Library& library() {
    static const Library instance = load();
    return instance;
}

std::string take_text(char* text) {
    const std::unique_ptr<char, void (*)(void*)> owner{text, std::free};
    return text ? text : "";
}

std::vector<std::string> take_texts(char** texts, std::size_t count) {
    if (!texts) return {};
    std::vector<std::string> copies{texts, texts + count};
    library().Strings_clear(&texts, count);
    return copies;
}

Arguments copy_of(const SoapySDRKwargs& arguments) {
    Arguments copy;
    for (std::size_t index = 0; index < arguments.size; ++index)
        copy[arguments.keys[index]] = arguments.vals[index];
    return copy;
}

}  // namespace spectrad::soapy
