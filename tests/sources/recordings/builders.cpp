#include "builders.h"

#include <fmt/core.h>

#include <algorithm>

namespace spectrad::test {

std::string number(std::uint64_t value, std::size_t width, bool big_endian) {
    std::string bytes;
    for (; bytes.size() < width; value >>= 8) bytes += static_cast<char>(value);
    if (big_endian) std::reverse(bytes.begin(), bytes.end());
    return bytes;
}

std::string ramp(int count, int first) {
    std::string bytes;
    for (int value = first; value < first + count; ++value)
        bytes += number(value, 2) + number(-value, 2);
    return bytes;
}

std::string chunk(std::string_view id, std::string_view body, std::optional<std::uint64_t> claimed,
                  bool big_endian) {
    return fmt::format("{}{}{}{}", id, number(claimed.value_or(body.size()), 4, big_endian), body,
                       std::string(body.size() % 2, '\0'));
}

std::string format_chunk(const WavShape& shape) {
    const auto field = [&](std::uint64_t value, std::size_t width) {
        return number(value, width, shape.big_endian);
    };
    const std::uint64_t block = shape.channels * shape.bits / 8;
    auto body = field(shape.extensible ? 0xFFFE : shape.tag, 2) + field(shape.channels, 2) +
                field(shape.rate, 4) + field(shape.rate * block, 4) + field(block, 2) +
                field(shape.bits, 2);
    if (shape.extensible)
        body += field(22, 2) + field(shape.bits, 2) + field(3, 4) + field(shape.tag, 4) +
                field(0, 2) + field(0x10, 2) + number(0x8000'00AA'0038'9B71, 8, true);
    return chunk("fmt ", body, {}, shape.big_endian);
}

std::string riff(std::string_view chunks, std::string_view magic) {
    return fmt::format("{}{}WAVE{}", magic, number(chunks.size() + 4, 4, magic == "RIFX"), chunks);
}

std::string wav(std::string_view samples, const WavShape& shape, std::string_view extra) {
    return riff(
        format_chunk(shape) + std::string{extra} + chunk("data", samples, {}, shape.big_endian),
        shape.big_endian ? "RIFX" : "RIFF");
}

std::string rf64_header(std::uint64_t data_bytes, const WavShape& shape) {
    const auto sizes = number(data_bytes + 72, 8) + number(data_bytes, 8) + number(0, 12);
    return "RF64" + number(0xFFFF'FFFF, 4) + "WAVE" + chunk("ds64", sizes) + format_chunk(shape) +
           chunk("data", "", 0xFFFF'FFFF);
}

std::string binary_auxi(std::uint32_t center_hz, int hour) {
    std::string body;
    for (const int field : {2024, 5, 5, 17, hour, 30, 0, 250}) body += number(field, 2);
    return chunk("auxi", body + number(0, 16) + number(center_hz, 4) + number(0, 128));
}

std::string utf16(std::string_view ascii) {
    std::string text;
    for (const char letter : ascii) text += number(letter, 2);
    return text;
}

void seal_tar_header(std::string& archive, std::size_t offset) {
    archive.replace(offset + 148, 8, 8, ' ');
    unsigned sum = 0;
    for (const char byte : archive.substr(offset, 512)) sum += static_cast<std::uint8_t>(byte);
    archive.replace(offset + 148, 7, fmt::format("{:06o}", sum) + '\0');
}

std::string tar_header(std::string_view path, std::uint64_t bytes, char kind) {
    std::string header(512, '\0');
    header.replace(0, path.size(), path);
    header.replace(
        124, 12,
        bytes >> 33 ? number(0x80, 4) + number(bytes, 8, true) : fmt::format("{:011o} ", bytes));
    header[156] = kind;
    header.replace(257, 5, "ustar");
    header.replace(263, 2, "00");
    seal_tar_header(header);
    return header;
}

std::string tar_entry(std::string_view path, std::string_view content, char kind) {
    return tar_header(path, content.size(), kind) + std::string{content} +
           std::string(-content.size() % 512, '\0');
}

std::string pax_entry(std::string_view key, std::string_view value) {
    const auto rest = fmt::format(" {}={}\n", key, value);
    auto length = rest.size();
    while (length != rest.size() + std::to_string(length).size()) ++length;
    return tar_entry("PaxHeader", std::to_string(length) + rest, 'x');
}

std::string sigmf_meta(std::string_view captures, std::string_view global) {
    return fmt::format(R"({{"global": {{"core:datatype": "ci16_le", "core:sample_rate": 1000{}}},
"captures": [{}],
"annotations": []}})",
                       global, captures);
}

}  // namespace spectrad::test
