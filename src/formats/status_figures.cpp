#include "formats/status_figures.h"

namespace spectrad {
namespace {

using Value = StatusFigure::Value;

template <auto member>
Value field(const Status& status) {
    return status.*member;
}

template <auto member>
Value is_set(const Status& status) {
    return (status.*member).has_value();
}

template <auto member>
Value detected(const Status& status) {
    const auto& detection = status.findings.detection;
    return detection ? Value{(*detection).*member} : Value{};
}

Value samples_in(const Status& status) { return status.samples_used + status.samples_discarded; }

constexpr auto figures = std::to_array<StatusFigure>({
    {"position", "", "", field<&Status::position>},
    {"samples_in", "samples_in_total", "Samples that were used or discarded.", samples_in},
    {"samples_used", "", "", field<&Status::samples_used>},
    {"samples_lost", "samples_lost_total",
     "Samples lost by the source, or dropped for lack of room.", field<&Status::samples_lost>},
    {"samples_discarded", "samples_discarded_total",
     "Samples that filled no frame, or fell in settling time.", field<&Status::samples_discarded>},
    {"spectra", "spectra_total", "Spectra published.", field<&Status::spectra>},
    {"spectra_withheld", "spectra_withheld_total", "Spectra withheld for NaN or infinite input.",
     field<&Status::spectra_withheld>},
    {"load", "load_ratio", "Compute time over signal time, in the last second.",
     field<&Status::load>},
    {"clipped_fraction", "clipped_ratio",
     "The share of samples that were clipped, in the last second.",
     field<&Status::clipped_fraction>},
    {"tuning", "", "", field<&Status::tuning>},
    {"signals", "signals_total", "Signals that have ended.", detected<&DetectionStatus::signals>},
    {"signals_open", "signals_open", "Signals that are on the air.",
     detected<&DetectionStatus::signals_open>},
    {"signals_dropped", "signals_dropped_total", "Signals that found no room among the open ones.",
     detected<&DetectionStatus::signals_dropped>},
    {"center_hz", "center_frequency_hertz", "The centre frequency.", field<&Status::center_hz>,
     false},
    {"sample_rate_hz", "sample_rate_hertz", "The sample rate.", field<&Status::sample_rate_hz>,
     false},
    {"stalled", "stalled", "1 if the pipeline is running but makes no progress.",
     field<&Status::stalled>, false},
    {"reconnects", "reconnects_total", "Times that a live source came back.",
     field<&Status::reconnects>, false},
    {"failovers", "failovers_total", "Times that the CPU took over from the GPU.",
     field<&Status::failovers>, false},
    {"", "gpu_read_bytes_total", "Bytes of samples and results that the CPU read from GPU memory.",
     field<&Status::gpu_bytes_read>},
    {"", "gpu_fallback", "1 if a GPU was wanted and none is in use.",
     is_set<&Status::fallback_reason>},
    {"", "data_problem", "1 while spectra are wrong or missing, though the source is there.",
     is_set<&Status::data_problem>},
});

}  // namespace

std::span<const StatusFigure> status_figures() { return figures; }

}  // namespace spectrad
