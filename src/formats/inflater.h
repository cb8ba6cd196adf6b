#pragma once

#include <memory>
#include <string_view>
#include <vector>

struct z_stream_s;

namespace spectrad {

/// Unpacks gzip's streams piece by piece, in fixed memory.
class Inflater {
public:
    Inflater();

    /// Takes from the front of `packed`. The bytes made last until the next call. The words of its
    /// InputError go on from the file's name.
    std::string_view unpack(std::string_view& packed);

    void restart() noexcept;

    /// If not so at the end, the file broke off.
    bool between_streams() const noexcept { return between_streams_; }

private:
    std::unique_ptr<z_stream_s, void (*)(z_stream_s*)> stream_;
    /// Not the caller's: zlib reads back what it has written, which is slow in a GPU's memory.
    std::vector<char> made_ = std::vector<char>(std::size_t{64} * 1024);
    bool between_streams_ = false;
};

}  // namespace spectrad
