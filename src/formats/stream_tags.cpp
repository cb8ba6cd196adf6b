#include "formats/stream_tags.h"

#include <array>
#include <bit>

#include "formats/recordings/bytes.h"

namespace spectrad::stream_tags {
namespace {

constexpr std::uint64_t magic_and_version = 0x01'5ff0;

/// The first byte of a serialized PMT, GNU Radio's polymorphic type.
enum class Type : std::uint8_t {
    yes,
    no,
    symbol,
    int32,
    float64,
    complex,
    null,
    pair,
    vector,
    dictionary,
    uniform_vector,
    uint64,
    tuple,
    int64,
};

/// By the element type of a uniform vector: u8, s8, u16, s16, u32, s32, u64, s64, f32, f64, c32,
/// c64.
constexpr std::array<std::uint8_t, 12> element_bytes{1, 1, 2, 2, 4, 4, 8, 8, 4, 8, 8, 16};

/// Reads from the front of some bytes. Past their end it fails for good, and gives zeros.
class Cursor {
public:
    explicit Cursor(std::span<const std::byte> bytes) noexcept : rest_{bytes} {}

    std::span<const std::byte> take(std::uint64_t count) noexcept {
        if (count > rest_.size()) fail();
        if (failed_) return {};
        const auto taken = rest_.first(count);
        rest_ = rest_.subspan(count);
        return taken;
    }

    std::uint64_t big_endian(int bytes) noexcept { return number_at(take(bytes), 0, bytes, true); }
    std::uint64_t little_endian(int bytes) noexcept { return number_at(take(bytes), 0, bytes); }

    Type type() noexcept { return static_cast<Type>(big_endian(1)); }
    std::span<const std::byte> rest() const noexcept { return rest_; }
    void fail() noexcept { failed_ = true; }
    bool failed() const noexcept { return failed_; }

private:
    std::span<const std::byte> rest_;
    bool failed_ = false;
};

void skip_uniform_vector(Cursor& cursor) noexcept {
    const auto element = cursor.big_endian(1) & 0x7f;  // The top bit is for byte order.
    const auto count = cursor.big_endian(4);
    cursor.take(cursor.big_endian(1));  // Padding.
    if (element >= element_bytes.size()) return cursor.fail();
    cursor.take(count * element_bytes[element]);
}

/// Passes a value's own bytes, and gives the number of values nested directly in it.
std::uint64_t skip_shell(Cursor& cursor) noexcept {
    switch (cursor.type()) {
        case Type::yes:
        case Type::no:
        case Type::null: break;
        case Type::symbol: cursor.take(cursor.big_endian(2)); break;
        case Type::int32: cursor.take(4); break;
        case Type::float64:
        case Type::uint64:
        case Type::int64: cursor.take(8); break;
        case Type::complex: cursor.take(16); break;
        case Type::uniform_vector: skip_uniform_vector(cursor); break;
        case Type::pair:
        case Type::dictionary: return 2;
        case Type::vector:
        case Type::tuple: return cursor.big_endian(4);
        default: cursor.fail();
    }
    return 0;
}

/// Values have no length field, so all that is nested in one has to be walked.
void skip_value(Cursor& cursor) noexcept {
    for (std::uint64_t due = 1; due > 0 && !cursor.failed(); --due) {
        if (due > cursor.rest().size()) return cursor.fail();  // Each takes at least a byte.
        due += skip_shell(cursor);
    }
}

std::string_view symbol_at(Cursor cursor) noexcept {
    if (cursor.type() != Type::symbol) return {};
    const auto text = cursor.take(cursor.big_endian(2));
    return {reinterpret_cast<const char*>(text.data()), text.size()};
}

std::optional<double> number_at(Cursor cursor) noexcept {
    switch (cursor.type()) {
        case Type::int32: return static_cast<std::int32_t>(cursor.big_endian(4));
        case Type::int64: return static_cast<std::int64_t>(cursor.big_endian(8));
        case Type::uint64: return cursor.big_endian(8);
        case Type::float64: return std::bit_cast<double>(cursor.big_endian(8));
        default: return std::nullopt;
    }
}

struct Header {
    std::uint64_t offset, tags;
};

/// Unlike the values, it is in the sender's byte order, as the samples are.
std::optional<Header> take_header(Cursor& cursor) noexcept {
    if (cursor.little_endian(3) != magic_and_version) return std::nullopt;
    const Header header{cursor.little_endian(8), cursor.little_endian(8)};
    if (cursor.failed() || header.tags > UINT32_MAX) return std::nullopt;
    return header;
}

}  // namespace

bool has_header(std::span<const std::byte> bytes) noexcept {
    Cursor cursor{bytes};
    return take_header(cursor).has_value();
}

std::optional<Message> parse(std::span<const std::byte> bytes) noexcept {
    Cursor cursor{bytes};
    const auto header = take_header(cursor);
    if (!header) return std::nullopt;
    auto items = cursor.rest();
    for (std::uint64_t tag = 0; tag < header->tags; ++tag)
        if (!take_tag(items)) return std::nullopt;
    return Message{header->offset, cursor.rest().first(cursor.rest().size() - items.size()), items};
}

std::optional<Tag> take_tag(std::span<const std::byte>& tags) noexcept {
    Cursor cursor{tags};
    Tag tag{.offset = cursor.little_endian(8)};
    tag.key = symbol_at(cursor);
    skip_value(cursor);
    tag.number = number_at(cursor);
    skip_value(cursor);
    skip_value(cursor);  // The block that made the tag.
    if (cursor.failed()) return std::nullopt;
    tags = cursor.rest();
    return tag;
}

void append_header(std::vector<std::byte>& message, std::uint64_t offset,
                   const std::optional<Reception>& tags) {
    const auto little_endian = [&](std::uint64_t value, int bytes) {
        for (int i = 0; i < bytes; ++i) message.push_back(static_cast<std::byte>(value >> 8 * i));
    };
    const auto typed = [&](Type type, std::uint64_t value, int bytes) {
        message.push_back(static_cast<std::byte>(type));
        while (bytes-- > 0) message.push_back(static_cast<std::byte>(value >> 8 * bytes));
    };
    const auto real = [&](double value) {
        typed(Type::float64, std::bit_cast<std::uint64_t>(value), 8);
    };
    const auto tag = [&](std::string_view key, auto append_value) {
        little_endian(offset, 8);
        typed(Type::symbol, key.size(), 2);
        for (const char letter : key) message.push_back(static_cast<std::byte>(letter));
        append_value();
        typed(Type::no, 0, 0);  // It names no block as its source.
    };
    little_endian(magic_and_version, 3);
    little_endian(offset, 8);
    little_endian(tags ? 3 : 0, 8);
    if (!tags) return;
    tag("rx_time", [&] {
        constexpr std::int64_t second_ns = 1'000'000'000;
        typed(Type::tuple, 2, 4);
        typed(Type::uint64, static_cast<std::uint64_t>(tags->time_ns / second_ns), 8);
        real(static_cast<double>(tags->time_ns % second_ns) / second_ns);
    });
    tag("rx_rate", [&] { real(tags->sample_rate_hz); });
    tag("rx_freq", [&] { real(tags->center_hz); });
}

}  // namespace spectrad::stream_tags
