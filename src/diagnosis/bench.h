#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/engine.h"

namespace spectrad::diagnosis {

struct Measurement {
    double msamples_per_s = 0;
    double cpu_share = 0;  ///< Processor time over real time, at that rate: 1 is one core.
    double latency_s = 0;  ///< The median time for one spectrum, on an idle engine.
    double error_db = 0;   ///< The worst against float64, within 60 dB of the peak.

    double msamples_per_cpu_s() const { return msamples_per_s / cpu_share; }
};

/// Warms an idle engine up for half of `seconds`, then times it for `seconds`. Its job must be for
/// cu8 without overlap. `progress` gets a fraction. Throws if the engine fails or hands over.
Measurement measure(Engine& engine, double seconds, const std::function<void(double)>& progress);

struct BenchSettings {
    std::uint32_t fft_size = 2048;
    double seconds = 2;          ///< For each engine, after its warm-up.
    std::string opencl_library;  ///< The only one to try, or empty.
    std::function<void(const std::string& engine, double fraction)> progress;
};

struct BenchRow {
    std::string backend, device;
    unsigned threads = 0;  ///< 0 for a device.
    bool is_gpu = false;
    std::string failure;  ///< If it is empty, there is a measurement.
    Measurement measurement;

    /// For example "neon, 4 threads".
    std::string label() const;
};

/// The work that is timed: cu8, a Hann window, no overlap, and a mean of 64 frames, or of fewer
/// where they are very long.
Job bench_job(std::uint32_t fft_size);

/// Measures every CPU engine, and every OpenCL device, and every GPU of OpenGL ES.
std::vector<BenchRow> run_bench(const BenchSettings& settings);

struct Advice {
    std::string backend;  ///< The value for compute.backend.
    std::string device;   ///< The value for compute.device, or empty.
    std::string reason;
};

/// A GPU if it frees the processor and keeps up with a USB radio, else the CPU engine.
Advice advise(const std::vector<BenchRow>& rows);

}  // namespace spectrad::diagnosis
