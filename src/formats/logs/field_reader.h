#pragma once

#include <memory>

#include "core/unicode.h"
#include "formats/inflater.h"
#include "formats/recordings/input.h"

namespace spectrad::logs {

/// The fields of a plain or gzipped table, in fixed memory however long its lines. It is UTF-8, or
/// what its byte-order mark says. Each line shows its own separator.
class FieldReader {
public:
    enum class End { separator, line, file };

    struct Field {
        std::string_view text;  ///< Without blanks or quotes. It lasts until the next call.
        End end;
    };

    /// `name` is for messages. A line with commas is parted by another mark if it has `enough`.
    FieldReader(const std::filesystem::path& path, std::string name, int enough = 4);
    /// `input` must outlive it.
    explicit FieldReader(Input& input);
    /// Only the text that a file starts with, up to the first zero.
    explicit FieldReader(std::string_view start);

    /// Throws InputError if the file cannot be read, unpacked or decoded.
    Field next();
    /// In place of that: a line as it stands, or its last part if it is far over `longest`.
    std::optional<std::string_view> next_line(std::size_t longest);

    std::uint64_t bytes_read() const noexcept { return input_ ? input_->position() : 0; }
    /// Whether the gzip stream broke off.
    bool truncated() const noexcept { return inflater_ && !inflater_->between_streams(); }

private:
    void begin();
    std::string_view fetch(Input& input);
    void take_first(std::string_view bytes);
    void take(std::string_view bytes);
    std::string_view ahead();

    std::unique_ptr<Input> own_input_;
    Input* input_ = nullptr;
    std::string name_;
    int enough_ = 4;
    std::optional<Inflater> inflater_;
    TextDecoder decoder_{""};
    std::string text_;
    std::size_t begin_ = 0;
    bool ended_ = false;
    char separator_ = 0;  ///< None at a line's start.
};

}  // namespace spectrad::logs
