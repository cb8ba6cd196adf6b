#include "engine/cpu/periodogram.h"

#include <cmath>
#include <cstring>
#include <functional>

#include "engine/cpu/bluestein.h"
#include "engine/cpu/cpu_engine.h"

namespace spectrad::cpu {
namespace {

using Floats = float __attribute__((vector_size(16), aligned(4)));

class MixedRadix final : public Periodogram {
public:
    MixedRadix(const Shape& shape, const Job& job, std::vector<Bin> bins = {})
        : Periodogram{shape, job, shape.work_floats()},
          transform_{shape, window_weights(job.window, job.size), bins} {
        set_bins(bins);
    }

private:
    void add_frame(const Frame& frame, Workspace& workspace) const noexcept override {
        float* const work = workspace.scratch.data();
        if (frame.shift_bins == 0) {
            transform_.start(frame.samples, frame.offset, work);
        } else {
            float* const staged = workspace.staged.data();
            stage_as_floats(frame, job().format, job().size, transform_.unit(), staged);
            transform_.start(staged, work);
        }
        transform_.finish(work, last_kernel(), workspace.totals.data());
    }

    Transform transform_;
};

/// Two real frames can share a transform, one as I and the other as Q. The sum of their powers is
/// then the mean of a bin and its mirror image. A maximum would need each by itself.
bool takes_frames_in_twos(const Job& job) {
    return job.real && job.average > 1 && !job.with_max && !job.with_min && !job.with_shift;
}

std::size_t staged_floats(const Job& job) {
    const bool stages = job.with_shift || takes_frames_in_twos(job);
    return stages ? std::size_t{2} * job.size + frame_overrun_bytes / sizeof(float) : 0;
}

void share_with_mirror_image(std::span<float> sum) {
    for (std::size_t k = 1, mirror = sum.size() - 1; k < mirror; ++k, --mirror)
        sum[k] = sum[mirror] = (sum[k] + sum[mirror]) / 2;
}

template <class Combine>
void join_in_order(std::span<const std::uint32_t> places, const float* gains, const float* plane,
                   std::span<float> trace, Combine combine) {
    for (std::size_t k = 0; k < trace.size(); ++k)
        trace[k] = combine(trace[k], plane[places[k]] * gains[k]);
}

/// In two passes: on armv7 only an integer load takes an index, and NEON cannot gather.
void put_in_order(std::span<const std::uint32_t> places, const float* gains, const float* plane,
                  std::span<float> trace) {
    const std::uint32_t* place = places.data();
    float* to = trace.data();
#pragma GCC unroll 8
    for (auto left = trace.size(); left > 0; --left)
        std::memcpy(to++, &plane[*place++], sizeof *to);

    to = trace.data();
#pragma GCC unroll 4
    for (auto left = trace.size() / 4; left > 0; --left, to += 4, gains += 4)
        *reinterpret_cast<Floats*>(to) *= *reinterpret_cast<const Floats*>(gains);
    for (auto left = trace.size() % 4; left > 0; --left) *to++ *= *gains++;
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
        sizeof(float) *
            (scratch + staged_floats(job) + shape.plane_floats() * planes_of(ending_for(job)))};
}

Periodogram::Periodogram(const Shape& shape, const Job& job, std::size_t scratch_floats)
    : job_{job},
      last_{*find_kernel(*shape.set, ending_for(job), shape.last->radix)},
      lanes_{shape.lanes()},
      scratch_floats_{scratch_floats},
      total_floats_{shape.plane_floats() * planes_of(last_.role)} {}

Role Periodogram::ending_for(const Job& job) {
    return job.with_min   ? Role::last_sum_max_min
           : job.with_max ? Role::last_sum_max
                          : Role::last_sum;
}

void Periodogram::set_bins(std::span<const Bin> bins) {
    places_.reserve(bins.size());
    gains_.reserve(bins.size());
    for (const Bin& bin : bins) {
        places_.push_back(among_planes(bin.place, planes_of(last_.role), lanes_));
        gains_.push_back(std::abs(bin.squared_gain));
    }
}

Workspace Periodogram::make_workspace() const {
    Workspace workspace{AlignedBuffer<float>(scratch_floats_), AlignedBuffer<float>(total_floats_),
                        AlignedBuffer<float>(staged_floats(job_))};
    clear(workspace);
    return workspace;
}

void Periodogram::add(const std::byte* slot, const Batch& batch, std::uint32_t first,
                      std::uint32_t count, Workspace& workspace) const noexcept {
    const auto step = job_.hop * bytes_per_sample(job_.format);
    auto* const staged = reinterpret_cast<std::byte*>(workspace.staged.data());
    std::uint32_t n = first;
    for (; takes_frames_in_twos(job_) && n + 1 < first + count; n += 2) {
        stage_together(slot + n * step, slot + (n + 1) * step, job_.format, job_.size, staged);
        add_frame({staged, {batch.offset_of(n).i, batch.offset_of(n + 1).i}}, workspace);
    }
    for (; n < first + count; ++n)
        add_frame({slot + n * step, batch.offset_of(n), batch.shift_bins}, workspace);
}

void Periodogram::drain(Workspace& workspace, Traces& traces, bool join) const noexcept {
    const auto reorder = [&](std::size_t plane, std::span<float> trace, auto combine) {
        const float* const totals = workspace.totals.data() + plane * 2 * lanes_;
        join ? join_in_order(places_, gains_.data(), totals, trace, combine)
             : put_in_order(places_, gains_.data(), totals, trace);
    };
    reorder(0, traces.sum, std::plus{});
    if (takes_frames_in_twos(job_)) share_with_mirror_image(traces.sum);
    reorder(1, traces.max, [](float a, float b) { return std::max(a, b); });
    reorder(2, traces.min, [](float a, float b) { return std::min(a, b); });
    clear(workspace);
}

void Periodogram::clear(Workspace& workspace) const noexcept {
    auto& totals = workspace.totals;
    // Volatile, or it becomes a call of memset, which on armv7 does not use NEON.
    auto* vector = reinterpret_cast<volatile Floats*>(totals.data());
#pragma GCC unroll 8
    for (auto left = totals.size() / 4; left > 0; --left) *vector++ = Floats{};
    std::fill_n(totals.data() + totals.size() / 4 * 4, totals.size() % 4, 0.0F);
    if (last_.role != Role::last_sum_max_min) return;
    const std::size_t plane = std::size_t{2} * lanes_;
    for (std::size_t at = 2 * plane; at < totals.size(); at += 3 * plane)
        std::fill_n(&totals[at], plane, HUGE_VALF);
}

}  // namespace spectrad::cpu
