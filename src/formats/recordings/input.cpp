#include "formats/recordings/input.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>

#include "core/text.h"

namespace spectrad {
namespace {

static_assert(sizeof(off_t) == 8, "files over 2 GiB need _FILE_OFFSET_BITS=64");

/// Covers a run of small headers with one call, and leaves few samples to be copied.
constexpr std::size_t least_fetch = 512;
/// Beyond any file, and safely within off_t.
constexpr std::uint64_t farthest_offset = std::uint64_t{1} << 62;

}  // namespace

Input::Input(const std::filesystem::path& path)
    : path_{path},
      name_{path == "-" ? "standard input" : "'" + printable(path.native()) + "'"},
      buffer_(longest_peek) {
    struct stat facts {};
    if (path == "-" ? ::fstat(STDIN_FILENO, &facts) : ::stat(path.c_str(), &facts))
        throw system_refusal();
    if (S_ISDIR(facts.st_mode)) throw refusal("is a folder");
    if (!S_ISREG(facts.st_mode)) {
        // Opening a FIFO to try it would release its writer, and closing it would kill that.
        if (path != "-" && ::access(path.c_str(), R_OK)) throw system_refusal();
        return;
    }
    open();
    const auto start = std::clamp<off_t>(::lseek(file_.get(), 0, SEEK_CUR), 0, facts.st_size);
    base_ = start;
    size_ = facts.st_size - start;
    ::posix_fadvise(file_.get(), 0, 0, POSIX_FADV_SEQUENTIAL);
}

void Input::open() {
    // Without O_NONBLOCK, opening a FIFO would wait for its writer, deaf to signals.
    file_ = FileDescriptor{
        path_ == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                     : ::open(path_.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY)};
    if (!file_) throw system_refusal();
}

bool Input::unpack() {
    try {
        const auto& gzip = gzip_.emplace(file_);
        size_ = gzip.size();
        position_ = begin_ = end_ = 0;
        return !gzip.truncated();
    } catch (const InputError& cause) {
        throw refusal(cause.what());
    }
}

void Input::seek(std::uint64_t offset) {
    if (offset < position_ && !size_) throw std::logic_error{"a pipe cannot go backwards"};
    if (offset >= position_ && offset - position_ <= buffered()) {
        begin_ += offset - position_;
    } else {
        if (!size_) to_skip_ += offset - position_ - buffered();
        begin_ = end_ = 0;
    }
    position_ = offset;
}

bool Input::wait_for(std::size_t count, std::chrono::milliseconds timeout) {
    return size_ || fill(count, SteadyClock::now() + timeout);
}

std::string_view Input::peek(std::size_t count) {
    while (!fill(count, std::nullopt)) continue;
    return {buffer_.data() + begin_, std::min(count, buffered())};
}

std::string Input::take(std::size_t count) {
    std::string bytes;
    if (size_ && position_ < *size_)
        bytes.reserve(std::min<std::uint64_t>(count, *size_ - position_));
    while (bytes.size() < count) {
        const auto more = peek(std::min(count - bytes.size(), longest_peek));
        if (more.empty()) break;
        bytes += more;
        seek(position_ + more.size());
    }
    return bytes;
}

ReadResult Input::read(std::span<std::byte> into, std::size_t record_bytes,
                       std::chrono::milliseconds timeout) {
    const auto deadline = size_ ? Deadline{} : SteadyClock::now() + timeout;
    if (to_skip_ > 0 && !fill(record_bytes, deadline)) return {ReadStatus::timeout};

    const std::size_t held = std::min(buffered(), into.size());
    std::size_t fetched = 0;
    if (held < record_bytes) {
        const auto got = fetch(into.data() + held, into.size() - held, deadline);
        if (!got) return {ReadStatus::timeout};
        if (*got == 0) return {ReadStatus::end_of_stream};
        fetched = *got;
    }
    std::memcpy(into.data(), buffer_.data() + begin_, held);
    const std::size_t records = (held + fetched) / record_bytes;
    const std::size_t used = records * record_bytes;
    position_ += used;
    begin_ += used;
    if (fetched > 0) {
        begin_ = 0;
        end_ = held + fetched - used;
        std::memcpy(buffer_.data(), into.data() + used, end_);
    }
    return {records > 0 ? ReadStatus::ok : ReadStatus::timeout, records};
}

bool Input::fill(std::size_t count, Deadline deadline) {
    count = std::min(count, longest_peek);
    if (buffered() >= count) return true;
    std::memmove(buffer_.data(), buffer_.data() + begin_, buffered());
    end_ -= std::exchange(begin_, 0);
    do {
        const auto wanted = to_skip_ > 0 ? to_skip_ : std::max(count - end_, least_fetch);
        const auto got = fetch(buffer_.data() + end_,
                               std::min<std::uint64_t>(wanted, longest_peek - end_), deadline);
        if (!got) return false;
        if (to_skip_ > 0)
            to_skip_ -= *got;
        else
            end_ += *got;
        if (*got == 0 || end_ >= count) return true;
    } while (!deadline || SteadyClock::now() < *deadline);
    return false;
}

std::optional<std::size_t> Input::fetch(void* into, std::size_t most, Deadline deadline) {
    if (pipe_ended_ || position_ >= farthest_offset) return 0;
    if (gzip_) {
        try {
            return gzip_->read(position_ + buffered(), {static_cast<std::byte*>(into), most});
        } catch (const InputError& cause) {
            throw refusal(cause.what());
        }
    }
    if (!size_ && !readable(deadline)) return std::nullopt;
    const auto offset = static_cast<off_t>(base_ + position_ + buffered());
    const auto got =
        size_ ? ::pread(file_.get(), into, most, offset) : ::read(file_.get(), into, most);
    if (got < 0 && errno != EINTR && errno != EAGAIN) throw system_refusal();
    if (got < 0) return std::nullopt;
    pipe_ended_ = got == 0 && !size_;
    return got;
}

bool Input::readable(Deadline deadline) {
    if (!file_) {
        open();
        // A larger pipe wakes both ends less often. Where it is refused, the default works too.
        ::fcntl(file_.get(), F_SETPIPE_SZ, 1 << 20);
    }
    int timeout_ms = -1;
    if (deadline) {
        const auto left =
            std::chrono::ceil<std::chrono::milliseconds>(*deadline - SteadyClock::now());
        timeout_ms = std::max(0, static_cast<int>(left.count()));
    }
    pollfd wanted{file_.get(), POLLIN, 0};
    const int ready = ::poll(&wanted, 1, timeout_ms);
    if (ready < 0 && errno != EINTR) throw system_refusal();
    return ready > 0;
}

InputError Input::refusal(std::string_view what) const {
    return InputError{fmt::format("{} {}", name_, what)};
}

InputError Input::system_refusal() const {
    const auto cause = error_text(errno);
    return InputError{fmt::format("cannot read {}: {}", name_, cause)};
}

}  // namespace spectrad
