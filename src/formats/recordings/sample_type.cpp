#include "formats/recordings/sample_type.h"

#include <fmt/core.h>

#include "core/errors.h"
#include "core/text.h"

namespace spectrad {
namespace {

/// URH counts the bits of I and Q together, so its "16" is our 8.
constexpr std::array<Named<std::string_view>, 11> other_names{{
    {"complex16u", "cu8"},
    {"complex16s", "cs8"},
    {"complex32u", "cu16"},
    {"complex32s", "cs16"},
    {"complex", "cf32"},
    {"complex64", "cf32"},
    {"cfile", "cf32"},
    {"sc8", "cs8"},
    {"sc16", "cs16"},
    {"fc32", "cf32"},
    {"fc64", "cf64"},
}};

constexpr std::array<Named<NumberKind>, 4> kind_letters{{
    {"u", NumberKind::unsigned_integer},
    {"s", NumberKind::signed_integer},
    {"i", NumberKind::signed_integer},
    {"f", NumberKind::floating},
}};

constexpr std::array<Named<std::size_t>, 5> widths{
    {{"8", 1}, {"16", 2}, {"24", 3}, {"32", 4}, {"64", 8}}};

template <class Value, std::size_t count>
std::optional<Value> value_in(const std::array<Named<Value>, count>& table, std::string_view name) {
    for (const auto& row : table)
        if (row.name == name) return row.value;
    return std::nullopt;
}

}  // namespace

bool is_readable(NumberKind kind, std::size_t number_bytes) noexcept {
    if (kind == NumberKind::floating) return number_bytes == 4 || number_bytes == 8;
    return number_bytes >= 1 && number_bytes <= 4;
}

std::optional<SampleType> find_sample_type(std::string_view name) {
    const auto lower = lower_case(trimmed(name));
    auto rest = value_in(other_names, lower).value_or(lower);
    const bool big_endian = rest.ends_with("_be");
    if (big_endian || rest.ends_with("_le")) rest.remove_suffix(3);
    if (rest.size() < 3 || (rest[0] != 'c' && rest[0] != 'r')) return std::nullopt;

    const auto kind = value_in(kind_letters, rest.substr(1, 1));
    const bool padded = rest.substr(1) == "s24in32";
    const auto bytes = value_in(widths, padded ? "32" : rest.substr(2));
    if (!kind || !bytes || !is_readable(*kind, *bytes)) return std::nullopt;
    return SampleType{*kind, *bytes, big_endian && *bytes > 1, rest[0] == 'r', padded};
}

SampleType parse_sample_type(std::string_view name) {
    if (const auto type = find_sample_type(name)) return *type;
    throw InputError{fmt::format(
        "'{}' is not a sample format, such as cu8, cs8, cs16 or cf32. In full: c (IQ) or r (real); "
        "then u8, s8, u16, s16, u24, s24, s24in32, u32, s32, f32 or f64; then _be if big-endian",
        printable(name.substr(0, 60)))};
}

std::string name_of(const SampleType& type) {
    return fmt::format("{}{}{}{}{}", type.real ? 'r' : 'c', name_in(kind_letters, type.kind),
                       type.low_24_bits ? "24in" : "", 8 * type.number_bytes,
                       type.big_endian ? "_be" : "");
}

std::string in_words(const SampleType& type) {
    constexpr std::array kinds{"unsigned", "signed", "float"};
    return fmt::format("{}-bit {} {}{}", type.low_24_bits ? 24 : 8 * type.number_bytes,
                       kinds.at(static_cast<std::size_t>(type.kind)), type.real ? "real" : "IQ",
                       type.big_endian    ? ", big-endian"
                       : type.zero_at_128 ? ", zero at 128"
                                          : "");
}

SampleFormat engine_format(const SampleType& type) noexcept {
    if (type.number_bytes > 2) return SampleFormat::cf32;
    if (type.number_bytes == 2) return SampleFormat::cs16;
    if (type.kind == NumberKind::signed_integer || type.zero_at_128) return SampleFormat::cs8;
    // The zero of cu8 lies between two values, so it cannot hold a Q of zero.
    return type.real ? SampleFormat::cs16 : SampleFormat::cu8;
}

bool is_engine_format(const SampleType& type) noexcept {
    if (type.real || type.big_endian || type.zero_at_128) return false;
    return type.number_bytes == 1 ||
           (type.number_bytes == 2 && type.kind == NumberKind::signed_integer) ||
           (type.number_bytes == 4 && type.kind == NumberKind::floating);
}

}  // namespace spectrad
