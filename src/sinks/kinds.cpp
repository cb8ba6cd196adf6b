#include "sinks/output.h"

// Every `type` of output. The file of each defines its function.
#define SPECTRAD_OUTPUT_KINDS(KIND) \
    KIND(zmq_output_kind)           \
    KIND(csv_output_kind)           \
    KIND(iq_output_kind)            \
    KIND(jsonl_output_kind)         \
    KIND(history_output_kind)       \
    KIND(mqtt_output_kind)          \
    KIND(exec_output_kind)

namespace spectrad {

#define SPECTRAD_DECLARE(function) OutputKind function();
#define SPECTRAD_CALL(function) function(),

SPECTRAD_OUTPUT_KINDS(SPECTRAD_DECLARE)

std::span<const OutputKind> output_kinds() {
    static const std::vector kinds{SPECTRAD_OUTPUT_KINDS(SPECTRAD_CALL)};
    return kinds;
}

}  // namespace spectrad
