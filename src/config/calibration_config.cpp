#include "config/readers.h"

namespace spectrad::config {

const KeyGroup calibration_keys{"under 'calibration'", {"file", "offset", "table"}};
const KeyGroup level_keys{"to an entry of a calibration's 'table'",
                          {"frequency", "gain", "offset"}};

namespace {

double offset_in(const Value& value) { return value.quantity(Quantity::decibels, -300, 300); }

/// An entry that names no gain is for the config's.
std::vector<LevelEntry> read_table(const Value& list, GainKey own_gain) {
    std::vector<LevelEntry> table;
    for (const auto& item : list.items()) {
        const Section entry{item, level_keys};
        const auto gain = entry.find("gain");
        table.push_back({entry.require("frequency").quantity(Quantity::frequency, -1e13, 1e13),
                         gain ? gain->quantity(Quantity::decibels, -100, 200) : own_gain,
                         offset_in(entry.require("offset"))});
    }
    if (!put_in_order(table)) throw list.error("has two entries for one frequency and gain");
    return table;
}

void add_file(const PipelineConfig& pipeline, Calibration& calibration) {
    auto file = load_calibration(pipeline.calibration_file, level_settings(pipeline));
    if (!file.entries.empty() && !calibration.table.empty())
        throw InputError{
            "the calibration file has entries, and so has 'table'; keep to one of them"};
    if (!file.entries.empty()) calibration.table = std::move(file.entries);
    calibration.baselines = std::move(file.baselines);
    calibration.sample_rate_hz = file.sample_rate_hz;
}

}  // namespace

LevelSettings level_settings(const PipelineConfig& pipeline) {
    LevelRecord writer;
    writer.add("type", pipeline.source.type);
    pipeline.source.options->record(writer);
    // A recording's rate may come from the config or from itself, and is compared once it is known.
    if (!pipeline.source.options->recording())
        writer.add_number("sample_rate", pipeline.source.tuning.sample_rate_hz);
    const auto& conditioning = pipeline.settings.conditioning;
    writer.add_flag("swap_iq", conditioning.swap_iq);
    writer.add_flag("inverted", conditioning.inverted);
    if (conditioning.frequency_offset_hz != 0)
        writer.add_number("frequency_offset", conditioning.frequency_offset_hz);
    return writer.settings();
}

void read_calibration(const Section& pipeline_section, const std::filesystem::path& folder,
                      PipelineConfig& pipeline) {
    const auto value = pipeline_section.find("calibration");
    if (!value) return;
    const Section section{*value, calibration_keys};
    const auto file = section.find("file"), offset = section.find("offset");
    const auto table = section.find("table");
    if (!file && !offset && !table) throw value->error("needs a 'file', an 'offset' or a 'table'");

    pipeline.calibration_origin = value->origin();
    const auto gain =
        value->origin().blamed_for([&] { return pipeline.source.options->fixed_gain(); });
    Calibration calibration{.gain_db = gain.db, .staged_gain = gain.staged};
    if (offset) calibration.offset_db = offset_in(*offset);
    if (table) calibration.table = read_table(*table, calibration.gain_db);
    if (file) {
        pipeline.calibration_file = folder / file->text();
        try {
            add_file(pipeline, calibration);
        } catch (const InputError& cause) {
            pipeline.calibration_problem = file->origin().error(cause.what()).what();
            return;
        }
    }
    pipeline.settings.calibration = std::move(calibration);
}

}  // namespace spectrad::config
