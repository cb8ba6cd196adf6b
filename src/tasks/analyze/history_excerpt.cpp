#include "tasks/analyze/history_excerpt.h"

#include <numeric>
#include <utility>

#include "core/log.h"
#include "core/units.h"
#include "formats/logs/stamp.h"
#include "views/pictures/time_axis.h"

namespace spectrad::analyze {
namespace {

bool lies_within(history::TimeSpan inner, history::TimeSpan outer) {
    return inner.from_ns >= outer.from_ns && inner.to_ns <= outer.to_ns;
}

history::TimeSpan shared_part(history::TimeSpan one, history::TimeSpan other) {
    return {std::max(one.from_ns, other.from_ns), std::min(one.to_ns, other.to_ns)};
}

}  // namespace

history::Reader open_history_file(const Request& request, const Input& input) {
    if (request.files.size() > 1)
        throw input.refusal("is a history, and only logs can be read several at a time");
    if (input.path() == "-" || !input.size())
        throw input.refusal("is a history, which can be read only from a file of its own");
    return history::Reader{input.path()};
}

std::string local_text(std::int64_t time_ns) {
    return report::clock_text(static_cast<double>(logs::stamp_at(time_ns, false)));
}

HistoryExcerpt::HistoryExcerpt(const Request& request, const Input& input)
    : name_{input.name()}, reader_{open_history_file(request, input)} {
    const auto extent = reader_.extent();
    if (!extent) throw input.refusal("has no spectra yet");
    time_ = shared_part(request.time.instants(*extent), *extent);
    if (time_.from_ns >= time_.to_ns)
        throw input.refusal(
            fmt::format("has nothing between '--start' and '--end': it runs from {} to {}",
                        local_text(extent->from_ns), local_text(extent->to_ns)));
}

bool HistoryExcerpt::holds(const history::Row& row) const {
    if (row.recorded > 1) return lies_within(row.time, time_);
    const auto middle_ns = std::midpoint(row.time.from_ns, row.time.to_ns);
    return (middle_ns >= time_.from_ns && middle_ns < time_.to_ns) || lies_within(time_, row.time);
}

void HistoryExcerpt::read(double resolution_s,
                          const std::function<void(const history::Row&)>& visit) {
    using Straddler = std::pair<history::TimeSpan, std::shared_ptr<const history::Layout>>;
    std::vector<Straddler> straddlers;
    bool found_any = false;
    const auto take = [&](const history::Row& row) {
        if (holds(row)) {
            found_any = true;
            visit(row);
        } else if (row.recorded > 1) {
            straddlers.emplace_back(row.time, row.layout);
        }
    };
    reader_.rows(time_, resolution_s, [&](const history::Row& row) {
        take(row);
        meter_.show(history::TimeSpan{time_.from_ns, row.time.to_ns}.seconds() / time_.seconds(),
                    [] { return "read"; });
        return true;
    });
    while (!straddlers.empty() && resolution_s > 0) {
        resolution_s = resolution_s > 1 ? resolution_s / 8 : 0;
        auto coarser = std::exchange(straddlers, {});
        while (!coarser.empty()) {
            // A time that was recorded twice has two, whose finer rows must come only once.
            auto joined = coarser.back();
            coarser.pop_back();
            std::erase_if(coarser, [&](const Straddler& other) {
                if (other.second != joined.second || !other.first.overlaps(joined.first))
                    return false;
                joined.first = joined.first.spanning(other.first);
                return true;
            });
            reader_.rows(shared_part(joined.first, time_), resolution_s, [&](const auto& row) {
                if (row.layout == joined.second && lies_within(row.time, joined.first)) take(row);
                return true;
            });
        }
    }
    meter_.wipe();

    left_out_s_ = 0;
    for (const auto& [stretch, layout] : straddlers)
        left_out_s_ += shared_part(stretch, time_).seconds();
    if (found_any) return;
    if (straddlers.empty())
        throw InputError{fmt::format("{} has no spectra from {} to {}", name_,
                                     local_text(time_.from_ns), local_text(time_.to_ns))};
    const auto nearest = straddlers.front().first;
    throw InputError{fmt::format(
        "{} has only coarse rows left of that time, such as one from {} to {}; '--start' and "
        "'--end' must hold a whole one",
        name_, local_text(nearest.from_ns), local_text(nearest.to_ns))};
}

void HistoryExcerpt::sample(int places,
                            const std::function<void(const history::Row&, bool)>& visit) {
    constexpr int rows_in_run = 16;
    auto reached_ns = time_.from_ns;
    for (int place = 0; place < places; ++place) {
        const auto from_ns = time_.from_ns + (time_.to_ns - time_.from_ns) / places * place;
        int count = 0;
        reader_.rows({std::max(from_ns, reached_ns), time_.to_ns}, 0, [&](const history::Row& row) {
            reached_ns = std::max(reached_ns, row.time.to_ns);
            if (holds(row)) visit(row, count++ > 0);
            return count < rows_in_run;
        });
        if (reached_ns >= time_.to_ns) return;
    }
}

void HistoryExcerpt::warn_of_edges() const {
    if (left_out_s_ > 0)
        log::warning(
            "{}: {} at the ends is left out, since only coarse rows that reach beyond '--start' or "
            "'--end' are kept of it",
            name_, format_duration(left_out_s_));
}

}  // namespace spectrad::analyze
