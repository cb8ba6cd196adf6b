#include "config/source_config.h"
#include "core/settings/parsed.h"
#include "formats/recordings/calendar.h"
#include "formats/recordings/recording.h"

namespace spectrad::config {

void read_file_source(const Section& section, const std::filesystem::path& folder,
                      SourceSettings& source) {
    FileSettings file;
    const auto path = section.require("path").text();
    file.path = path == "-" ? std::filesystem::path{path} : folder / path;
    if (const auto value = section.find("format")) file.format = parsed(*value, parse_sample_type);
    if (const auto value = section.find("start_time"))
        file.start_time_ns = parsed(*value, parse_time).ns;
    if (const auto value = section.find("channels"))
        file.channels =
            static_cast<std::uint32_t>(value->quantity(Quantity::count, 1, most_channels));
    if (const auto value = section.find("channel"))
        file.channel =
            static_cast<std::uint32_t>(value->quantity(Quantity::count, 0, most_channels - 1));
    if (const auto value = section.find("recording")) file.recording = value->text();
    file.realtime = section.flag("realtime");
    file.loop = section.flag("loop");
    if (const auto value = section.find("live")) {
        file.live = value->flag();
        if (*file.live && file.start_time_ns)
            throw value->error("takes its time from the clock, so leave 'start_time' out");
    }
    source.kind = file;
}

}  // namespace spectrad::config
