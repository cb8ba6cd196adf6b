#include "config/source_config.h"

namespace spectrad::config {

void read_file_source(const Section& section, const std::filesystem::path& folder,
                      SourceSettings& source) {
    FileSettings file;
    const auto path = section.require("path").text();
    file.path = path == "-" ? std::filesystem::path{path} : folder / path;
    if (const auto format = section.find("format"))
        file.format = format->choice_in(sample_format_names);
    file.realtime = section.flag("realtime");
    file.loop = section.flag("loop");
    source.kind = file;
}

}  // namespace spectrad::config
