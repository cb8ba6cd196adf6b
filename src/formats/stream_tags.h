#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

/// What a GNU Radio ZeroMQ sink puts before its samples when it passes tags. Reading never
/// allocates or recurses, and every view points into the message.
namespace spectrad::stream_tags {

struct Tag {
    std::uint64_t offset = 0;      ///< The item of the stream that it marks.
    std::string_view key;          ///< Empty unless the key is a symbol.
    std::optional<double> number;  ///< The value, if it is a real number.
};

struct Message {
    std::uint64_t offset = 0;  ///< Of the first item, in the stream.
    std::span<const std::byte> tags;
    std::span<const std::byte> items;
};

/// True if the bytes begin as a tag header does. Noise does so once in 2^56 messages.
bool has_header(std::span<const std::byte> bytes) noexcept;

/// Nothing if the header or any tag is malformed. Takes time in proportion to the tags' bytes.
std::optional<Message> parse(std::span<const std::byte> bytes) noexcept;

/// Takes the first tag off `tags`. Nothing if there is none, or it is malformed.
std::optional<Tag> take_tag(std::span<const std::byte>& tags) noexcept;

/// What the tags rx_time, rx_rate and rx_freq say of a sample.
struct Reception {
    std::int64_t time_ns = 0;
    double sample_rate_hz = 0, center_hz = 0;
};

/// For a message whose first item is at `offset`. Any tags mark that item.
void append_header(std::vector<std::byte>& message, std::uint64_t offset,
                   const std::optional<Reception>& tags);

}  // namespace spectrad::stream_tags
