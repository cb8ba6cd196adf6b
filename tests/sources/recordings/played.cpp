#include "played.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>

#include "sources/stored_sample.h"

namespace spectrad::test {

Played play(Source& source, std::uint64_t most, std::size_t block) {
    Played played;
    source.open();
    while (played.samples < most) {
        const auto width = bytes_per_sample(source.info().format);
        std::vector<std::byte> room(std::min<std::uint64_t>(block, most - played.samples) * width);
        const auto result = source.read(room, std::chrono::milliseconds{100});
        if (played.samples == 0) played.first_info = source.info();
        if (result.status == ReadStatus::end_of_stream) break;
        if (result.status == ReadStatus::failed) throw std::runtime_error{source.problem()};
        if (result.status == ReadStatus::gap || result.status == ReadStatus::changed)
            played.events.push_back({played.samples, result.samples, source.info()});
        if (result.status != ReadStatus::ok) continue;
        if (result.samples == 0 || result.samples * width > room.size())
            throw std::runtime_error{"a read gave no samples, or too many"};
        played.bytes.append(reinterpret_cast<const char*>(room.data()), result.samples * width);
        played.samples += result.samples;
    }
    return played;
}

Played play(const FileSettings& settings, const Tuning& tuning) {
    return play(*make_source(settings, tuning));
}

std::vector<double> scaled(const Played& played) {
    const auto format = played.first_info.format;
    const auto* bytes = reinterpret_cast<const std::byte*>(played.bytes.data());
    std::vector<double> values;
    with_stored_type(format, [&](auto zero) {
        for (std::size_t at = 0; at < played.samples; ++at)
            for (const auto value : load_sample<decltype(zero)>(bytes, at))
                values.push_back((value - zero_level(format)) / full_scale(format));
    });
    return values;
}

Pipe::Pipe() {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_NONBLOCK | O_CLOEXEC)) throw std::runtime_error{"no pipe"};
    read_end_ = FileDescriptor{ends[0]};
    write_end_ = FileDescriptor{ends[1]};
}

Pipe::Pipe(std::string_view content) : Pipe{} {
    if (content.size() > 32'768) ::fcntl(write_end_.get(), F_SETPIPE_SZ, 1 << 19);
    write(content);
    end();
}

std::filesystem::path Pipe::path() const {
    return "/proc/self/fd/" + std::to_string(read_end_.get());
}

void Pipe::write(std::string_view bytes) const {
    if (!bytes.empty() &&
        ::write(write_end_.get(), bytes.data(), bytes.size()) != std::ssize(bytes))
        throw std::runtime_error{"the pipe is full"};
}

CapturedLog::CapturedLog() : file_{::memfd_create("log", 0)}, saved_{::dup(STDERR_FILENO)} {
    ::dup2(file_.get(), STDERR_FILENO);
}

CapturedLog::~CapturedLog() { ::dup2(saved_.get(), STDERR_FILENO); }

std::string CapturedLog::text() const {
    std::string text(65'536, '\0');
    text.resize(std::max<ssize_t>(0, ::pread(file_.get(), text.data(), text.size(), 0)));
    return text;
}

}  // namespace spectrad::test
