#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <vector>

/// Writes what a GNU Radio ZeroMQ sink sends when it passes tags.
namespace spectrad::test::pmt {

inline std::string big_endian(std::uint64_t value, int bytes) {
    std::string text;
    while (bytes-- > 0) text += static_cast<char>(value >> 8 * bytes);
    return text;
}

inline std::string little_endian(std::uint64_t value) {
    const auto text = big_endian(value, 8);
    return {text.rbegin(), text.rend()};
}

inline std::string symbol(const std::string& text) {
    return '\x02' + big_endian(text.size(), 2) + text;
}
inline std::string int32(std::int32_t value) { return '\x03' + big_endian(value, 4); }
inline std::string uint64(std::uint64_t value) { return '\x0b' + big_endian(value, 8); }
inline std::string int64(std::int64_t value) { return '\x0d' + big_endian(value, 8); }
inline std::string real(double value) {
    return '\x04' + big_endian(std::bit_cast<std::uint64_t>(value), 8);
}

/// A value of every type that is not a real number.
inline std::vector<std::string> other_values() {
    std::vector<std::string> values{std::string(1, '\0'),
                                    "\x01",
                                    "\x06",
                                    symbol("burst"),
                                    '\x05' + std::string(16, 'c'),
                                    '\x07' + int32(1) + real(2),
                                    '\x08' + big_endian(2, 4) + symbol("") + int32(3),
                                    "\x09\x07" + symbol("key") + int32(4) + '\x06',
                                    '\x0c' + big_endian(2, 4) + uint64(1700000000) + real(0.25)};
    char element = 0;
    for (const std::size_t bytes : {1, 1, 2, 2, 4, 4, 8, 8, 4, 8, 8, 16})
        values.push_back(std::string{'\x0a', element++} + big_endian(3, 4) + "\x01p" +
                         std::string(3 * bytes, 'e'));
    return values;
}

inline std::string tag(std::uint64_t offset, const std::string& key, const std::string& value) {
    return little_endian(offset) + symbol(key) + value + symbol("source");
}

inline std::string header(std::uint64_t offset, std::uint64_t tags) {
    return "\xf0\x5f\x01" + little_endian(offset) + little_endian(tags);
}

inline std::string message(std::uint64_t offset, const std::vector<std::string>& tags,
                           const std::string& items) {
    auto text = header(offset, tags.size());
    for (const auto& one : tags) text += one;
    return text + items;
}

}  // namespace spectrad::test::pmt
