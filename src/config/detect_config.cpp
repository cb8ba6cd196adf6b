#include "config/detect_config.h"

namespace spectrad::config {

std::vector<KeyGroup> detect_keys() { return {}; }

void read_detect(const Section&, PipelineConfig&) {}

}  // namespace spectrad::config
