#pragma once

#include <limits>
#include <vector>

#include "core/file_descriptor.h"
#include "sources/file_source.h"

namespace spectrad::test {

/// All that a source gave.
struct Played {
    struct Event {
        std::uint64_t after_samples;
        std::uint64_t lost;  ///< 0 for `changed`.
        StreamInfo info;
    };

    std::string bytes;
    std::uint64_t samples = 0;
    StreamInfo first_info;  ///< As it stood for the first sample.
    std::vector<Event> events;
};

/// Reads `block` samples at a time, until the end or until it has `most`. Throws if the source
/// fails.
Played play(Source& source, std::uint64_t most = std::numeric_limits<std::uint64_t>::max(),
            std::size_t block = 61);
Played play(const FileSettings& settings, const Tuning& tuning = {});

/// I and Q of every sample, at full scale 1.
std::vector<double> scaled(const Played& played);

/// A pipe that has a path.
class Pipe {
public:
    Pipe();
    /// Already holds `content`, and has ended.
    explicit Pipe(std::string_view content);

    std::filesystem::path path() const;
    /// Throws if the pipe has no room for it.
    void write(std::string_view bytes) const;
    void end() { write_end_ = {}; }

private:
    FileDescriptor read_end_, write_end_;
};

/// What is logged while it lives.
class CapturedLog {
public:
    CapturedLog();
    ~CapturedLog();
    std::string text() const;

private:
    FileDescriptor file_, saved_;
};

}  // namespace spectrad::test
