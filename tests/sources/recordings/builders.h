#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

/// The bytes of recordings, written without any of the readers' code.
namespace spectrad::test {

std::string number(std::uint64_t value, std::size_t width, bool big_endian = false);

/// `count` samples of cs16 in which I counts up from `first` and Q is its negative.
std::string ramp(int count, int first = 1);

/// With its padding. `claimed` stands in for the true size.
std::string chunk(std::string_view id, std::string_view body,
                  std::optional<std::uint64_t> claimed = {}, bool big_endian = false);

struct WavShape {
    int channels = 2;
    int bits = 16;
    int tag = 1;
    std::uint32_t rate = 48'000;
    bool extensible = false;
    bool big_endian = false;
};

std::string format_chunk(const WavShape& shape = {});
std::string riff(std::string_view chunks, std::string_view magic = "RIFF");
/// A whole file. `extra` goes between the format and the samples.
std::string wav(std::string_view samples, const WavShape& shape = {}, std::string_view extra = {});
/// Everything before the samples of an RF64 file.
std::string rf64_header(std::uint64_t data_bytes, const WavShape& shape = {});

/// A binary auxi chunk that starts on 2024-05-17 at that hour, 30 minutes and 0.25 s.
std::string binary_auxi(std::uint32_t center_hz, int hour = 9);
std::string utf16(std::string_view ascii);

/// Recomputes the checksum of the tar header at `offset`.
void seal_tar_header(std::string& archive, std::size_t offset = 0);
std::string tar_header(std::string_view path, std::uint64_t bytes, char kind = '0');
std::string tar_entry(std::string_view path, std::string_view content, char kind = '0');
std::string pax_entry(std::string_view key, std::string_view value);

/// Metadata for ci16_le at 1000 S/s. `global` adds members, each after a comma.
std::string sigmf_meta(std::string_view captures = {}, std::string_view global = {});

}  // namespace spectrad::test
