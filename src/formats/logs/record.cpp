#include "formats/logs/record.h"

#include <fmt/format.h>

#include <array>
#include <cmath>

namespace spectrad::logs {
namespace {

constexpr std::size_t record_piece_bytes = 128 << 10;

/// rtl_power's two decimals would put the millionth value up to 5 kHz from its place.
std::string step_text(double step_hz) {
    auto text = fmt::format("{:.2f}", step_hz);
    return std::strtod(text.c_str(), nullptr) == step_hz ? text : fmt::format("{}", step_hz);
}

/// Several times as fast as "{:.2f}", and never "-0.00".
void append_level(std::string& text, float db) {
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): never negative, and lround is a call on armv7.
    auto hundredths = static_cast<unsigned>(std::fmin(std::abs(double{db}), 9999.0) * 100 + 0.5);
    const bool negative = db < 0 && hundredths > 0;
    std::array<char, 16> letters{};
    auto* at = letters.end();
    for (int place = 0; place < 3 || hundredths > 0; ++place, hundredths /= 10) {
        if (place == 2) *--at = '.';
        *--at = static_cast<char>('0' + hundredths % 10);
    }
    if (negative) *--at = '-';
    *--at = ' ';
    *--at = ',';
    text.append(at, static_cast<std::size_t>(letters.end() - at));
}

}  // namespace

Edges edges_of(const Axis& axis) {
    const double step = axis.step_hz;
    double low = std::round(axis.start_hz), first = 0;
    if (std::abs(low - axis.start_hz) > step / 2) {
        low = std::ceil(axis.start_hz);
        first = std::round((low - axis.start_hz) / step);
    }
    const double values = axis.bins - first;
    if (values < 1) return {};

    // Readers count the values as span / step, some rounded and some rounded up.
    double span = std::floor(values * step);
    if (span / step > values) span -= 1;
    if (std::round(span / step) < values && std::round((span + 1) / step) == values) span += 1;
    return {std::llround(low), std::llround(low + span), static_cast<std::size_t>(first),
            static_cast<std::size_t>(std::round(span / step))};
}

std::string row_of_one_bin(Stamp stamp, double low_hz, double width_hz, std::uint64_t frames,
                           float db) {
    return fmt::format("{0}, {1:.0f}, {2:.0f}, {3:.2f}, {4}, {5:.2f}, {5:.2f}\n", row_stamp(stamp),
                       low_hz, low_hz + width_hz, width_hz, frames, db);
}

std::size_t Record::memory_bytes() const {
    std::size_t bytes = sizeof(Record) + line.capacity() + levels.capacity();
    for (const auto& row : sweep.ranges) bytes += sizeof(row) + row.axis.bins * sizeof(float);
    return bytes;
}

void Record::print(const TextSink& sink) const {
    std::string text = line;
    for (const auto& row : sweep.ranges) {
        const auto edges = edges_of(row.axis);
        const auto db = row.levels(sweep.traces.front());
        text += fmt::format("{}, {}, {}, {}, {}", row_stamp(stamp), edges.low_hz, edges.high_hz,
                            step_text(row.axis.step_hz), sweep.frames);
        for (std::size_t i = edges.first; i < edges.first + edges.count; ++i) {
            append_level(text, db[i]);
            if (text.size() < record_piece_bytes) continue;
            sink(text);
            text.clear();
        }
        text += '\n';
    }
    sink(text);
}

}  // namespace spectrad::logs
