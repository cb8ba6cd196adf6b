#include "tasks/analyze/log_set.h"

#include "core/log.h"
#include "core/units.h"
#include "formats/history/reader.h"
#include "tasks/analyze/results.h"

namespace spectrad::analyze {

namespace {

std::string why_no_row(const logs::RowReader& rows) {
    if (rows.without_data() > 0)
        return "has no data: all its levels are -inf or nan, as when a radio delivers no samples";
    return "has no whole row in rtl_power's format (date, time, low, high, step, samples, levels)" +
           (rows.skipped() > 0 ? "; " + rows.first_damage() : "");
}

}  // namespace

LogSet::LogSet(const Request& request, Input& first, const OutputSet& outputs, int passes)
    : date_order_{request.date_order} {
    logs::LogOrigins known;
    const auto add_or_tell = [&](Input& input) {
        const auto why_not = add(input, outputs, known.of(input.path()));
        if (why_not && request.files.size() == 1) throw input.refusal(*why_not);
        // A log that was just rotated is empty, and must not spoil the day's picture.
        if (why_not) log::warning("{} {}", input.name(), *why_not);
    };
    add_or_tell(first);
    for (const auto& path : std::span{request.files}.subspan(1)) {
        Input input{path};
        add_or_tell(input);
    }
    if (unread_.empty()) throw InputError{"no log has a whole row with data"};
    bytes_to_do_ *= passes;
    start_s_ = unread_.begin()->second.first_s;
    starts_in_utc_ = unread_.begin()->second.first_utc;
}

std::optional<logs::LogRow> LogSet::next_row(const Log& log, logs::RowReader& rows) {
    auto row = rows.next();
    if (!row) return row;
    row->origin = log.origin;
    row->utc = row->utc || log.noted_utc;
    return row;
}

std::optional<std::string> LogSet::add(Input& input, const OutputSet& outputs,
                                       logs::LogOrigin origin) {
    if (history::starts_like_database(input.peek(16)))
        throw input.refusal("is a history, and only logs can be read several at a time");
    origin.name = input.name();
    Log log{.path = input.path(), .origin = &origins_.emplace_back(std::move(origin))};
    log.noted_utc = log.origin->fact("clock") == "utc";
    if (!input.size()) {
        log.scratch = copy_of(input, outputs);
        log.path = fmt::format("/proc/self/fd/{}", log.scratch.get());
    }
    logs::RowReader rows{log.path, input.name(), date_order_};
    const auto row = next_row(log, rows);
    if (!row) return why_no_row(rows);

    twins_.add_first(*row);
    log.first_utc = row->utc;
    log.bytes = input.size().value_or(input.position());
    log.first_s = row->clock_s;
    log.first_hz = row->band.start_hz;
    std::error_code error;
    const auto modified = std::filesystem::last_write_time(log.path, error);
    bytes_to_do_ += log.bytes;
    unread_.emplace(Start{row->clock_s, modified}, std::move(log));
    return std::nullopt;
}

FileDescriptor LogSet::copy_of(Input& pipe, const OutputSet& outputs) {
    auto copy = report::scratch_file(outputs.folder());
    for (std::string_view piece; !(piece = pipe.peek(Input::longest_peek)).empty();) {
        if (!try_write_all(copy.get(), piece))
            throw std::system_error{errno, std::generic_category(),
                                    "cannot keep a copy of " + pipe.name() + " beside the output"};
        pipe.seek(pipe.position() + piece.size());
        meter_.show(std::nullopt, [&] { return "received: " + format_bytes(pipe.position()); });
    }
    return copy;
}

/// Stamps alone do not order the logs of a repeated hour, so the next is the one that starts
/// soonest after the last has ended. Failing that it is the earliest: another radio's, perhaps.
LogSet::Log LogSet::take_next() {
    const auto last_s = clock_.last_stamp();
    if (!last_s) return std::move(unread_.extract(unread_.begin()).mapped());
    const auto from = [this](double clock_s) {
        return unread_.lower_bound({clock_s, Start::second_type::min()});
    };
    const double hour_s = std::floor(*last_s / 3600) * 3600;
    auto next = from(*last_s);
    double wait_s = next == unread_.end() ? HUGE_VAL : next->second.first_s - *last_s;
    // If this hour is repeated, the next one starts an hour later than it seems to.
    if (*last_s + wait_s >= hour_s + 3600) wait_s += 3600;
    for (auto again = from(hour_s); again != unread_.end(); ++again) {
        const auto across_s = wait_across_repeated_hour(*last_s, again->second.first_s);
        if (!across_s || *across_s > wait_s) break;
        if (again->second.first_hz == logs_.back().first_hz)
            return std::move(unread_.extract(again).mapped());
    }
    if (next == unread_.end()) {
        next = unread_.begin();
        clock_.restart_at(next->second.first_s);
    }
    return std::move(unread_.extract(next).mapped());
}

void LogSet::read(const Visit& visit) {
    while (!unread_.empty()) {
        auto& log = logs_.emplace_back(take_next());
        log.clock = clock_;
        logs::RowReader rows{log.path, log.origin->name, date_order_};
        for (; const auto row = next_row(log, rows); ++log.rows) {
            const double time_s = clock_.even_time(row->clock_s, row->utc);
            twins_.add(*row, time_s);
            visit(*row, time_s);
            show_progress(rows);
        }
        bytes_done_ += log.bytes;
        warn_of_damage(log, rows);
    }
    meter_.wipe();
    twins_.refuse_twins();
}

void LogSet::read_again(const Visit& visit) {
    for (const auto& log : logs_) {
        auto clock = log.clock;
        logs::RowReader rows{log.path, log.origin->name, date_order_};
        for (std::uint64_t count = 0; count < log.rows; ++count) {
            const auto row = next_row(log, rows);
            if (!row || (count == 0 && row->clock_s != log.first_s))
                throw std::runtime_error{log.origin->name +
                                         " was replaced while it was read; try again"};
            visit(*row, clock.even_time(row->clock_s, row->utc));
            show_progress(rows);
        }
        bytes_done_ += log.bytes;
    }
    meter_.wipe();
}

void LogSet::warn_of_damage(const Log& log, const logs::RowReader& rows) {
    skipped_ += rows.skipped();
    if (rows.skipped() + rows.without_data() == 0 && !rows.text().truncated()) return;
    meter_.wipe();
    const auto& name = log.origin->name;
    if (rows.text().truncated()) log::warning("{} is truncated: its gzip data break off", name);
    if (rows.skipped() > 0)
        log::warning("{}: skipped {}, starting with {}", name,
                     counted(rows.skipped(), "torn or damaged row"), rows.first_damage());
    if (rows.without_data() > 0)
        log::warning("{}: no data in {}, where all levels are -inf or nan", name,
                     counted(rows.without_data(), "row"));
}

void LogSet::show_progress(const logs::RowReader& rows) {
    const auto done = static_cast<double>(bytes_done_ + rows.text().bytes_read());
    meter_.show(done / static_cast<double>(bytes_to_do_), [] { return "read"; });
}

}  // namespace spectrad::analyze
