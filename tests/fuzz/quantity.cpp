#include <fmt/core.h>

#include <cmath>

#include "core/errors.h"
#include "core/text.h"
#include "core/units.h"
#include "target.h"

namespace spectrad::fuzz {
namespace {

bool accepts(std::string_view input, Quantity kind) {
    double value = 0;
    try {
        value = parse_quantity(input, kind);
    } catch (const InputError& error) {
        require(printable(error.what()) == error.what(), "a message is printable");
        return false;
    }
    require(std::isfinite(value), "a quantity is finite");
    require(kind != Quantity::count || value == std::floor(value), "a count is whole");
    require(input.find(',') == std::string_view::npos, "a comma is refused");
    if (std::isnormal(value))
        require(parse_quantity(fmt::format("{}", value), kind) == value, "a value reads back");
    return true;
}

}  // namespace

std::vector<std::string> seeds() {
    return {"2400000", "2.4e6", "2.4M",  "2.4 MHz", "2400k", "2.4 MS/s", "+5.8\u00a0GHz",
            "100ms",   "10 s",  "5 min", "1h",      "20 µs", "50%",      "-3.5 dB"};
}

bool run(std::string_view input) {
    bool accepted = false;
    for (const auto kind : {Quantity::number, Quantity::count, Quantity::frequency,
                            Quantity::duration, Quantity::fraction, Quantity::decibels})
        accepted |= accepts(input, kind);
    return accepted;
}

}  // namespace spectrad::fuzz
