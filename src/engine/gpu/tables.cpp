#include <bit>
#include <complex>
#include <numbers>
#include <span>

#include "engine/gpu/kernel_source.h"

namespace spectrad::gpu {
namespace {

using Complex = std::complex<double>;
using Words = std::span<std::uint32_t>;

constexpr std::uint32_t table_alignment = 32;

/// exp(-2 pi i part / whole)
Complex turn(std::uint64_t part, std::uint64_t whole) {
    return std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(part % whole) /
                               static_cast<double>(whole));
}

Complex chirp(std::uint64_t index, std::uint64_t size) { return turn(index * index, 2 * size); }

std::uint32_t bits_of(double value) {
    return std::bit_cast<std::uint32_t>(static_cast<float>(value));
}

void put(Words table, std::size_t index, Complex value) {
    table[2 * index] = bits_of(value.real());
    table[2 * index + 1] = bits_of(value.imag());
}

/// The DFT of every `step`th input. `roots` holds the whole transform's roots of unity.
void transform(const Complex* input, std::size_t step, std::span<Complex> output,
               const std::vector<Complex>& roots) {
    const std::size_t count = output.size();
    if (count % 2 == 1) {
        for (std::size_t k = 0; k < count; ++k)
            for (std::size_t n = 0; n < count; ++n)
                output[k] += input[n * step] * roots[n * k % count * step];
        return;
    }
    const std::size_t half = count / 2;
    transform(input, 2 * step, output.first(half), roots);
    transform(input + step, 2 * step, output.last(half), roots);
    for (std::size_t k = 0; k < half; ++k) {
        const Complex odd = output[half + k] * roots[k * step];
        output[half + k] = output[k] - odd;
        output[k] += odd;
    }
}

std::vector<Complex> bluestein_filter(std::uint32_t size, std::uint32_t length) {
    std::vector<Complex> taps(length), roots(length), response(length);
    for (std::uint32_t n = 0; n < size; ++n)
        taps[n] = taps[(length - n) % length] =
            std::conj(chirp(n, size)) / static_cast<double>(length);
    for (std::uint32_t k = 0; k < length; ++k) roots[k] = turn(k, length);
    transform(taps.data(), 1, response, roots);
    return response;
}

/// A pass over pairs finds the weights of two legs in one float4.
std::uint32_t place_of_weight(const Stage& stage, std::uint32_t size, std::uint32_t index) {
    const Pass& first = stage.passes.front();
    if (!first.on_pairs()) return index;
    const std::uint32_t apart = size / first.radix, leg = index / apart, along = index % apart;
    return leg / 2 * 2 * apart + along / 2 * 4 + leg % 2 * 2 + along % 2;
}

void fill_weights(Words table, const Job& job, const Stage& stage) {
    const auto weights = window_weights(job.window, job.size);
    for (std::uint32_t n = 0; n < job.size; ++n) {
        const double weight = weights[n] / full_scale(job.format);
        if (stage.source == Stage::Source::chirped)
            put(table, n, weight * chirp(n, job.size));
        else
            table[place_of_weight(stage, job.size, n)] = bits_of(weight);
    }
}

void fill_twiddles(Words table, const Stage& stage, const Pass& pass) {
    const std::uint32_t rows = pass.stride * pass.radix / stage.columns;
    for (std::uint32_t leg = 1; leg < pass.radix; ++leg)
        for (std::uint32_t at = 0; at < pass.stride; ++at)
            put(table, (leg - 1) * pass.stride + at,
                turn(std::uint64_t{pass.output_in(leg)} * (at / stage.columns), rows));
}

void fill_stage_twiddles(Words table, const Stage& stage) {
    const auto bins = bins_by_row(stage);
    const std::uint32_t span = stage.rows * stage.row_step;
    for (std::uint32_t at = 0; at < span; ++at)
        put(table, at,
            turn(std::uint64_t{bins[at / stage.row_step]} * (at % stage.row_step), span));
}

void fill_filter(Words factors, Words bins_table, const Job& job, const Plan& plan) {
    const auto response = bluestein_filter(job.size, plan.length);
    const auto bins = bins_by_position(plan);
    for (std::uint32_t at = 0; at < plan.length; ++at) put(factors, at, response[bins[at]]);
    std::copy(bins.begin(), bins.end(), bins_table.begin());
}

}  // namespace

TableLayout table_layout(const Job& job, const Plan& plan, const Stage& stage) {
    TableLayout layout;
    const auto reserve = [&](std::uint32_t floats) {
        const std::uint32_t start = layout.end;
        layout.end += divide_up(floats, table_alignment) * table_alignment;
        if (layout.end * sizeof(float) <= plan.uniform_bytes) layout.near_end = layout.end;
        return start;
    };
    for (const Pass& pass : stage.passes) {
        const bool last = &pass == &stage.passes.back();
        layout.twiddles.push_back(reserve(last ? 0 : 2 * (pass.radix - 1) * pass.stride));
    }
    if (stage.source == Stage::Source::windowed) {
        const Pass& first = stage.passes.front();
        const bool spare_leg = first.on_pairs() && first.radix % 2 == 1;
        layout.weights = reserve(job.size + (spare_leg ? job.size / first.radix : 0));
    }
    if (stage.source == Stage::Source::chirped) layout.weights = reserve(2 * job.size);
    if (stage.sink == Stage::Sink::twiddled)
        layout.factors = reserve(2 * stage.rows * stage.row_step);
    if (stage.sink == Stage::Sink::filtered) {
        layout.factors = reserve(2 * plan.length);
        layout.bins = reserve(plan.length);
    }
    return layout;
}

std::vector<std::uint32_t> make_tables(const Job& job, const Plan& plan, const Stage& stage) {
    const TableLayout layout = table_layout(job, plan, stage);
    std::vector<std::uint32_t> words(layout.end);
    const auto from = [&](std::uint32_t start) { return Words{words}.subspan(start); };
    for (std::size_t pass = 0; pass + 1 < stage.passes.size(); ++pass)
        fill_twiddles(from(layout.twiddles[pass]), stage, stage.passes[pass]);
    if (stage.source != Stage::Source::points) fill_weights(from(layout.weights), job, stage);
    if (stage.sink == Stage::Sink::twiddled) fill_stage_twiddles(from(layout.factors), stage);
    if (stage.sink == Stage::Sink::filtered)
        fill_filter(from(layout.factors), from(layout.bins), job, plan);
    return words;
}

}  // namespace spectrad::gpu
