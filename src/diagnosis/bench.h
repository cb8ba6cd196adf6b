#pragma once

#include <string>
#include <vector>

#include "diagnosis/measurement.h"

namespace spectrad::diagnosis {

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
