#pragma once

#include <string>
#include <vector>

namespace spectrad::diagnosis {

struct FoundRadio {
    std::string label;
    std::string device;         ///< For a source's `device` key.
    std::string unknown_model;  ///< Its name, if it is an RTL stick that librtlsdr mistunes.
};

struct SoapyModule {
    std::string path;
    std::vector<std::string> drivers;
    std::vector<FoundRadio> radios;
    std::string failure;  ///< Completes "the module ...". Empty if it works.
};

struct RadioSurvey {
    std::string failure;  ///< Why SoapySDR cannot be used at all, or empty.
    std::vector<SoapyModule> modules;
};

/// The survey's children are this same program, so main() must start with this call. If the
/// arguments are a child's, it does the child's work and never returns.
void serve_radio_survey_if_asked(int argc, const char* const* argv);

/// Asks each SoapySDR module for its radios in a child process of its own, so that one that hangs
/// or crashes hides no other. No radio is opened for streaming.
RadioSurvey survey_radios();

}  // namespace spectrad::diagnosis
