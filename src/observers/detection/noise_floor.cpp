#include "observers/detection/noise_floor.h"

#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/maxima.h"
#include "observers/loops.h"

namespace spectrad::detection {
namespace {

constexpr int widest_shift = 6;
/// A hump this low is the passband's ripple, and no signal.
constexpr float ripple_db = 2;
/// Where there is no noise, the spurs of rounding would count as signals.
constexpr float dynamic_range_db = 100;
constexpr double db_per_neper = 4.342944819;
constexpr float infinity = std::numeric_limits<float>::infinity();

/// Cells are narrow enough to follow a filter's edge, and few enough to cost a sweep little.
int shift_for(int bins) {
    return bins >= 32'768 ? widest_shift : bins >= 1024 ? 4 : bins >= 128 ? 2 : 0;
}

/// Carriers may fill over half of a cell without moving this.
float lower_quartile(std::span<const float> values) {
    std::array<float, 1 << widest_shift> copy{};
    float* const end = std::ranges::copy(values, copy.data()).out;
    float* const quartile = copy.data() + values.size() / 4;
    std::nth_element(copy.data(), quartile, end);
    return *quartile;
}

/// The mean of `count` independent frames has a gamma distribution.
Noise noise_of_mean(double count) {
    constexpr double one_in_a_billion = 6;  // Standard deviations.
    // The cube root is close to normal, as Wilson and Hilferty found.
    const double root = 1 - 1 / (9 * count) + one_in_a_billion / (3 * std::sqrt(count));
    return {.bias = static_cast<float>(db_per_neper * (0.5 + 1 / (12 * count)) / count),
            .spread = static_cast<float>(db_per_neper * std::sqrt((1 + 0.6 / count) / count)),
            .reach = static_cast<float>(30 * std::log10(root))};
}

/// The greatest of them has about a Gumbel distribution, whose upper tail is the longer.
Noise noise_of_max(double count) {
    constexpr double log_of_a_billion = 20.7, deviation = 1.28;
    const double mean = std::log(count) + 0.577 + 0.423 / count;
    auto noise = noise_of_mean(std::max(1.0, std::pow(mean / deviation, 2)));
    noise.reach = static_cast<float>(10 * std::log10((std::log(count) + log_of_a_billion) / mean));
    return noise;
}

}  // namespace

Noise noise_of(const Spectra& spectra, Trace trace) {
    const auto& axis = spectra.ranges.front().axis;
    const double overlap = 1 - static_cast<double>(spectra.frame_step) / axis.fft_size;
    const double noise_bins = axis.rbw_hz / axis.step_hz;
    // Frames that overlap share samples; the narrower the window, the less that matters.
    const double worth = std::min(1.0, 1.25 * (1 - overlap) * noise_bins);
    const double count = 1 + (static_cast<double>(spectra.frames) - 1) * worth;
    // The least of any number of frames is spread like a single one.
    auto noise = trace == Trace::mean  ? noise_of_mean(count)
                 : trace == Trace::max ? noise_of_max(count)
                                       : noise_of_mean(1);
    noise.alike_bins = static_cast<float>(std::max(1.0, 1.25 * noise_bins));
    return noise;
}

NoiseFloor::NoiseFloor(int bins, int width_bins)
    : bins_{bins},
      shift_{shift_for(bins)},
      floor_(((bins - 1) >> shift_) + 1),
      width_{std::min<std::size_t>(std::max(width_bins >> shift_, 3), cells())},
      level_(cells()),
      mean_(cells()),
      mean_before_(cells()),
      greatest_(cells()),
      quartiles_(cells()),
      scratch_(cells() + 2 * (width_ - 1)),
      loud_(cells()),
      holds_(cells()) {}

float NoiseFloor::compare(std::span<const float> db, const Noise& noise, float loud_db) {
    loops::summarise_cells(db, std::size_t{1} << shift_, mean_.data(), greatest_.data());
    float jump_db = 0;
    if (lessons_ == 0 || has_jumped(noise, loud_db)) {
        const float before = floor_[cells() / 2];
        find_anew(db, noise);
        jump_db = floor_[cells() / 2] - before;
    }
    const float least = least_level_ = greatest_of(greatest_) - dynamic_range_db;
    // Through pointers, since a store of bytes might otherwise change the vectors themselves.
    const float *const greatest = greatest_.data(), *const level = level_.data();
    std::uint8_t* const loud = loud_.data();
    for (std::size_t cell = 0, count = cells(); cell < count; ++cell)
        loud[cell] = greatest[cell] > std::max(level[cell], least) + loud_db;
    return jump_db;
}

Bins NoiseFloor::next_loud(int bin, int gap) const {
    const int count = static_cast<int>(cells()), most_quiet = gap >> shift_;
    int first = bin < bins_ ? bin >> shift_ : count;
    while (first < count && !loud_[first]) ++first;
    int last = first;
    for (int cell = first; cell < count && cell - last <= most_quiet + 1; ++cell)
        if (loud_[cell]) last = cell;
    return {first << shift_, std::min((last + 1) << shift_, bins_)};
}

float NoiseFloor::cell_spread(const Noise& noise) const {
    return noise.spread * std::sqrt(std::min(1.0F, noise.alike_bins / float(1 << shift_)));
}

/// How far under their mean the least of a hump's width of noisy cells lies.
float NoiseFloor::dip_of_least(float spread) const {
    return spread * std::max(0.0F, std::sqrt(2 * std::log(static_cast<float>(width_))) - 0.7F);
}

/// A signal raises part of the band. Only the receiver raises nearly all of it, or lowers much.
bool NoiseFloor::has_jumped(const Noise& noise, float loud_db) const {
    const auto count = static_cast<float>(cells());
    const float spread = cell_spread(noise);
    const float rise = std::min(1.5F, loud_db / 3) + 4 * spread / std::sqrt(count);
    const float fall = rise + 2 * spread;
    int risen = 0, fallen = 0;
    for (std::size_t cell = 0; cell < cells(); ++cell) {
        const float change = mean_[cell] - floor_[cell];
        risen += change > rise;
        fallen += change < -fall;
    }
    return static_cast<float>(risen) > 0.85F * count || static_cast<float>(fallen) > 0.4F * count;
}

float NoiseFloor::rise_db(const Noise& noise) const { return ripple_db + 1 + cell_spread(noise); }

bool NoiseFloor::is_widely_exceeded(const Noise& noise) const {
    const float rise = rise_db(noise);
    std::size_t risen = 0;
    for (std::size_t cell = 0; cell < cells(); ++cell) risen += mean_[cell] > floor_[cell] + rise;
    return risen >= widely();
}

float NoiseFloor::contrast_of(std::span<const float> inside, Bins bins) const {
    const int first = bins.begin >> shift_, end = bins.end >> shift_;
    const auto sum = [](const float* from, const float* to) { return std::reduce(from, to, 0.0); };
    const auto others = static_cast<int>(cells()) - (end - first);
    const double outside = sum(floor_.data(), floor_.data() + first) +
                           sum(floor_.data() + end, floor_.data() + cells());
    return static_cast<float>(sum(inside.data() + first, inside.data() + end) / (end - first) -
                              outside / std::max(others, 1));
}

std::optional<NoiseFloor::Rise> NoiseFloor::adopt_rise(std::span<const float> db,
                                                       const Noise& noise) {
    take_quartiles(db, noise, quartiles_);
    const auto base = without_humps(quartiles_);
    const float rise = rise_db(noise) - dip_of_least(1.25F * cell_spread(noise));
    Bins risen;
    std::size_t count = 0;
    for (int cell = 0; cell < std::ssize(base); ++cell) {
        if (base[cell] <= floor_[cell] + std::max(rise, ripple_db)) continue;
        risen = risen.joined({cell << shift_, (cell + 1) << shift_});
        ++count;
    }
    if (count < widely()) return std::nullopt;
    const Rise found{risen, contrast_of(floor_, risen)};
    // They would put the floor back where it was.
    for (int cell = risen.begin >> shift_; cell < risen.end >> shift_; ++cell) holds_[cell] = {};
    find_anew(db, noise);
    return found;
}

void NoiseFloor::take_quartiles(std::span<const float> db, const Noise& noise,
                                std::span<float> into) const {
    const std::size_t width = std::size_t{1} << shift_;
    const float quartile_to_mean = shift_ == 0 ? 0 : 0.5F * noise.spread;
    for (std::size_t cell = 0; cell < cells(); ++cell) {
        const auto part = db.subspan(cell * width, std::min(width, db.size() - cell * width));
        into[cell] = lower_quartile(part) + quartile_to_mean;
    }
}

void NoiseFloor::find_anew(std::span<const float> db, const Noise& noise) {
    take_quartiles(db, noise, floor_);
    const float spread = 1.25F * cell_spread(noise), dip = dip_of_least(spread);
    const auto base = without_humps(floor_);
    for (std::size_t cell = 0; cell < cells(); ++cell)
        floor_[cell] = std::min(floor_[cell] + spread, base[cell] + dip);
    follow_quiet_cells();
    mean_before_ = mean_;
    lessons_ = 1;
    set_levels(noise);
}

void NoiseFloor::learn(std::span<const float> db, const Noise& noise) {
    if (!hold_loud_cells()) {
        std::ranges::fill(holds_, Hold{});
        return find_anew(db, noise);
    }
    lessons_ = std::min(lessons_ + 1, memory);
    const float rate = 1 / static_cast<float>(lessons_), spread = cell_spread(noise);
    const float usual = std::max(ripple_db, 3 * spread), far = std::max(ripple_db, 5 * spread);
    for (std::size_t cell = 0; cell < cells(); ++cell) {
        auto& hold = holds_[cell];
        // Nothing can be under the floor, so what was taken for it has ended. One low spectrum
        // may be a dropout, and proves nothing.
        if (const float lately = std::max(mean_[cell], mean_before_[cell]);
            lately < floor_[cell] - far) {
            floor_[cell] = lately + spread;
            hold = {};
        } else if (!hold.active()) {
            floor_[cell] += rate * std::clamp(mean_[cell] - floor_[cell], -usual, usual);
        }
    }
    mean_before_ = mean_;
    const float allowed = ripple_db + dip_of_least(spread * std::sqrt(rate));
    const auto base = without_humps(floor_);
    for (std::size_t cell = 0; cell < cells(); ++cell)
        floor_[cell] = std::min(floor_[cell], base[cell] + allowed);
    follow_quiet_cells();
    set_levels(noise);
}

/// The cells beside a loud one are held too, since they have its skirts. False if none is quiet.
bool NoiseFloor::hold_loud_cells() {
    const int count = static_cast<int>(cells());
    const auto quiet = [&](int cell) {
        return !(loud_[std::max(cell - 1, 0)] | loud_[cell] | loud_[std::min(cell + 1, count - 1)]);
    };
    for (int first = 0; first < count;) {
        if (quiet(first)) {
            holds_[first++].left = -1;
            continue;
        }
        int end = first;
        while (end < count && !quiet(end)) ++end;
        if (end - first == count) return false;
        const int left = first > 0 ? first - 1 : end, right = end < count ? end : left;
        for (; first < end; ++first)
            if (!holds_[first].active())
                holds_[first] = {left, right, floor_[left], floor_[right], floor_[first]};
    }
    return true;
}

/// A change on one side alone is that side's own affair.
void NoiseFloor::follow_quiet_cells() {
    for (std::size_t cell = 0; cell < cells(); ++cell) {
        const auto& hold = holds_[cell];
        if (!hold.active()) continue;
        const float left = floor_[hold.left] - hold.left_was;
        const float right = floor_[hold.right] - hold.right_was;
        floor_[cell] = hold.own_was + (std::abs(left) < std::abs(right) ? left : right);
    }
}

/// The morphological opening: how high a bar of `width_` cells gets when it is pushed up from
/// below. It keeps slopes, steps and valleys. The bar may jut out over the band's ends by three
/// quarters, or it could not follow a slope that rises towards one.
std::span<const float> NoiseFloor::without_humps(std::span<const float> levels) {
    const std::span all{scratch_};
    std::ranges::fill(all, infinity);
    std::ranges::copy(levels, all.subspan(width_ - 1).begin());
    loops::slide_least(all, width_);
    const auto bars = all.first(cells() + width_ - 1);
    std::ranges::fill(bars.first(width_ / 4), -infinity);
    std::ranges::fill(bars.last(width_ / 4), -infinity);
    loops::slide_greatest(bars, width_);
    return bars.first(cells());
}

/// On a filter's steep edge, a cell's upper bins are nearer to its neighbour's floor than its own.
void NoiseFloor::set_levels(const Noise& noise) {
    // A floor that rests on few values may be too low, so it errs upwards instead.
    const float doubt = 2 * cell_spread(noise) / std::sqrt(static_cast<float>(lessons_));
    const float extra = noise.bias + std::max(0.0F, doubt - 0.5F);
    const std::size_t last = cells() - 1;
    level_[0] = std::max(floor_[0], floor_[std::min<std::size_t>(1, last)]) + extra;
    for (std::size_t cell = 1; cell < last; ++cell)
        level_[cell] = std::max(floor_[cell], std::max(floor_[cell - 1], floor_[cell + 1])) + extra;
    if (last > 0) level_[last] = std::max(floor_[last - 1], floor_[last]) + extra;
}

}  // namespace spectrad::detection
