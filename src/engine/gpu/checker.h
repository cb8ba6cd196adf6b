#pragma once

#include <memory>
#include <vector>

#include "engine/compute_settings.h"
#include "engine/engine.h"

namespace spectrad::gpu {

struct Verdict {
    enum class Kind {
        right,
        wrong,
        unknown,  ///< The samples are NaN, or so large that float32 overflows on them.
    };
    Kind kind;
    std::string difference;  ///< In words, if it is wrong.
};

/// Judges another engine's partials by computing them again on the CPU engine.
class Checker : ResultSink {
public:
    Checker(CpuSettings settings, const Job& job);

    /// `samples` start with the partial's first frame, and so do `offsets`, if there are any.
    /// Allocates only to word a difference.
    Verdict judge(const Partial& partial, std::span<const std::byte> samples,
                  std::span<const Offset> offsets = {}, float shift_bins = 0);

private:
    void add(const Partial& frame) override;

    Job job_;
    std::unique_ptr<Engine> engine_;
    std::vector<float> sum_, max_, min_;
    float peak_ = 0;
};

}  // namespace spectrad::gpu
