#include "core/grid.h"

#include "support/catch.h"

namespace spectrad {

TEST_CASE("axes cover a range to within half a bin at each end", "[grid]") {
    const std::array<Axis, 3> axes{{{.start_hz = 105, .step_hz = 10, .bins = 10},
                                    {.start_hz = 210, .step_hz = 10, .bins = 10},
                                    {.start_hz = 405, .step_hz = 10, .bins = 10}}};
    CHECK(covers(axes[0], {95, 205}));
    CHECK_FALSE(covers(axes[0], {94, 150}));
    CHECK_FALSE(covers(axes[0], {150, 206}));
    CHECK_FALSE(covers(axes[0], {96, 99}));
    CHECK_FALSE(covers(axes[0], {201, 204}));
    CHECK(covers(axes, {150, 300}));
    CHECK(covers(axes, {400, 500}));
    CHECK_FALSE(covers(axes, {250, 450}));
}

}  // namespace spectrad
