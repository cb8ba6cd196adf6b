#pragma once

#include <limits>

#include "formats/recordings/input.h"

namespace spectrad {

/// The length of samples that run on until the input ends.
inline constexpr std::uint64_t to_the_end = std::numeric_limits<std::uint64_t>::max();

inline constexpr std::string_view truncation_warning =
    "is truncated: it holds fewer samples than its header says";

struct WavChunk {
    std::string id;
    std::uint64_t offset = 0;  ///< Of its body.
    std::uint64_t bytes = 0;   ///< For `data`, the true length, whatever the size field says.
    std::string_view warning;  ///< Why the size field was not believed.
};

/// Walks forwards through a WAV's chunks, in constant memory: KiwiSDR writes two per 512 samples.
class WavChunks {
public:
    /// `header` is the file's first 12 bytes.
    explicit WavChunks(std::string_view header);

    bool big_endian() const noexcept { return big_endian_; }
    /// The first byte that no chunk so far has covered.
    std::uint64_t end() const noexcept { return next_; }

    /// Takes the 64-bit sizes of an RF64 file.
    void use_ds64(std::string_view body) noexcept;

    /// Whether the next chunk's header has arrived. On a pipe, a `data` chunk must first be read.
    bool wait_for_next(Input& input, std::chrono::milliseconds timeout);

    /// Leaves `input` at the chunk's body. Nothing at the end, or where what follows is no chunk.
    std::optional<WavChunk> next(Input& input);

private:
    std::size_t approach(Input& input) const;
    bool is_chunk(std::string_view header, std::uint64_t offset) const noexcept;
    bool known_chunk_at(Input& input, std::uint64_t offset) const;
    void settle_length(WavChunk& data, Input& input) const;
    std::optional<WavChunk> overrun(Input& input, std::size_t ahead);

    bool big_endian_;
    std::uint64_t riff_end_;
    std::optional<std::uint64_t> ds64_data_bytes_;
    std::uint64_t next_ = 12;
    bool padded_ = false;
    bool seen_data_ = false;
    bool just_after_data_ = false;
};

}  // namespace spectrad
