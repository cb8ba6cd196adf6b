#pragma once

#include "views/pictures/figure.h"

namespace spectrad::report {

/// One level against time, in fixed memory.
class Course {
public:
    /// It begins at `seconds.low`. Should it outlast them, its cells are joined in pairs.
    Course(Extent seconds, int cells);

    void add(Extent seconds, float mean_db, float max_db);
    /// Of the cells under that time.
    BinTotal total(Extent seconds) const;

private:
    double from_s_, cell_s_;
    std::vector<BinTotal> cells_;
};

/// Its mean and maximum over the figure's time, which runs to the right. Gaps are grey.
Canvas draw(const Figure& figure, const Layout& layout, const Course& course);

}  // namespace spectrad::report
