#pragma once

#include <filesystem>
#include <memory>

#include "sources/source.h"

namespace spectrad {

struct FileSettings {
    std::filesystem::path path;  ///< "-" is standard input.
    std::optional<SampleFormat> format;
    bool realtime = false;
    bool loop = false;
};

/// Samples from a file, a FIFO or standard input.
std::unique_ptr<Source> make_source(const FileSettings& settings, const Tuning& tuning);

}  // namespace spectrad
