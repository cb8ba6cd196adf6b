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

/// Turns a file's bytes into UTF-8 piece by piece, as its byte-order mark says. The mark stays, as
/// U+FEFF, and a file without one passes unchecked. Throws EncodingError.
class TextDecoder {
public:
    /// `start` is the first four bytes or more, which append() must be given too.
    explicit TextDecoder(std::string_view start);

    std::size_t unit_bytes() const noexcept { return unit_bytes_; }
    void append(std::string_view bytes, std::string& text);
    /// Throws if the bytes ended inside a character.
    void finish() const;

private:
    std::string_view encoding() const noexcept { return unit_bytes_ == 2 ? "UTF-16" : "UTF-32"; }

    std::size_t unit_bytes_ = 1;
    bool big_endian_;
    std::string held_;
    int lines_ = 0;
};

/// A text file's bytes, which are UTF-8 or what their byte-order mark says, as UTF-8 with no mark
/// and with LF for each line end. Throws EncodingError.
std::string decoded_text(std::string bytes);

/// As much of the start of `bytes` as is UTF-8.
std::string_view utf8_prefix(std::string_view bytes);

}  // namespace spectrad
