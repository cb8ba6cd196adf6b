#pragma once

#include <span>
#include <variant>

#include "core/status.h"

namespace spectrad {

/// One number of a status, with its name in JSON and as a metric. It may lack either.
struct StatusFigure {
    /// The first is for a pipeline that has no such figure.
    using Value = std::variant<std::monostate, std::uint64_t, double, bool>;

    std::string_view key, metric, help;
    Value (*of)(const Status&);
    bool published = true;  ///< Else only the operator is told.
};

std::span<const StatusFigure> status_figures();

}  // namespace spectrad
