#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace spectrad {

/// One spectrum, as `analyze -o` writes it.
struct LevelTable {
    std::string unit;        ///< As spectra spell it, such as "dBFS/Hz"; "dB" if it is not known.
    std::vector<double> hz;  ///< The bins' centres, in the file's order.
    std::vector<float> mean_db, max_db;  ///< NaN for no data. One of the two may be empty.

    bool operator==(const LevelTable&) const = default;
};

/// From a .csv, also as a spreadsheet saves it, or a .npy. Throws InputError, which names the file
/// and the cause.
LevelTable read_level_table(const std::filesystem::path& path);

}  // namespace spectrad
