#include "engine/cpu/transform.h"

#include <algorithm>

#include "engine/cpu/roots.h"

namespace spectrad::cpu {
namespace {

/// Rows that, from here on, make up all the bins `first_bin` + k size / (their length) by
/// themselves. A pass cuts a block into `radix` shorter ones. Its twiddles come before the
/// butterflies and depend only on the block, so they are scalars until the last pass.
struct Block {
    std::int32_t first_bin;  ///< For shears it is the one nearest to 0, on either side.
    double squared_gain;
};

/// Shorter loops do not repay a call of their own.
constexpr std::uint32_t fewest_untwiddled_butterflies = 8;

std::int32_t bytes_in(std::size_t floats) {
    return static_cast<std::int32_t>(floats * sizeof(float));
}

std::byte* bytes_of(float* floats) { return reinterpret_cast<std::byte*>(floats); }

std::size_t most_steps(const Shape& shape) {
    return std::size_t{shape.rows()} / shape.chunk_rows * (shape.middle_radices.size() + 2) +
           2 * shape.middle_radices.size();
}

}  // namespace

/// Lays out the calls depth first, so that a block stays in the cache for all its passes.
class Transform::Builder {
public:
    Builder(Transform& transform, const Shape& shape, std::vector<Bin>& bins)
        : to_{transform}, shape_{shape}, bins_{bins}, roots_{shape.size} {
        // The steps point into the tables, which must therefore never move.
        to_.window_.resize(shape.window_floats());
        to_.twiddles_.resize(shape.twiddle_floats());
        to_.steps_.reserve(most_steps(shape));
        bins_.resize(shape.size);
    }

    void build(std::span<const double> weights) {
        const Kernel& first = *shape_.first;
        const auto format = static_cast<SampleFormat>(first.role);
        const auto rows = shape_.rows() / first.radix;
        fill_window(weights, format);

        to_.first_pass_ = first_pass(format);
        to_.pass_on_floats_ = first_pass(SampleFormat::cf32);
        const Block whole{0, 1};
        descend(split({&whole, 1}, shape_.rows(), first), rows, 0, 0, shape_.first_block_floats());
    }

private:
    Pass first_pass(SampleFormat format) const {
        const auto width = static_cast<std::int32_t>(bytes_per_sample(format));
        const auto rows = static_cast<std::int32_t>(shape_.rows() / shape_.first->radix);
        const std::int32_t length = shape_.last->radix, pairs = shape_.row_pairs();
        const std::int32_t padding = pairs * shape_.lanes() - length, blocks = padding ? rows : 1;
        return {to_.window_.data(),
                rows * pairs / blocks,
                blocks,
                rows * length * width,
                bytes_in(shape_.first_block_floats()),
                -padding * width};
    }

    void fill_window(std::span<const double> weights, SampleFormat format) {
        const double scale = 1 / (to_.unit_ * full_scale(format));
        const Kernel& first = *shape_.first;
        const auto length = shape_.last->radix, lanes = shape_.lanes();
        const auto leg_samples = shape_.size / first.radix;
        float* to = to_.window_.data();
        for (std::uint32_t row = 0; row < leg_samples; row += length) {
            for (std::uint32_t column = 0; column < length; column += lanes) {
                for (std::uint32_t n = 0; n < first.weighted_count; ++n, to += lanes) {
                    const auto from = first.weighted[n] * leg_samples + row + column;
                    for (std::uint32_t lane = 0; lane < std::min(lanes, length - column); ++lane)
                        to[lane] = scale * (weights.empty() ? 1 : weights[from + lane]);
                }
            }
        }
    }

    std::vector<Block> split(std::span<const Block> blocks, std::uint32_t rows,
                             const Kernel& kernel) const {
        std::vector<Block> parts;
        parts.reserve(blocks.size() * kernel.radix);
        const auto bin_step = static_cast<std::int32_t>(shape_.rows() / rows);
        const auto period = bin_step * static_cast<std::int32_t>(kernel.radix);
        for (const Block& block : blocks) {
            for (std::uint32_t n = 0; n < kernel.radix; ++n) {
                auto bin = block.first_bin + kernel.bins[n] * bin_step;
                // This keeps every angle within a quarter turn, where shears are accurate.
                if (shape_.set->shears && 2 * bin > period) bin -= period;
                parts.push_back({bin, block.squared_gain * kernel.squared_gains[n]});
            }
        }
        return parts;
    }

    /// Finishes blocks of `rows` rows each, which start at float `at` and lie `spacing` apart.
    void descend(std::span<const Block> blocks, std::uint32_t rows, std::size_t level,
                 std::size_t at, std::size_t spacing) {
        const std::size_t group = std::max(shape_.chunk_rows / rows, 1U);
        if (blocks.size() > group) {
            for (std::size_t n = 0; n < blocks.size(); n += group)
                descend(blocks.subspan(n, group), rows, level, at + n * spacing, spacing);
        } else if (level == shape_.middle_radices.size()) {
            add_last_pass(blocks, at);
        } else {
            const auto radix = shape_.middle_radices[level];
            descend(add_middle_pass(blocks, rows, radix, at), rows / radix, level + 1, at,
                    std::size_t{rows} / radix * shape_.row_floats());
        }
    }

    std::vector<Block> add_middle_pass(std::span<const Block> blocks, std::uint32_t rows,
                                       std::uint32_t radix, std::size_t at) {
        const auto butterflies = rows / radix * shape_.row_pairs();
        const auto* untwiddled = find_kernel(*shape_.set, Role::middle_untwiddled, radix);
        const auto* adjacent = find_kernel(*shape_.set, Role::middle_adjacent, radix);
        const auto* general = find_kernel(*shape_.set, Role::middle, radix);
        const Kernel& twiddled = adjacent && butterflies == 1 ? *adjacent : *general;
        std::vector<Block> parts;
        const auto add = [&](const Kernel& kernel, std::size_t count) {
            if (count == 0) return;
            const auto some = add_step(kernel, blocks.first(count), rows, at);
            parts.insert(parts.end(), some.begin(), some.end());
            blocks = blocks.subspan(count);
            at += count * rows * shape_.row_floats();
        };
        const auto zero = std::ranges::find(blocks, 0, &Block::first_bin);
        if (untwiddled && zero != blocks.end() && butterflies >= fewest_untwiddled_butterflies) {
            add(twiddled, zero - blocks.begin());
            add(*untwiddled, 1);
        }
        add(twiddled, blocks.size());
        return parts;
    }

    std::vector<Block> add_step(const Kernel& kernel, std::span<const Block> blocks,
                                std::uint32_t rows, std::uint32_t at) {
        const auto leg_rows = rows / kernel.radix;
        const auto stride = bytes_in(std::size_t{leg_rows} * shape_.row_floats());
        Pass pass{to_.twiddles_.data() + twiddles_used_,
                  static_cast<std::int32_t>(leg_rows * shape_.row_pairs()),
                  static_cast<std::int32_t>(blocks.size()),
                  stride,
                  stride,
                  stride * static_cast<std::int32_t>(kernel.radix - 1)};
        if (kernel.role == Role::middle_adjacent) std::swap(pass.count, pass.blocks);
        to_.steps_.push_back({kernel.run, pass, at, at});
        for (const Block& block : blocks) {
            for (std::uint32_t n = 0; n < kernel.weighted_count; ++n, twiddles_used_ += 2) {
                const auto multiple = kernel.weighted[n] * leg_rows * shape_.last->radix;
                set_twiddle(twiddles_used_, 1, block.first_bin * std::int64_t{multiple});
            }
            twiddles_used_ += kernel.weighted_count % 2 * 2;
        }
        return split(blocks, rows, kernel);
    }

    void add_last_pass(std::span<const Block> rows, std::uint32_t at) {
        const auto lanes = shape_.lanes();
        twiddles_used_ = (twiddles_used_ + lanes - 1) / lanes * lanes;
        const Pass pass{to_.twiddles_.data() + twiddles_used_,
                        static_cast<std::int32_t>(shape_.chunk_groups())};
        to_.steps_.push_back({nullptr, pass, at, places_used_});
        if (const auto* layout = shape_.last->whole_row)
            for (const Block& row : rows) add_whole_row(row, *layout);
        else
            add_row_groups(rows);
    }

    void add_whole_row(const Block& row, const WholeRow& layout) {
        const auto bin_of = [&](std::uint32_t own) { return row.first_bin + own * shape_.rows(); };
        for (const auto& twiddle : layout.twiddles)
            set_twiddle(twiddles_used_ + twiddle.cosine_at, twiddle.sine_at - twiddle.cosine_at,
                        std::int64_t{bin_of(twiddle.bin)} * twiddle.multiple);
        twiddles_used_ += layout.table_floats;
        for (const auto& output : layout.outputs)
            bins_[bin_of(output.bin)] = {
                places_used_++, static_cast<float>(row.squared_gain * output.squared_gain)};
    }

    void add_row_groups(std::span<const Block> rows) {
        const Kernel& last = *shape_.last;
        const auto lanes = shape_.lanes();
        for (std::size_t first = 0; first < rows.size(); first += lanes) {
            for (std::uint32_t lane = 0; lane < lanes && first + lane < rows.size(); ++lane) {
                const Block& row = rows[first + lane];
                for (std::uint32_t n = 0; n < last.weighted_count; ++n)
                    set_twiddle(twiddles_used_ + 2 * n * lanes + lane, lanes,
                                std::int64_t{row.first_bin} * last.weighted[n]);
                for (std::uint32_t n = 0; n < last.radix; ++n)
                    bins_[wrapped(row.first_bin + std::int64_t{last.bins[n]} * shape_.rows())] = {
                        places_used_ + n * lanes + lane,
                        static_cast<float>(row.squared_gain * last.squared_gains[n])};
            }
            twiddles_used_ += last.weighted_count * 2 * lanes;
            places_used_ += (last.radix + last.radix % 2) * lanes;
        }
    }

    std::uint32_t wrapped(std::int64_t index) const {
        return static_cast<std::uint32_t>(index < 0 ? index + shape_.size : index);
    }

    void set_twiddle(std::uint32_t at, std::uint32_t sine_offset, std::int64_t power) {
        auto root = roots_(wrapped(power));
        if (shape_.set->shears) root.real(root.imag() / (1 + root.real()));
        to_.twiddles_.at(at + sine_offset) = static_cast<float>(root.imag());
        to_.twiddles_[at] = static_cast<float>(root.real());
    }

    Transform& to_;
    const Shape& shape_;
    std::vector<Bin>& bins_;
    Roots roots_;
    std::uint32_t twiddles_used_ = 0, places_used_ = 0;
};

Transform::Transform(const Shape& shape, std::span<const double> weights, std::vector<Bin>& bins)
    : first_{*shape.first},
      first_on_floats_{*find_kernel(*shape.set, Role::first_cf32, first_.radix)},
      lanes_{shape.lanes()},
      unit_{static_cast<float>(shape.set->sample_units[static_cast<std::size_t>(first_.role)])} {
    Builder{*this, shape, bins}.build(weights);
}

void Transform::start(const std::byte* frame, Offset offset, float* work) const noexcept {
    if (offset.i == 0 && offset.q == 0) return first_.run(&first_pass_, frame, bytes_of(work));
    OffsetPass call;
    call.pass = first_pass_;
    std::fill_n(std::fill_n(call.pair.begin(), lanes_, offset.i * unit_), lanes_, offset.q * unit_);
    first_.run_less_offset(&call.pass, frame, bytes_of(work));
}

void Transform::start(const float* frame, float* work) const noexcept {
    first_on_floats_.run(&pass_on_floats_, reinterpret_cast<const std::byte*>(frame),
                         bytes_of(work));
}

void Transform::finish(float* work, const Kernel& last, float* out) const noexcept {
    const std::size_t planes = planes_of(last.role);
    for (const Step& step : steps_) {
        if (step.kernel)
            step.kernel(&step.pass, bytes_of(work + step.in), bytes_of(work + step.out));
        else
            last.run(&step.pass, bytes_of(work + step.in), bytes_of(out + step.out * planes));
    }
}

std::uint64_t Transform::bytes(const Shape& shape) {
    return std::uint64_t{sizeof(float)} * (shape.window_floats() + shape.twiddle_floats()) +
           sizeof(Step) * most_steps(shape);
}

}  // namespace spectrad::cpu
