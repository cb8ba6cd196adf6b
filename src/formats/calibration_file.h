#pragma once

#include <filesystem>
#include <map>

#include "formats/calibration.h"

namespace spectrad::config {

/// The source's settings that change its levels, by their keys. One that is not set is left out.
using LevelSettings = std::map<std::string, std::string>;

/// Spells LevelSettings. What is not set, or is off, is left out.
class LevelRecord {
public:
    void add(const std::string& key, std::string_view text);
    void add_number(const std::string& key, std::optional<double> value);
    void add_flag(const std::string& key, std::optional<bool> on) {
        if (on.value_or(false)) add(key, "true");
    }

    const LevelSettings& settings() const { return settings_; }

private:
    LevelSettings settings_;
};

/// What `spectrad calibrate` has measured. docs/numbers.md describes the format.
struct CalibrationFile {
    LevelSettings settings;
    double sample_rate_hz = 0;  ///< As the source gave it.
    std::vector<Baseline> baselines;
    std::vector<LevelEntry> entries;  ///< In ascending frequency.
};

/// Throws InputError if it cannot be read, is damaged or newer than this program, or was made with
/// other settings than these.
CalibrationFile load_calibration(const std::filesystem::path& path, const LevelSettings& settings);

std::string text_of(const CalibrationFile& file);

/// Sorts them. False if two have the same frequency and gain.
[[nodiscard]] bool put_in_order(std::vector<LevelEntry>& entries);

}  // namespace spectrad::config
