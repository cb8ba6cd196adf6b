// A SoapySDR module whose search for radios hangs if FAKE_SOAPY_BROKEN is "hang", and else crashes.

#include <unistd.h>

#include <SoapySDR/Registry.hpp>
#include <cstdlib>
#include <string_view>

namespace {

SoapySDR::KwargsList find(const SoapySDR::Kwargs&) {
    const char* const how = std::getenv("FAKE_SOAPY_BROKEN");
    while (how && std::string_view{how} == "hang") ::pause();
    std::abort();
}

SoapySDR::Device* make(const SoapySDR::Kwargs&) { return nullptr; }

const SoapySDR::Registry registry{"broken", find, make, SOAPY_SDR_ABI_VERSION};

}  // namespace
