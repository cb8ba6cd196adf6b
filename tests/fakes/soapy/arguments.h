#pragma once

#include <unistd.h>

#include <SoapySDR/Types.hpp>
#include <fstream>
#include <string>

inline std::string value_of(const SoapySDR::Kwargs& args, const std::string& key,
                            const std::string& otherwise = "") {
    return args.contains(key) ? args.at(key) : otherwise;
}

/// Also serves the fault "hang".
inline std::string fault_in(const SoapySDR::Kwargs& args) {
    std::string fault;
    if (args.contains("folder")) std::ifstream{args.at("folder") + "/fault"} >> fault;
    while (fault == "hang") ::pause();
    return fault;
}
