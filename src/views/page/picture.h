#pragma once

#include "formats/history/row.h"
#include "views/page/reduction.h"

namespace spectrad::web {

/// A stretch of the past as one viewer needs it. Its size depends on the screen, not on the time.
class Picture {
public:
    static constexpr std::size_t most_slots = 1024, most_lines = 4096, most_bands = 2048,
                                 most_cells = 600'000;

    struct Order {
        Trace trace = Trace::mean;
        Window window;
        history::TimeSpan time{0, 0};
        double line_s = 1;  ///< Rows that are shorter are joined, on a grid that holds still.
        std::optional<FrequencyRange> band;      ///< Whose power is wanted.
        std::shared_ptr<const Frame> reference;  ///< Rows that are comparable are given over it.
    };

    /// What lines of one tuning and unit share.
    struct Shape {
        std::vector<Grid> bands;
        std::string unit;  ///< As recorded.
        double rbw_hz = 0, period_s = 0;
        bool swept = false, is_over = false;
        std::vector<Strip> strips;
    };

    /// Rows of one shape, joined by maximum.
    struct Line {
        std::size_t shape = 0;
        std::int64_t slot = 0;
        history::TimeSpan time;
        double observed_s = 0;
        std::optional<Peak> peak;
        double energy = 0, measured_s = 0;  ///< In the band, over the rows that have a true mean.
        std::vector<std::int16_t> centibels;
    };

    explicit Picture(Order order);

    /// False once it has no room for more.
    bool add(const history::Row& row);

    const Order& order() const noexcept { return order_; }
    const std::vector<Shape>& shapes() const noexcept { return shapes_; }
    const std::vector<Line>& lines() const noexcept { return lines_; }
    bool is_cut_short() const noexcept { return cut_short_; }

private:
    std::optional<std::size_t> shape_for(const history::Layout& layout,
                                         std::span<const Curve> bands, bool is_over);
    Line& line_for(const history::TimeSpan& time, std::size_t shape);
    void halve();

    Order order_;
    std::vector<Shape> shapes_;
    std::vector<Line> lines_;
    std::size_t bands_ = 0, cells_ = 0;
    bool cut_short_ = false;
};

}  // namespace spectrad::web
