#pragma once

namespace spectrad {

struct DetectSettings {
    bool operator==(const DetectSettings&) const = default;
};

}  // namespace spectrad
