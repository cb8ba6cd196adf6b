#include "cli/standard_output.h"

#include <cerrno>
#include <cstdio>
#include <system_error>

namespace spectrad::cli {

void print(std::string_view text) {
    if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
        throw std::system_error{errno, std::generic_category(), "cannot write to standard output"};
}

}  // namespace spectrad::cli
