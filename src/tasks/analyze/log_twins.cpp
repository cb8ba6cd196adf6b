#include "tasks/analyze/log_twins.h"

#include <fmt/core.h>

#include "views/pictures/time_axis.h"

namespace spectrad::analyze {
namespace {

std::size_t digest_of(const logs::LogRow& row) {
    return std::hash<std::string_view>{}(
        {reinterpret_cast<const char*>(row.levels.data()), row.levels.size_bytes()});
}

}  // namespace

void TwinFinder::add_first(const logs::LogRow& row) {
    firsts_.emplace(std::pair{row.clock_s, row.band}, First{row.origin, digest_of(row)});
}

void TwinFinder::add(const logs::LogRow& row, double time_s) {
    auto& course =
        courses_.try_emplace(row.origin, Course{row.clock_s, time_s, time_s}).first->second;
    // A board without a battery starts from 1970 at each boot.
    constexpr double clock_is_set_s = 1e9;
    const bool starts_again = std::exchange(course.last_s, time_s) > time_s &&
                              time_s == course.first_s && time_s > clock_is_set_s;
    for (auto [at, end] = firsts_.equal_range({row.clock_s, row.band}); at != end; ++at) {
        const auto& first = at->second;
        // One log's own files repeat stamps when its clock is set back.
        const bool suspect =
            first.origin == row.origin ? starts_again : first.origin->series != row.origin->series;
        if (!suspect || first.digest == digest_of(row)) continue;
        if (first.origin == row.origin)
            throw InputError{fmt::format(
                "{} starts again at {} with other levels, as a mean and a max log do when they "
                "are joined; analyze each by itself",
                row.origin->name, report::clock_text(row.clock_s))};
        clashes_.push_back({row.origin, first.origin, row.clock_s, time_s});
    }
}

void TwinFinder::refuse_twins() const {
    for (const auto& [one, other, clock_s, time_s] : clashes_) {
        const auto& course = courses_.at(one);
        const bool hour_repeats =
            logs::instant_of(clock_s, false) != logs::instant_of(clock_s, true);
        const bool start_together = course.first_clock_s == clock_s && !hour_repeats;
        // A log that was cut in two within a second ends with the stamp that the next starts with.
        const bool overlap = time_s == courses_.at(other).first_s && course.last_s > time_s;
        if (start_together || overlap)
            throw InputError{fmt::format(
                "{} and {} have different levels for the same sweep, at {}, as a mean and a max "
                "log do; analyze each by itself",
                one->name, other->name, report::clock_text(clock_s))};
    }
}

}  // namespace spectrad::analyze
