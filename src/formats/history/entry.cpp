#include "formats/history/entry.h"

#include <algorithm>
#include <cmath>

#include "core/clock.h"
#include "formats/wire.h"

namespace spectrad::history {
namespace {

void place(Entry& entry, double duration_s, double center_hz, double width_hz) {
    entry.time.to_ns = later_by(entry.time.from_ns, std::llround(duration_s * 1e9));
    entry.band = {center_hz - width_hz / 2, center_hz + width_hz / 2};
}

}  // namespace

Entry entry_of(const Event& event) {
    Entry entry{std::string{kind_of(event)}, {time_ns_of(event), time_ns_of(event)}};
    if (const auto* signal = std::get_if<SignalEvent>(&event)) {
        place(entry, signal->duration_s, signal->center_hz, signal->bandwidth_hz);
        entry.kind = "signal";
        entry.open = !signal->ended;
        entry.level_db = signal->peak_db;
        entry.unit = signal->unit;
        entry.intermittent = signal->intermittent;
    } else if (const auto* alarm = std::get_if<AlarmEvent>(&event)) {
        entry.open = alarm->raised;
        entry.band = alarm->span;
        entry.level_db = alarm->level_db;
        entry.unit = alarm->unit;
        entry.name = alarm->name;
    } else if (const auto* clip = std::get_if<ClipEvent>(&event)) {
        place(entry, clip->duration_s, clip->center_hz, clip->sample_rate_hz);
        entry.name = clip->path;
    } else if (const auto* retuned = std::get_if<Retuned>(&event)) {
        place(entry, 0, retuned->center_hz, 0);
    } else if (const auto* floor = std::get_if<FloorChange>(&event)) {
        entry.level_db = floor->change_db;
        entry.unit = "dB";
    }
    return entry;
}

bool EntryFilter::admits(const Entry& entry) const {
    return (entry.time.overlaps(time) || entry.time.from_ns == time.from_ns) &&
           (kinds.empty() || std::ranges::count(kinds, entry.kind) > 0) &&
           (!band || !entry.band ||
            (entry.band->start_hz <= band->stop_hz && band->start_hz <= entry.band->stop_hz)) &&
           (!least_db || !entry.level_db || *entry.level_db >= *least_db) &&
           entry.time.seconds() >= least_s;
}

}  // namespace spectrad::history
