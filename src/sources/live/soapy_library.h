#pragma once

#include <SoapySDR/Device.h>
#include <SoapySDR/Modules.h>

#include <string>
#include <vector>

#include "sources/live/soapy_drivers.h"

namespace spectrad::soapy {

// clang-format off
#define SPECTRAD_SOAPY_DEVICE_CALLS(X) \
    X(lastStatus) X(lastError) X(enumerateStrArgs) X(makeStrArgs) X(unmake) X(getNumChannels) \
    X(getStreamFormats) X(getNativeStreamFormat) X(closeStream) X(activateStream) \
    X(deactivateStream) X(readStream) X(listAntennas) X(setAntenna) X(hasFrequencyCorrection) \
    X(setFrequencyCorrection) X(listGains) X(hasGainMode) X(setGainMode) X(setGain) X(getGain) \
    X(setGainElement) X(getGainElement) X(setFrequency) X(getFrequency) X(getFrequencyRange) \
    X(setSampleRate) X(getSampleRate) X(setBandwidth) X(getSettingInfo) X(writeSetting) \
    X(listFrequencies) X(getFrequencyComponent) X(getStreamMTU) X(acquireReadBuffer) \
    X(releaseReadBuffer) X(getNumDirectAccessBuffers) X(getDirectAccessBufferAddrs) \
    X(getDriverKey) X(getHardwareKey) X(getGainRange) X(listSampleRates) X(getBandwidth)
#define SPECTRAD_SOAPY_OTHER_CALLS(X) \
    X(SoapySDR_, errToStr) X(SoapySDR_, listModules) X(SoapySDR_, loadModule) \
    X(SoapySDR_, loadModules) X(SoapySDR_, getLoaderResult) X(SoapySDR, Kwargs_clear) \
    X(SoapySDR, KwargsList_clear) X(SoapySDR, Strings_clear) X(SoapySDR, ArgInfoList_clear)
// clang-format on

/// SoapySDR 0.8's C interface. It is loaded when first needed, so that spectrad starts without it,
/// and a user of other sources pays nothing for it or its modules.
struct Library {
// NOLINTBEGIN(bugprone-macro-parentheses)
#define SPECTRAD_DECLARE(prefix, name) decltype(&prefix##name) name = nullptr;
#define SPECTRAD_DECLARE_DEVICE(name) SPECTRAD_DECLARE(SoapySDRDevice_, name)
    // NOLINTEND(bugprone-macro-parentheses)
    SPECTRAD_SOAPY_DEVICE_CALLS(SPECTRAD_DECLARE_DEVICE)
    SPECTRAD_SOAPY_OTHER_CALLS(SPECTRAD_DECLARE)
#undef SPECTRAD_DECLARE_DEVICE
#undef SPECTRAD_DECLARE

    /// Spelled out, so that the headers of 0.7, where it differs, also serve to build.
    SoapySDRStream* (*setupStream)(SoapySDRDevice*, int direction, const char* format,
                                   const std::size_t* channels, std::size_t count,
                                   const SoapySDRKwargs*) = nullptr;
};

/// Throws if it is not installed; a later call tries again. It is never unloaded. Any thread.
const Library& library();

// These copy what the library has allocated, and free it.
std::string take_text(char* text);
std::vector<std::string> take_texts(char** texts, std::size_t count);

Arguments copy_of(const SoapySDRKwargs& arguments);

}  // namespace spectrad::soapy
