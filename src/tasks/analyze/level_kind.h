#pragma once

#include "formats/logs/origin.h"

namespace spectrad::analyze {

/// What the levels are, as far as their origins tell. Levels of two kinds have no mean.
class LevelKind {
public:
    /// `origin` must outlive this. Throws InputError.
    void add(const logs::LogOrigin& origin);

    std::string unit() const { return std::string{last_ && !untold_ ? last_->fact("unit") : "dB"}; }

private:
    std::optional<std::string> difference(const logs::LogOrigin& origin, const std::string& key);

    std::map<std::string, const logs::LogOrigin*> first_to_tell_;
    const logs::LogOrigin* last_ = nullptr;
    const logs::LogOrigin* untold_ = nullptr;  ///< The first whose unit is not known.
    bool warned_ = false;
};

}  // namespace spectrad::analyze
