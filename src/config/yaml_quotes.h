#pragma once

#include <optional>
#include <string_view>

namespace spectrad::config {

struct BadQuote {
    int line = 0;  ///< From 1.
    std::string_view cause;
};

/// yaml-cpp lets a quote that was left open run on to the next quote, or to the end of the text,
/// and takes all the keys between for its value. Lines must end in LF.
std::optional<BadQuote> find_bad_quote(std::string_view text);

}  // namespace spectrad::config
