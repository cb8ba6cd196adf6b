#pragma once

#include <fmt/core.h>

#include <stdexcept>

namespace spectrad::midgard {

/// The job did something wrong, or something whose meaning the interpreter does not know.
struct JobError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

template <class... Values>
[[noreturn, gnu::cold, gnu::noinline]] void fail(fmt::format_string<Values&...> format,
                                                 Values... values) {
    throw JobError{fmt::format(format, values...)};
}

}  // namespace spectrad::midgard
