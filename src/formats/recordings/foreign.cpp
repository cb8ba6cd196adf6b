#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "core/text.h"
#include "core/unicode.h"
#include "formats/recordings/bytes.h"
#include "formats/recordings/containers.h"

namespace spectrad {
namespace {

using namespace std::string_view_literals;

struct Signature {
    std::string_view bytes;
    std::string_view kind;
    std::size_t offset = 0;
};

constexpr auto signatures = std::to_array<Signature>({
    {"\xfd\x37zXZ", "compressed with xz; unpack it first"},
    {"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it first"},
    {"\x04\x22\x4d\x18", "compressed with lz4; unpack it first"},
    {"1AY&SY", "compressed with bzip2; unpack it first", 4},
    {"PK\x03\x04", "a zip archive; unpack it first"},
    {"7z\xbc\xaf\x27\x1c", "a 7-Zip archive; unpack it first"},
    {"Rar!\x1a\x07", "a RAR archive; unpack it first"},
    {"fLaC", "a FLAC file; convert it to WAV first"},
    {"OggS", "an Ogg file; convert it to WAV first"},
    {"riff\x2e\x91\xcf\x11", "a Wave64 file; convert it to WAV or RF64 first"},
    {"AIFFCOMM", "an AIFF file; convert it to WAV first", 8},
    {"AIFCFVER", "an AIFF file; convert it to WAV first", 8},
    {"caff\0\x01"sv, "a CAF file; convert it to WAV first"},
    {".snd\0\0"sv, "an AU file; convert it to WAV first"},
    {"ID3\x03\0"sv, "an MP3 file; convert it to WAV first"},
    {"ID3\x04\0"sv, "an MP3 file; convert it to WAV first"},
    {"\x93NUMPY", "a NumPy file; save the array with tofile() first"},
    {"ZIQ_", "a ZIQ file; have SatDump convert it to cs16 or WAV first"},
    {"ZIQ2", "a ZIQ file; have SatDump convert it to cs16 or WAV first"},
    {"BLUEEEEI", "a MIDAS BLUE file; convert it to SigMF first"},
    {"BLUEIEEE", "a MIDAS BLUE file; convert it to SigMF first"},
    {"\x09\x07\x02\0"sv, "a GNU Radio file with headers among its samples; detach them first"},
    {"\x89HDF\r\n", "an HDF5 file; export its samples first"},
    {"MATLAB ", "a MATLAB file; export its samples first"},
    {"{TYPE:", "a Rohde & Schwarz waveform; export its samples first"},
    {"RSASIQHT", "a Tektronix SIQ file; export its samples first"},
    {"\xd4\xc3\xb2\xa1", "a capture of network packets, not samples"},
    {"\x4d\x3c\xb2\xa1", "a capture of network packets, not samples"},
    {"\x4d\x3c\x2b\x1a", "a capture of network packets, not samples", 8},
    {"SDRFF\x02", "a log of soapy_power's spectra, not samples"},
    {"# rtl-power-fftw", "text, with rtl-power-fftw's spectra, not samples"},
    {"HEADER_START", "a SIGPROC file, not raw samples", 4},
    {"SIMPLE  =", "a FITS file, not raw samples"},
    {"SQLite format 3", "an SQLite database, not samples"},
    {"\x89PNG\r\n", "a PNG picture, not samples"},
    {"JFIF\0"sv, "a JPEG picture, not samples", 6},
    {"Exif\0"sv, "a JPEG picture, not samples", 6},
    {"%PDF-", "a PDF document, not samples"},
});

/// The characters that a file begins with, up to the first that no text has.
std::string leading_text(std::string_view start) {
    std::string text;
    if (const bool big = start.starts_with("\xFE\xFF"); big || start.starts_with("\xFF\xFE")) {
        for (std::size_t at = 2; at + 1 < start.size(); at += 2) {
            const auto unit = number_at(start, at, 2, big);
            if (unit > 0xFF) break;
            text += unit < 0x80 ? static_cast<char>(unit) : 'x';
        }
    } else {
        text = utf8_prefix(start.substr(start.starts_with("\uFEFF") ? 3 : 0));
    }
    const auto is_control = [](unsigned char byte) {
        return byte == 0x7F || (byte < ' ' && byte != '\t' && byte != '\n' && byte != '\r');
    };
    text.erase(std::ranges::find_if(text, is_control), text.end());
    return text;
}

std::size_t count_of(std::string_view text, std::string_view marks) {
    return std::ranges::count_if(text,
                                 [marks](char c) { return marks.find(c) != std::string::npos; });
}

/// Whether I and Q, if that is what these bytes are, move this far on average from each sample to
/// the next.
bool leaps_by(std::string_view text, std::size_t mean_step) {
    std::size_t steps = 0;
    for (std::size_t at = 2; at < text.size(); ++at)
        steps +=
            std::abs(static_cast<std::uint8_t>(text[at]) - static_cast<std::uint8_t>(text[at - 2]));
    return steps >= mean_step * text.size();
}

/// As in "rate=2400000" or "RATE: 2400000", with a word of those `letters`.
bool states_a_number(std::string_view text, std::string_view letters) {
    for (auto at = text.find_first_of(" =:", 4); at != std::string::npos;
         at = text.find_first_of(" =:", at + 1)) {
        const auto value = text.substr(std::min(text.find_first_not_of(" =:", at), text.size()), 4);
        if (count_of(text.substr(at - 4, 4), letters) == 4 && count_of(value, "0123456789") == 4)
            return true;
    }
    return false;
}

bool is_markup(std::string_view text) {
    const auto lower = lower_case(trimmed(text));
    return lower.starts_with("<?xml") || lower.starts_with("<!doctype") ||
           lower.starts_with("<html") ||
           (lower.starts_with('<') && lower.size() >= 32 && leaps_by(text, 16) &&
            (lower.find("</") != std::string::npos || lower.find("=\"") != std::string::npos));
}

/// Being printable proves nothing: 8-bit samples of a carrier near the centre are, for as long as
/// it stays in one quadrant. But they cannot reach a line end without passing control codes.
bool is_text(std::string_view text) {
    // A steady carrier can rest on any code, also that of a line end.
    if (const auto content = trimmed(text); content.empty() || !leaps_by(content, 2)) return false;
    const auto lines = std::max(count_of(text, "\n"), count_of(text, "\r"));
    if ((lines >= 3 && text.size() >= 32) || (lines >= 1 && text.size() >= 256)) return true;
    const bool row_of_numbers =
        text.find_first_not_of("0123456789+-.,;eEij() \t") == std::string::npos &&
        count_of(text, ",; \t") >= 8 && count_of(text, "56789") >= 8;
    if (row_of_numbers && text.size() >= 256) return true;
    constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyz_ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    const auto small_letters = letters.substr(0, 27);
    if (text.size() >= 12 && states_a_number(text, lines > 0 ? letters : small_letters))
        return true;
    return text.size() >= (lines > 0 ? 16U : 32U) && leaps_by(text, lines > 0 ? 14 : 16) &&
           count_of(text, " \t\"") >= 3;
}

}  // namespace

bool is_gzip(std::string_view start) noexcept {
    return start.starts_with("\x1f\x8b\x08\x00"sv) || start.starts_with("\x1f\x8b\x08\x08");
}

std::string foreign_kind(std::string_view start) {
    if (is_gzip(start)) return "compressed with gzip; unpack it first";
    for (const auto& [bytes, kind, offset] : signatures)
        if (start.size() > offset && start.substr(offset).starts_with(bytes))
            return std::string{kind};

    const auto text = leading_text(start);
    const bool markup = is_markup(text);
    const bool marked = start.starts_with("\uFEFF") || start.starts_with("\xFE\xFF") ||
                        start.starts_with("\xFF\xFE");
    if (!markup && !(marked && text.size() >= 16) && !is_text(text)) return {};
    const auto content = trimmed(text);
    return fmt::format(
        "{}, or begins with it, and so is not raw samples: '{}'. If samples follow a header, "
        "describe them in SigMF metadata with core:header_bytes",
        markup ? "XML or HTML" : "text",
        printable(content.substr(0, std::min<std::size_t>(content.find_first_of("\r\n"), 60))));
}

}  // namespace spectrad
