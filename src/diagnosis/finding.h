#pragma once

#include <string>
#include <vector>

namespace spectrad::diagnosis {

struct Finding {
    std::string id;    ///< Stable, for scripts: "no_icd_file".
    std::string text;  ///< A fact, or a problem's cause.
    std::string fix;   ///< Empty for a plain fact.

    bool is_problem() const { return !fix.empty(); }
};

using Findings = std::vector<Finding>;

struct Section {
    std::string name;
    Findings findings;
};

}  // namespace spectrad::diagnosis
