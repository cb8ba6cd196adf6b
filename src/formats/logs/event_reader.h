#pragma once

#include "core/event.h"
#include "formats/logs/field_reader.h"

namespace spectrad::logs {

/// Whether an event's header is among its first lines. Nothing is consumed.
bool starts_like_events(Input& input);

/// One line of a `jsonl` log.
struct LoggedEvent {
    std::string run;  ///< The same for all events of one run of one pipeline, and for no others.
    std::int64_t time_ns = 0;
    std::optional<SignalEvent> signal;  ///< Its `unit` lasts until the next event.
};

/// The events of a plain or gzipped `jsonl` log.
class EventReader {
public:
    /// `input` must outlive it.
    explicit EventReader(Input& input) : text_{input} {}

    /// Nothing at the end. Throws InputError.
    std::optional<LoggedEvent> next();

    const FieldReader& text() const noexcept { return text_; }
    /// Lines that are torn or are no event.
    std::uint64_t skipped() const noexcept { return skipped_; }
    /// "line 2 " and the cause.
    const std::string& first_damage() const noexcept { return first_damage_; }

private:
    LoggedEvent parse(std::string_view line);

    FieldReader text_;
    std::string unit_, first_damage_;
    std::uint64_t line_ = 0, skipped_ = 0;
};

}  // namespace spectrad::logs
