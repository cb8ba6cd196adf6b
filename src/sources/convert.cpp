#include "sources/convert.h"

#include <bit>

#include "sources/stored_sample.h"

namespace spectrad {
namespace {

/// One stored number, in the top bytes of an unsigned word.
template <class Word, std::size_t bytes, bool big_endian>
Word load_high(const std::byte* from) noexcept {
    static_assert(std::endian::native == std::endian::little);
    Word word = 0;
    if constexpr (bytes == 3) {
        // A copy of three bytes would go through memory, and stall the load that follows.
        std::uint16_t first_two = 0;
        std::memcpy(&first_two, from, 2);
        word = first_two | std::to_integer<Word>(from[2]) << 16;
    } else {
        std::memcpy(&word, from, bytes);
    }
    if constexpr (!big_endian) return word << (8 * (sizeof word - bytes));
    if constexpr (sizeof word == 2) return __builtin_bswap16(word);
    if constexpr (sizeof word == 4) return __builtin_bswap32(word);
    return __builtin_bswap64(word);
}

template <std::size_t bytes, class Decode>
void convert_with(Decode decode, bool real, const std::byte* from, std::size_t stride,
                  std::size_t count, std::byte* __restrict to) noexcept {
    using Stored = decltype(decode(from));
    if (real && stride == bytes) {
        // With a stride that it knows, the compiler makes vectors of this.
        for (std::size_t at = 0; at < count; ++at) {
            const Stored i = decode(from + at * bytes), q = 0;
            std::memcpy(to + 2 * at * sizeof i, &i, sizeof i);
            std::memcpy(to + (2 * at + 1) * sizeof q, &q, sizeof q);
        }
    } else if (real) {
        for (std::size_t at = 0; at < count; ++at, from += stride)
            store_sample<Stored>(to, at, {decode(from), 0});
    } else {
        for (std::size_t at = 0; at < count; ++at, from += stride)
            store_sample<Stored>(to, at, {decode(from), decode(from + bytes)});
    }
}

template <bool big_endian, class... Where>
void convert_wide(const SampleType& type, Where... where) noexcept {
    // Flipping the top bit moves an unsigned number's zero from the middle of its range to 0.
    const std::uint32_t flip = type.kind == NumberKind::unsigned_integer ? 0x8000'0000 : 0;
    const auto to_float = [flip](std::uint32_t word) {
        return static_cast<float>(static_cast<std::int32_t>(word ^ flip)) * 0x1p-31F;
    };
    const auto integer16 = [flip](const std::byte* at) {
        return static_cast<std::int16_t>(load_high<std::uint16_t, 2, big_endian>(at) ^ flip >> 16);
    };
    const auto integer24 = [to_float](const std::byte* at) {
        return to_float(load_high<std::uint32_t, 3, big_endian>(at));
    };
    const auto integer32 = [to_float](const std::byte* at) {
        return to_float(load_high<std::uint32_t, 4, big_endian>(at));
    };
    const auto padded24 = [to_float](const std::byte* at) {
        return to_float(load_high<std::uint32_t, 4, big_endian>(at) << 8);
    };
    const auto float32 = [](const std::byte* at) {
        return std::bit_cast<float>(load_high<std::uint32_t, 4, big_endian>(at));
    };
    const auto float64 = [](const std::byte* at) {
        return static_cast<float>(
            std::bit_cast<double>(load_high<std::uint64_t, 8, big_endian>(at)));
    };
    if (type.number_bytes == 2) return convert_with<2>(integer16, type.real, where...);
    if (type.number_bytes == 3) return convert_with<3>(integer24, type.real, where...);
    if (type.number_bytes == 8) return convert_with<8>(float64, type.real, where...);
    if (type.kind == NumberKind::floating) return convert_with<4>(float32, type.real, where...);
    if (type.low_24_bits) return convert_with<4>(padded24, type.real, where...);
    convert_with<4>(integer32, type.real, where...);
}

}  // namespace

void convert_samples(const SampleType& type, const std::byte* from, std::size_t stride,
                     std::size_t count, std::byte* to) noexcept {
    if (type.number_bytes > 1)
        return type.big_endian ? convert_wide<true>(type, from, stride, count, to)
                               : convert_wide<false>(type, from, stride, count, to);

    const auto flip = type.zero_at_128 ? std::byte{0x80} : std::byte{};
    const auto narrow = [flip](const std::byte* at) {
        return std::to_integer<std::uint8_t>(*at ^ flip);
    };
    // (v - 127.5)/128, in steps of 1/32768.
    const auto widened = [](const std::byte* at) {
        return static_cast<std::int16_t>(std::to_integer<int>(*at) * 256 - 32640);
    };
    if (engine_format(type) == SampleFormat::cs16)
        return convert_with<1>(widened, type.real, from, stride, count, to);
    convert_with<1>(narrow, type.real, from, stride, count, to);
}

}  // namespace spectrad
