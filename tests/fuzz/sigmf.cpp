#include "recording.h"
#include "sources/recordings/builders.h"
#include "target.h"

namespace spectrad::fuzz {

std::vector<std::string> seeds() {
    using namespace test;
    const auto captures = sigmf_meta(
        R"({"core:sample_start":9,"core:datetime":"2024-05-17T09:30:00.25Z","core:frequency":1e9},
{"core:sample_start":20,"core:global_index":50,"core:header_bytes":3,"core:frequency":"2.4 GHz"},
{"core:sample_start":30,"sdrangel:sample_rate":250,"core:datetime":"2025-01-01 00:00+01:00"})",
        R"(,"core:num_channels":2,"core:offset":9,"core:trailing_bytes":1)");
    const auto named =
        sigmf_meta({}, R"(,"core:dataset":"a.sigmf-data","core:metadata_only":false)");
    const auto data = tar_entry("a.sigmf-data", ramp(40));
    return {captures,
            named,
            "\xFF\xFE" + utf16(sigmf_meta()),
            sigmf_meta({}, ",\"core:datatype\":\"ru32_be\",\"x\":[NaN,{\"\u00e9\":-Infinity}]/**/"),
            tar_entry("a.sigmf-meta", captures) + data,
            data + tar_entry("b.sigmf-meta", named) + tar_entry("a.sigmf-meta", sigmf_meta()),
            pax_entry("path", "d/a.sigmf-meta") + tar_entry("x", sigmf_meta()) +
                tar_entry("@LongLink", "d/a.sigmf-data", 'L') + pax_entry("size", "8") +
                tar_entry("y", ramp(2))};
}

/// An input is an archive if it has tar's mark, and otherwise metadata to put into one.
bool run(std::string_view input) {
    std::string archive{input};
    bool marked = false;
    for (std::size_t at = 0; at + 512 <= input.size(); at += 512) {
        if (input.substr(at + 257, 5) != "ustar") continue;
        marked = true;
        // Else hardly a mutation would get past the checksum.
        if (input[at + 148] == '0') test::seal_tar_header(archive, at);
    }
    static const auto dataset = test::tar_entry("a.sigmf-data", test::ramp(100));
    play_recording(marked ? archive : test::tar_entry("a.sigmf-meta", input) + dataset);
    return true;
}

}  // namespace spectrad::fuzz
