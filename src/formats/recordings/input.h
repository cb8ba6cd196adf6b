#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "core/clock.h"
#include "core/errors.h"
#include "core/file_descriptor.h"
#include "core/read_result.h"
#include "formats/recordings/gzip_file.h"

namespace spectrad {

/// The bytes of a file or a pipe, with a look ahead. A failure to read throws InputError.
class Input {
public:
    static constexpr std::size_t longest_peek = std::size_t{128} * 1024;

    /// "-" is standard input. A pipe is left untouched until its first byte is asked for.
    explicit Input(const std::filesystem::path& path);

    const std::filesystem::path& path() const noexcept { return path_; }
    /// For messages: the quoted path, or "standard input".
    const std::string& name() const noexcept { return name_; }
    /// Of a regular file. Anything else counts as a pipe.
    std::optional<std::uint64_t> size() const noexcept { return size_; }
    std::uint64_t position() const noexcept { return position_; }

    /// From here on, a regular file's bytes and size are those that gzip packed into it. Tells
    /// whether it is whole.
    bool unpack();

    /// Does not wait, even for a pipe, which can only go forwards.
    void seek(std::uint64_t offset);

    /// Whether peek(count) can now answer without waiting.
    bool wait_for(std::size_t count, std::chrono::milliseconds timeout);

    /// The next bytes, which stay unread; fewer only at the end. Valid until the next call.
    std::string_view peek(std::size_t count);

    /// Reads `count` bytes, or as many as there are. Memory grows only with what really arrives.
    std::string take(std::size_t count);

    /// Reads whole records straight into `into`. The status is ok, timeout or end_of_stream; part
    /// of a record stays unread.
    ReadResult read(std::span<std::byte> into, std::size_t record_bytes,
                    std::chrono::milliseconds timeout);

    /// "'path' " and then `what`.
    InputError refusal(std::string_view what) const;

private:
    using Deadline = std::optional<SteadyClock::time_point>;

    std::size_t buffered() const noexcept { return end_ - begin_; }
    void open();
    bool fill(std::size_t count, Deadline deadline);
    /// The bytes after those buffered: 0 at the end, nothing if none came in time.
    std::optional<std::size_t> fetch(void* into, std::size_t most, Deadline deadline);
    bool readable(Deadline deadline);
    InputError system_refusal() const;

    std::filesystem::path path_;
    std::string name_;
    FileDescriptor file_;
    std::optional<GzipFile> gzip_;
    std::optional<std::uint64_t> size_;
    std::uint64_t base_ = 0;  ///< Standard input may be a file that was partly read before.
    std::uint64_t position_ = 0;
    std::uint64_t to_skip_ = 0;
    bool pipe_ended_ = false;
    std::vector<char> buffer_;
    std::size_t begin_ = 0;
    std::size_t end_ = 0;
};

}  // namespace spectrad
