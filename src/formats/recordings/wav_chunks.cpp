#include "formats/recordings/wav_chunks.h"

#include <algorithm>

#include "formats/recordings/bytes.h"

namespace spectrad {
namespace {

constexpr std::size_t header_bytes = 8;
constexpr std::uint64_t unknown_size = 0xFFFF'FFFF;
constexpr std::uint64_t wrap = unknown_size + 1;
/// On a pipe, more than this after the last chunk is taken for samples, and less for debris.
constexpr std::size_t most_debris = Input::longest_peek / 2;

bool is_known_id(std::string_view bytes) {
    constexpr std::array<std::string_view, 13> ids{"data", "kiwi", "LIST", "id3 ", "ID3 ",
                                                   "auxi", "fmt ", "JUNK", "fact", "rcvr",
                                                   "cue ", "bext", "PEAK"};
    return std::find(ids.begin(), ids.end(), bytes.substr(0, 4)) != ids.end();
}

/// What programs that write to a pipe put in place of the size: sox and arecord choose about 2 GiB.
bool is_placeholder(std::uint64_t size) { return size >= 0x7FFF'0000 && size <= 0x8000'0000; }

}  // namespace

WavChunks::WavChunks(std::string_view header) : big_endian_{header.starts_with("RIFX")} {
    const auto size = number_at(header, 4, 4, big_endian_);
    riff_end_ = size == unknown_size ? 0 : size + header_bytes;
}

void WavChunks::use_ds64(std::string_view body) noexcept {
    riff_end_ = number_at(body, 0, 8) + header_bytes;
    ds64_data_bytes_ = number_at(body, 8, 8);
}

/// Goes to the next header, and returns how far ahead it still is. A pipe keeps the part of a
/// sample that a `data` chunk ended with, in case its size was wrong and the rest follows.
std::size_t WavChunks::approach(Input& input) const {
    if (input.size() || !just_after_data_ || next_ - input.position() >= most_debris)
        input.seek(next_);
    return next_ - input.position();
}

bool WavChunks::wait_for_next(Input& input, std::chrono::milliseconds timeout) {
    return next_ == to_the_end || input.wait_for(approach(input) + header_bytes + 1, timeout);
}

std::optional<WavChunk> WavChunks::next(Input& input) {
    if (next_ == to_the_end) return std::nullopt;
    const auto ahead = approach(input);
    auto header = input.peek(ahead + header_bytes + 1);
    header.remove_prefix(std::min(ahead, header.size()));
    // A chunk of odd length is followed by a byte of padding, which some writers forget.
    const std::size_t padding = padded_ && !header.empty() && !is_known_id(header) ? 1 : 0;
    header.remove_prefix(padding);
    if (!is_chunk(header, next_ + padding)) {
        if (just_after_data_ && !input.size()) return overrun(input, ahead);
        next_ += padding;
        return std::nullopt;
    }

    WavChunk chunk{std::string{header.substr(0, 4)}, next_ + padding + header_bytes,
                   number_at(header, 4, 4, big_endian_)};
    input.seek(chunk.offset);
    just_after_data_ = chunk.id == "data";
    if (just_after_data_) {
        settle_length(chunk, input);
        input.seek(chunk.offset);
        seen_data_ = true;
    }
    next_ = chunk.bytes == to_the_end ? to_the_end : chunk.offset + chunk.bytes;
    padded_ = chunk.bytes % 2 == 1;
    return chunk;
}

bool WavChunks::is_chunk(std::string_view header, std::uint64_t offset) const noexcept {
    if (header.size() < header_bytes) return false;
    if (is_known_id(header)) return true;
    const auto is_printable = [](char c) { return c >= ' ' && c <= '~'; };
    if (!std::ranges::all_of(header.substr(0, 4), is_printable)) return false;
    // Samples can look like letters, so after them a strange chunk must also fit the file's size.
    return !seen_data_ || offset + header_bytes + number_at(header, 4, 4, big_endian_) <= riff_end_;
}

bool WavChunks::known_chunk_at(Input& input, std::uint64_t offset) const {
    input.seek(offset);
    const auto bytes = input.peek(5);
    return is_known_id(bytes) ||
           (offset % 2 == 1 && !bytes.empty() && is_known_id(bytes.substr(1)));
}

void WavChunks::settle_length(WavChunk& data, Input& input) const {
    const bool wide = ds64_data_bytes_ && !seen_data_;
    if (wide && (data.bytes == unknown_size || *ds64_data_bytes_ > unknown_size))
        data.bytes = *ds64_data_bytes_;
    const bool streamed = data.bytes == unknown_size || data.bytes > to_the_end / 4;
    const bool unfinished = data.bytes == 0 && !known_chunk_at(input, data.offset);
    if (!input.size()) {
        if (streamed || unfinished || is_placeholder(data.bytes)) data.bytes = to_the_end;
        return;
    }

    const auto rest = *input.size() - std::min(data.offset, *input.size());
    if (streamed || unfinished) {
        if (unfinished && rest > 0)
            data.warning = "was not finished by its writer; it is read to its end";
        data.bytes = rest;
    } else if (data.bytes > rest) {
        data.warning = truncation_warning;
        data.bytes = rest;
    } else if (!wide && *input.size() >= wrap && rest - data.bytes > 1 &&
               !known_chunk_at(input, data.offset + data.bytes)) {
        data.warning = "is too long for the size field of a WAV; it is read to its true end";
        const auto unwrapped = data.bytes + (rest - data.bytes) / wrap * wrap;
        data.bytes = known_chunk_at(input, data.offset + unwrapped) ? unwrapped : rest;
    }
}

/// A pipe does not tell that it is over 4 GiB long, so a wrapped size shows only when it runs out.
std::optional<WavChunk> WavChunks::overrun(Input& input, std::size_t ahead) {
    if (input.peek(ahead + most_debris).size() < ahead + most_debris) return std::nullopt;
    next_ = to_the_end;
    return WavChunk{"data", input.position(), to_the_end,
                    "goes on beyond the size in its header; it is read to its end"};
}

}  // namespace spectrad
