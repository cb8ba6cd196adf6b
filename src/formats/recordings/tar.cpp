#include "formats/recordings/containers.h"

#include <charconv>

#include "core/text.h"
#include "formats/recordings/bytes.h"

namespace spectrad {
namespace {

constexpr std::uint64_t largest_member = std::uint64_t{1} << 60;
constexpr std::size_t longest_extension = std::size_t{64} * 1024;
constexpr std::size_t longest_path = 4096;

std::string_view up_to_nul(std::string_view field) { return field.substr(0, field.find('\0')); }

std::optional<std::uint64_t> whole_number(std::string_view text, int base) {
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
    if (error != std::errc{} || end != text.data() + text.size() || value > largest_member)
        return std::nullopt;
    return value;
}

std::optional<std::uint64_t> size_in(std::string_view header) {
    // GNU tar writes sizes of 8 GiB and more in binary.
    if (number_at(header, 124, 4, true) == 0x8000'0000) {
        const auto size = number_at(header, 128, 8, true);
        return size <= largest_member ? std::optional{size} : std::nullopt;
    }
    const auto digits = trimmed(up_to_nul(header.substr(124, 12)));
    return digits.empty() ? 0 : whole_number(digits, 8);
}

bool checksum_holds(std::string_view header) {
    if (header.size() < tar_block) return false;
    std::uint64_t sum = 0;
    for (std::size_t at = 0; at < tar_block; ++at)
        sum += at >= 148 && at < 156 ? ' ' : static_cast<std::uint8_t>(header[at]);
    return whole_number(trimmed(up_to_nul(header.substr(148, 8))), 8) == sum;
}

std::string path_in(std::string_view header) {
    std::string path{up_to_nul(header.substr(0, 100))};
    // GNU's format, whose magic ends in a space, keeps other things where POSIX has the folder.
    const auto folder = up_to_nul(header.substr(345, 155));
    if (up_to_nul(header.substr(257, 6)) != "ustar" || folder.empty()) return path;
    return std::string{folder} + "/" + path;
}

/// What the entries before a member say of it, in place of its own header.
struct Extension {
    std::string path;
    std::optional<std::uint64_t> bytes;
    bool sparse = false;

    /// Each record is "LENGTH key=value\n", and LENGTH counts all of that.
    void read_pax(std::string_view records) {
        while (!records.empty()) {
            const auto space = records.find(' ');
            const auto length = whole_number(records.substr(0, space), 10).value_or(0);
            if (space == std::string_view::npos || length < space + 2 || length > records.size())
                return;
            const auto record = records.substr(space + 1, length - space - 2);
            const auto value = record.substr(record.find('=') + 1);
            if (record.starts_with("path=") || record.starts_with("GNU.sparse.name=")) path = value;
            if (record.starts_with("size=")) bytes = whole_number(value, 10);
            if (record.starts_with("GNU.sparse.")) sparse = true;
            records.remove_prefix(length);
        }
    }
};

}  // namespace

bool is_tar(std::string_view start) noexcept {
    return (start.size() >= 262 && start.substr(257, 5) == "ustar") || checksum_holds(start);
}

std::optional<TarMember> TarMembers::next(Input& input) {
    for (Extension extension;;) {
        input.seek(next_);
        const auto header = input.peek(tar_block);
        std::optional<std::uint64_t> size;
        if (checksum_holds(header)) size = size_in(header);
        if (!size) {
            damaged_ = header.find_first_not_of('\0') != std::string_view::npos;
            return std::nullopt;
        }
        const char kind = header[156];
        const bool is_file = kind == '0' || kind == '\0' || kind == '7' || kind == 'S';
        TarMember member{extension.path.empty() ? path_in(header) : extension.path,
                         next_ + tar_block, is_file ? extension.bytes.value_or(*size) : *size,
                         extension.sparse || kind == 'S'};
        next_ = member.offset + (member.bytes + tar_block - 1) / tar_block * tar_block;
        input.seek(member.offset);
        if (is_file) return member;

        const auto body = [&] {
            return input.peek(std::min<std::uint64_t>(member.bytes, longest_extension));
        };
        if (kind == 'x')
            extension.read_pax(body());
        else if (kind == 'L')
            extension.path = up_to_nul(body());
        else if (kind != 'K' && kind != 'g')
            extension = {};
        if (extension.path.size() > longest_path) extension.path.resize(longest_path);
    }
}

}  // namespace spectrad
