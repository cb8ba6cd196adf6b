#include "config/keys.h"

#include "config/detect_config.h"
#include "config/output_config.h"
#include "config/source_config.h"

namespace spectrad::config {
namespace {

std::vector<KeyGroup> all_keys() {
    std::vector<KeyGroup> groups{
        {"top", "at the top level", {"node", "compute", "pipelines", "control", "http"}},
        {"compute",
         "under 'compute'",
         {"backend", "device", "opencl_library", "threads", "instruction_set"}},
        {"pipeline",
         "in a pipeline",
         {"name", "source", "fft", "spectrum", "sweep", "calibration", "outputs"}},
        {"sweep", "under 'sweep'", {"ranges", "crop", "interval"}},
        {"range", "to one of a sweep's 'ranges'", {"start", "stop"}},
        {"fft", "under 'fft'", {"size", "bin_width", "window", "beta", "overlap"}},
        {"spectrum", "under 'spectrum'", {"average", "interval", "traces", "scale"}},
        {"source",
         "under 'source'",
         {"type", "sample_rate", "center_frequency", "frequency_offset", "inverted", "swap_iq",
          "remove_dc"}},
        {"control", "under 'control'", {"bind", "curve"}},
        {"curve", "under 'curve'", {"secret_key", "allowed_clients", "server_key"}},
        {"file",
         "to a source of type 'file'",
         {"path", "format", "start_time", "channels", "channel", "recording", "realtime", "loop",
          "live"}},
        {"simulated",
         "to a source of type 'simulated'",
         {"format", "seed", "realtime", "duration"}},
        {"calibration", "under 'calibration'", {"file", "offset", "table"}},
        {"level", "to an entry of a calibration's 'table'", {"frequency", "gain", "offset"}},
        {"http", "under 'http'", {"listen", "optional", "page", "hosts"}},
    };
    for (const auto& more : {live_source_keys(), output_keys(), detect_keys()})
        groups.insert(groups.end(), more.begin(), more.end());
    return groups;
}

}  // namespace

std::span<const KeyGroup> key_groups() {
    static const auto groups = all_keys();
    return groups;
}

std::string_view alternative_to(std::string_view key) {
    using Pair = std::pair<std::string_view, std::string_view>;
    for (const auto& [one, other] : {Pair{"average", "interval"}, Pair{"size", "bin_width"},
                                     Pair{"bind", "connect"}, Pair{"gain", "gain_index"}}) {
        if (key == one) return other;
        if (key == other) return one;
    }
    return {};
}

}  // namespace spectrad::config
