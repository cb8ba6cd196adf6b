#include "engine/cpu/periodogram.h"

#include <cmath>
#include <functional>

#include "engine/cpu/bluestein.h"
#include "engine/cpu/cpu_engine.h"

namespace spectrad::cpu {
namespace {

class MixedRadix final : public Periodogram {
public:
    MixedRadix(const Shape& shape, const Job& job, std::vector<Bin> bins = {})
        : Periodogram{shape, job, shape.work_floats()},
          transform_{shape, window_weights(job.window, job.size), bins} {
        set_bins(std::move(bins));
    }

    void add(const std::byte* frame, Workspace& workspace) const noexcept override {
        transform_.run(frame, workspace.scratch.data(), last_kernel(), workspace.totals.data());
    }

private:
    Transform transform_;
};

template <class Combine>
void reorder(std::span<const Bin> bins, const float* plane, std::span<float> trace, bool join,
             Combine combine) {
    if (join) {
        for (std::size_t k = 0; k < trace.size(); ++k)
            trace[k] = combine(trace[k], plane[bins[k].place] * bins[k].squared_gain);
        return;
    }
    const Bin* bin = bins.data();
    float* to = trace.data();
#pragma GCC unroll 4
    for (auto left = trace.size(); left > 0; --left, ++bin)
        *to++ = plane[bin->place] * bin->squared_gain;
}

}  // namespace

std::unique_ptr<Periodogram> Periodogram::make(const KernelSet& set, const Job& job) {
    if (!is_fast_size(job.size))
        return std::make_unique<Bluestein>(Bluestein::padded_shape(set, job.size), job);
    return std::make_unique<MixedRadix>(choose_shape(set, job.size, job.format, ending_for(job)),
                                        job);
}

Footprint Periodogram::footprint(const KernelSet& set, const Job& job) {
    const bool fast = is_fast_size(job.size);
    const auto shape = fast ? choose_shape(set, job.size, job.format, ending_for(job))
                            : Bluestein::padded_shape(set, job.size);
    const std::uint64_t scratch = fast ? shape.work_floats() : Bluestein::scratch_floats(shape);
    const std::uint64_t own = fast ? 0 : Bluestein::own_bytes(shape, job.size);
    return {
        Transform::bytes(shape) + std::uint64_t{job.size} * (sizeof(Bin) + sizeof(double)) + own,
        sizeof(float) * (scratch + shape.plane_floats() * planes_of(ending_for(job)))};
}

Periodogram::Periodogram(const Shape& shape, const Job& job, std::size_t scratch_floats)
    : last_{*find_kernel(*shape.set, ending_for(job), shape.last->radix)},
      lanes_{shape.lanes()},
      scratch_floats_{scratch_floats},
      total_floats_{shape.plane_floats() * planes_of(last_.role)} {}

Role Periodogram::ending_for(const Job& job) {
    return job.with_min   ? Role::last_sum_max_min
           : job.with_max ? Role::last_sum_max
                          : Role::last_sum;
}

void Periodogram::set_bins(std::vector<Bin> bins) {
    bins_ = std::move(bins);
    const auto planes = planes_of(last_.role);
    for (Bin& bin : bins_)
        bin = {among_planes(bin.place, planes, lanes_), std::abs(bin.squared_gain)};
}

Workspace Periodogram::make_workspace() const {
    Workspace workspace{AlignedBuffer<float>(scratch_floats_), AlignedBuffer<float>(total_floats_)};
    clear(workspace);
    return workspace;
}

void Periodogram::drain(Workspace& workspace, Traces& traces, bool join) const noexcept {
    const float* totals = workspace.totals.data();
    const std::size_t plane = std::size_t{2} * lanes_;
    reorder(bins_, totals, traces.sum, join, std::plus{});
    reorder(bins_, totals + plane, traces.max, join,
            [](float a, float b) { return std::max(a, b); });
    reorder(bins_, totals + 2 * plane, traces.min, join,
            [](float a, float b) { return std::min(a, b); });
    clear(workspace);
}

void Periodogram::clear(Workspace& workspace) const noexcept {
    auto& totals = workspace.totals;
    std::fill(totals.begin(), totals.end(), 0.0F);
    if (last_.role != Role::last_sum_max_min) return;
    const std::size_t plane = std::size_t{2} * lanes_;
    for (std::size_t at = 2 * plane; at < totals.size(); at += 3 * plane)
        std::fill_n(&totals[at], plane, HUGE_VALF);
}

}  // namespace spectrad::cpu
