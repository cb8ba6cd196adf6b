#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/gain.h"
#include "formats/recordings/sample_type.h"

namespace spectrad {

inline constexpr std::string_view clip_metadata_extension = ".sigmf-meta";

enum class ClipNaming { rtl_433, sigmf };

/// All that an IQ clip's name and metadata tell.
struct ClipFacts {
    /// Samples with no gap among them.
    struct Capture {
        std::uint64_t first = 0;         ///< In the file.
        std::uint64_t stream_index = 0;  ///< The same sample's, counting all that the file lacks.
        std::int64_t time_ns = 0;
    };
    struct Signal {
        std::uint64_t id = 0, first = 0, samples = 0;
        double low_hz = 0, high_hz = 0, peak_db = 0;
        bool goes_on = false;  ///< Beyond the clip's end.
        std::string alarm;     ///< The name of the alarm that it stands for, if it does.
    };

    std::string node, pipeline;
    SampleType type;
    double sample_rate_hz = 0, center_hz = 0;
    double full_scale = 1;  ///< As in a Recording.
    std::optional<Gain> gain;
    std::uint64_t samples = 0;
    std::vector<Capture> captures;  ///< At least one.
    std::vector<Signal> signals;
};

/// "20260301T120000.123Z_433.92M_250k.cs16", with a time that is `later_ms` after the clip's own.
std::string clip_name(const ClipFacts& clip, ClipNaming naming, std::int64_t later_ms);

/// The name of the metadata that belongs beside that data file.
std::string clip_metadata_name(std::string_view data_name);

/// SigMF 1.2.
std::string clip_metadata(const ClipFacts& clip, const std::string& data_name);

struct ClipFile {
    std::string name;
    std::uint64_t bytes = 0;
};

/// The data file that clip_metadata() wrote this text for. None for any other text.
std::optional<ClipFile> clip_file_in(std::string_view metadata);

}  // namespace spectrad
