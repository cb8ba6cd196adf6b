#pragma once

#include <fmt/core.h>

#include <cmath>

#include "core/errors.h"
#include "core/units.h"

namespace spectrad::cli {

/// A flag's value. Throws InputError, which names the flag.
inline double quantity_of(std::string_view flag, std::string_view text, Quantity kind,
                          double least = -HUGE_VAL, double most = HUGE_VAL) {
    double value = 0;
    try {
        value = parse_quantity(text, kind);
    } catch (const InputError& cause) {
        throw InputError{fmt::format("{}: {}", flag, cause.what())};
    }
    if (value >= least && value <= most) return value;
    throw InputError{
        fmt::format("{} {}: it must be from {:.10g} to {:.10g}", flag, text, least, most)};
}

}  // namespace spectrad::cli
