#pragma once

#include <atomic>
#include <deque>
#include <mutex>

#include "formats/history/entry.h"

namespace spectrad::web {

/// Successive spectra, joined by maximum, at a byte a level.
struct RecentRow {
    enum class Tier { fine, coarse };
    /// A level is `top_db - step_db * code`, so the strongest is exact.
    struct Scale {
        float top_db = 0, step_db = 0;
    };

    /// `levels` has all the cells of each of the layout's traces in turn.
    void encode(std::span<const float> levels);
    /// It has a mean only if that is a true one: of one spectrum, with every bin.
    history::Row decoded() const;
    std::size_t bytes() const noexcept { return sizeof *this + codes.size(); }

    Tier tier = Tier::fine;
    std::shared_ptr<const history::Layout> layout;
    bool has_every_bin = true;
    history::TimeSpan time;
    double observed_s = 0;
    std::uint64_t spectra = 0;
    std::array<Scale, trace_names.size()> scales;
    std::vector<std::uint8_t> codes;
};

/// A pipeline's last minutes, in about a MiB. It outlives the pipeline's runs. Any thread; one
/// that adds never waits while another reads.
class Recent {
public:
    using Rows = std::vector<std::shared_ptr<const RecentRow>>;
    using Entries = std::vector<std::shared_ptr<const history::Entry>>;

    /// For the fine tier and the coarse one.
    static constexpr std::array<std::size_t, 2> budgets{576 << 10, 320 << 10};
    /// They are counted apart, so that a flood of signals pushes out no alarm or clip.
    static constexpr std::size_t most_signals = 600, most_other_entries = 200;

    bool is_wanted() const noexcept { return wanted_.load(std::memory_order_relaxed); }
    /// Unless it is wanted, it holds nothing.
    void set_wanted(bool wanted);

    void add(RecentRow row);
    void add(history::Entry entry);

    /// The oldest first: coarse ones, and then fine ones for as far back as those reach.
    Rows rows();
    /// The last `most` signals to end, and as many of the other kinds.
    Entries entries(std::size_t most = most_signals);

private:
    struct Ring {
        std::deque<std::shared_ptr<const RecentRow>> rows;
        std::size_t bytes = 0;
    };

    void file_unless_busy();
    void file_arrivals();

    std::atomic<bool> wanted_ = false;

    std::mutex arrivals_mutex_;  ///< Held only to add one, or to swap them all out.
    Rows arrived_rows_;
    Entries arrived_entries_;

    std::mutex mutex_;
    std::array<Ring, budgets.size()> rings_;
    std::deque<std::shared_ptr<const history::Entry>> signals_, others_;
};

}  // namespace spectrad::web
