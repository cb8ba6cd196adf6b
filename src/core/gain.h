#pragma once

namespace spectrad {

struct Gain {
    bool automatic = false;
    double db = 0;

    bool operator==(const Gain&) const = default;
};

}  // namespace spectrad
