#pragma once

#include <memory>

#include "sources/recordings/input.h"

namespace spectrad::cli::analyze {

/// Whether it starts with a row of rtl_power's CSV, plain or gzipped. Nothing is consumed.
bool starts_like_log(Input& input);

/// The comma-separated fields of a plain or gzipped file, in fixed memory however long its lines.
class LogText {
public:
    enum class End { comma, line, file };

    struct Field {
        std::string_view text;  ///< Trimmed. It lasts until the next call.
        End end;
    };

    /// `name` is for messages.
    LogText(const std::filesystem::path& path, std::string name);
    ~LogText();

    /// Throws InputError if the file cannot be read or unpacked.
    Field next();

    std::uint64_t bytes_read() const noexcept { return input_.position(); }
    /// Whether the gzip stream broke off.
    bool truncated() const noexcept;

    class Inflater;

private:
    bool refill();
    std::size_t fetch(std::span<char> into);

    Input input_;
    std::string name_;
    std::unique_ptr<Inflater> inflater_;
    std::vector<char> buffer_;
    std::size_t begin_ = 0, end_ = 0;
};

}  // namespace spectrad::cli::analyze
