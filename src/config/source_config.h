#pragma once

#include "config/config.h"
#include "config/keys.h"
#include "core/settings/section.h"

namespace spectrad::config {

/// Fills in the pipeline's source, its origin and its conditioning.
void read_source(const Value& value, const std::filesystem::path& folder, PipelineConfig& pipeline);

struct SourceKind {
    std::string_view name;
    KeyGroup keys;
    void (*read)(const Section&, const std::filesystem::path& folder, SourceSettings&);
};
std::span<const SourceKind> source_kinds();

/// The readers of each type's own keys. `source.tuning` is already filled in.
void read_file_source(const Section& section, const std::filesystem::path& folder,
                      SourceSettings& source);
void read_soapy_source(const Section&, const std::filesystem::path&, SourceSettings&);
void read_rtl_tcp_source(const Section&, const std::filesystem::path&, SourceSettings&);
void read_zmq_source(const Section&, const std::filesystem::path&, SourceSettings&);
void read_udp_source(const Section&, const std::filesystem::path&, SourceSettings&);

}  // namespace spectrad::config
