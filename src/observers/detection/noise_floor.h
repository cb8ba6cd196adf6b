#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/spectra.h"
#include "observers/detection/bins.h"

namespace spectrad::detection {

/// What Gaussian noise does to one bin of a trace. All are in dB.
struct Noise {
    float bias = 0;    ///< The floor, less the mean of the bin's decibels.
    float spread = 0;  ///< Their standard deviation.
    float reach = 0;   ///< How far over the floor one value in a billion gets.
    /// Neighbouring bins are alike: this many count as one.
    float alike_bins = 1;
};

Noise noise_of(const Spectra& spectra, Trace trace);

/// The noise floor of one axis, kept for cells of a few bins each.
///
/// Two things keep signals out of it. It has no hump narrower than `width_bins`, so a signal that
/// was on from the start, or that fades in, stands clear of it. And a cell with a signal in it
/// learns nothing, but moves with the quiet cells on either side.
class NoiseFloor {
public:
    NoiseFloor(int bins, int width_bins);

    /// Compares a spectrum with the floor, which is first found anew if all of it has moved.
    /// A cell is then loud if it has a bin that is `loud_db` over the floor.
    /// Returns by how much the floor has just jumped.
    float compare(std::span<const float> db, const Noise& noise, float loud_db);
    /// Lets the floor follow the spectrum last compared.
    void learn(std::span<const float> db, const Noise& noise);

    /// Whether the spectrum last compared is over the floor in a third of the band, and more than
    /// `width_bins`. If that lasts, adopt_rise() should be tried.
    bool is_widely_exceeded(const Noise& noise) const;
    struct Rise {
        Bins bins;  ///< Those that have risen, with those between them.
        float contrast_was_db;
    };
    /// Finds the floor anew if that would raise so much of it, as no crowd of carriers does.
    std::optional<Rise> adopt_rise(std::span<const float> db, const Noise& noise);
    /// How far the spectrum last compared is, in those bins, over the floor of all the others.
    /// Drift does not change that.
    float contrast_db(Bins bins) const { return contrast_of(mean_, bins); }

    /// For each cell: the floor, and the spectrum last compared. Both are means of decibels.
    std::span<const float> cell_floors() const { return floor_; }
    std::span<const float> cell_means() const { return mean_; }

    /// Whether it rests on so few spectra that it should learn from every one.
    bool young() const { return lessons_ < memory / 2; }

    /// Bins past the last go round to the first, here and in end_of_cell().
    float at(int bin) const { return level_of((bin < bins_ ? bin : bin - bins_) >> shift_); }
    /// The first loud cell from `bin` on, with those that follow at most `gap` bins apart.
    /// Empty if there is none.
    Bins next_loud(int bin, int gap) const;
    /// The bins after `bin` that have the same floor end here.
    int end_of_cell(int bin) const {
        const int turn = bin < bins_ ? 0 : bins_;
        return turn + std::min((((bin - turn) >> shift_) + 1) << shift_, bins_);
    }

private:
    static constexpr int memory = 32;  // Lessons.

    /// Ties a loud cell to the nearest two that were quiet when it became loud. Levels are kept
    /// rather than changes summed, so that no error builds up over hours.
    struct Hold {
        std::int32_t left = -1, right = -1;
        float left_was = 0, right_was = 0, own_was = 0;

        bool active() const { return left >= 0; }
    };

    std::size_t cells() const { return floor_.size(); }
    float level_of(std::size_t cell) const { return std::max(level_[cell], least_level_); }
    float cell_spread(const Noise& noise) const;
    float dip_of_least(float spread) const;
    bool has_jumped(const Noise& noise, float loud_db) const;
    float contrast_of(std::span<const float> inside, Bins bins) const;
    float rise_db(const Noise& noise) const;
    std::size_t widely() const { return std::max(width_, cells() / 3); }
    void take_quartiles(std::span<const float> db, const Noise& noise, std::span<float> into) const;
    void find_anew(std::span<const float> db, const Noise& noise);
    bool hold_loud_cells();
    void follow_quiet_cells();
    std::span<const float> without_humps(std::span<const float> levels);
    void set_levels(const Noise& noise);

    const int bins_, shift_;
    std::vector<float> floor_;  ///< As a mean of decibels.
    const std::size_t width_;   ///< In cells.
    std::vector<float> level_;  ///< What bins are compared with.
    float least_level_ = 0;
    std::vector<float> mean_, mean_before_, greatest_, quartiles_, scratch_;
    std::vector<std::uint8_t> loud_;
    std::vector<Hold> holds_;
    int lessons_ = 0;
};

}  // namespace spectrad::detection
