#pragma once

#include <string>
#include <string_view>

#include "core/errors.h"

namespace spectrad {

/// Its words go on from the file's name: "is not UTF-8 text: ...".
class EncodingError : public InputError {
public:
    EncodingError(const std::string& words, int line) : InputError{words}, line_{line} {}
    int line() const noexcept { return line_; }

private:
    int line_;
};

/// A text file's bytes, which are UTF-8 or what their byte-order mark says, as UTF-8 with no mark
/// and with LF for each line end. Throws EncodingError.
std::string decoded_text(std::string bytes);

/// As much of the start of `bytes` as is UTF-8.
std::string_view utf8_prefix(std::string_view bytes);

}  // namespace spectrad
