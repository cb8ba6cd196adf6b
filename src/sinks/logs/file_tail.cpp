#include "sinks/logs/file_tail.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "core/errors.h"
#include "formats/logs/file_io.h"

namespace spectrad::logs {
namespace {

constexpr std::size_t piece_bytes = 16 << 10;

/// The offset after the last byte before `end` that is `wanted`, or 0.
template <class Wanted>
std::uint64_t after_last(int file, std::uint64_t end, Wanted wanted) {
    while (end > 0) {
        const auto bytes = static_cast<std::size_t>(std::min<std::uint64_t>(end, piece_bytes));
        end -= bytes;
        const auto piece = read_at(file, end, bytes);
        const auto found = std::find_if(piece.rbegin(), piece.rend(), wanted);
        if (found != piece.rend()) return end + static_cast<std::uint64_t>(piece.rend() - found);
    }
    return 0;
}

/// The offset of the first byte from `start` on that is `wanted`, or the file's size.
template <class Wanted>
std::uint64_t first_from(int file, std::uint64_t start, Wanted wanted) {
    for (;; start += piece_bytes) {
        const auto piece = read_at(file, start, piece_bytes);
        const auto at =
            static_cast<std::size_t>(std::ranges::find_if(piece, wanted) - piece.begin());
        if (at < piece_bytes) return start + at;
    }
}

bool is_newline(char byte) { return byte == '\n'; }

/// Blocks that never reached the disk read as zeros, or as whatever they held before.
bool is_damage(char byte) {
    return static_cast<unsigned char>(byte) < ' ' && byte != '\n' && byte != '\r' && byte != '\t';
}

/// Blocks are not written in order, so whole rows may follow a hole.
std::uint64_t first_damage(int file, std::uint64_t size, std::uint64_t since) {
    auto start = std::min(since, size);
    if (size - start > most_unsynced_bytes)
        start = first_from(file, size - most_unsynced_bytes - 1, std::not_fn(is_damage));
    return first_from(file, start, is_damage);
}

struct Line {
    std::uint64_t start;
    std::string head;
};

Line line_before(int file, std::uint64_t end) {
    const auto start = after_last(file, end - 1, [](char byte) { return byte == '\n' || !byte; });
    const auto bytes = std::min<std::uint64_t>(end - start, FileIndex::head_bytes);
    return {start, read_at(file, start, static_cast<std::size_t>(bytes))};
}

bool starts_record(std::string_view text, LogFormat format) {
    return format == LogFormat::csv ? parse_row_stamp(text).has_value()
                                    : text.starts_with(R"({"version":)");
}

void require_format(int file, std::uint64_t lines_end, LogFormat format) {
    const auto head = read_at(file, 0, FileIndex::head_bytes);
    const bool begins = starts_record(head, format) || (head.starts_with('\0') && lines_end > 0);
    if (begins && (lines_end == 0 || starts_record(line_before(file, lines_end).head, format)))
        return;
    throw InputError{
        fmt::format("it holds something other than {}; move it or choose another path",
                    format == LogFormat::csv ? "rtl_power's CSV" : "spectrad's events")};
}

/// The rows that share the last stamp before an offset.
struct Sweep {
    std::uint64_t start = 0, rows = 0;
    std::optional<Stamp> stamp;
    std::string low_hz;  ///< Of its first row.
};

Sweep sweep_before(int file, std::uint64_t end) {
    Sweep sweep{.start = end};
    while (sweep.start > 0) {
        const auto line = line_before(file, sweep.start);
        const auto stamp = parse_row_stamp(line.head);
        if (!stamp || (sweep.stamp && stamp != sweep.stamp)) break;
        const auto rest = line.head.substr(row_stamp(*stamp).size() + 1);
        sweep = {line.start, sweep.rows + 1, stamp, rest.substr(0, rest.find(','))};
    }
    return sweep;
}

void leave_out_partial_sweep(int file, const FileIndex::Current* known, Tail& tail) {
    const auto last = sweep_before(file, tail.whole_bytes);
    const auto before = sweep_before(file, last.start);
    const bool partial = known ? last.start >= known->since && last.rows < known->rows
                               : last.low_hz == before.low_hz && last.rows < before.rows;
    if (partial) tail.whole_bytes = last.start;
    tail.last = partial ? before.stamp : last.stamp;
}

}  // namespace

Tail examine_tail(int file, LogFormat format, const FileIndex::Current* known) {
    const auto size = size_of(file);
    if (size == 0) return {};
    // The start alone tells most other files, which may be huge and have no line at all.
    if (!known && read_at(file, 0, 1) != std::string(1, '\0')) require_format(file, 0, format);

    Tail tail{.data_bytes = after_last(file, size, [](char byte) { return byte != 0; })};
    const auto sound = known ? first_damage(file, size, known->since) : size;
    tail.holed = sound < tail.data_bytes;
    tail.whole_bytes = after_last(file, std::min(sound, tail.data_bytes), is_newline);
    if (!known) require_format(file, tail.whole_bytes, format);
    if (format == LogFormat::csv) leave_out_partial_sweep(file, known, tail);
    return tail;
}

}  // namespace spectrad::logs
