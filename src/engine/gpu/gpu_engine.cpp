#include "engine/gpu/gpu_engine.h"

#include <cstring>
#include <stdexcept>

#include "core/clock.h"
#include "engine/gpu/transform.h"

namespace spectrad::gpu {
namespace {

/// The bits of a quiet NaN that arithmetic does not make, so that no old power can pass for one.
std::uint32_t stamp_for(std::uint64_t batch) {
    return 0x7fc0'0001 + static_cast<std::uint32_t>(batch % 0x3f'0000);
}

class GpuEngine final : public Engine {
public:
    GpuEngine(std::unique_ptr<Driver> driver, const Job& job)
        : driver_{std::move(driver)}, transform_{driver_->limits(), job, *driver_} {
        while (batches_.size() < job.slot_count) batches_.push_back({transform_.make_schedule()});
        driver_->allocate(transform_.sizes(), job.slot_count, transform_.most_dispatches());
        work_.dispatches.reserve(transform_.most_dispatches());
        stamps_.reserve(transform_.stamps(batches_.front().schedule.most_partials()));
    }

    const Job& job() const noexcept override { return transform_.job(); }
    EngineStatus status() const override {
        return {std::string{backend()}, driver_->limits().name};
    }
    bool keeps_slots() const noexcept override { return driver_->limits().path != Path::mapped; }

    std::span<std::byte> slot(std::uint32_t index) noexcept override {
        return {driver_->samples(index) + transform_.header_bytes(), job().slot_bytes()};
    }

    void submit(std::uint32_t index, const Batch& batch) override {
        if (batch.frames > job().slot_frames) throw std::logic_error{"a batch exceeds its slot"};
        auto& [schedule, stamp] = batches_[index];
        schedule.cut(batch);
        if (batch.frames == 0) return;
        stamp = stamp_for(next_batch_++);
        transform_.write_header(batch, schedule, stamp, driver_->samples(index));
        transform_.lay_out(schedule, work_);
        driver_->start(index, work_);
    }

    BatchOutcome collect(std::uint32_t index, ResultSink& sink) override {
        const auto& [schedule, stamp] = batches_[index];
        if (schedule.partials() == 0) return BatchOutcome::done;
        const auto* const results = reinterpret_cast<const float*>(driver_->finish(index));
        const std::size_t floats = transform_.partial_floats();

        stamps_.resize(transform_.stamps(schedule.partials()));
        std::memcpy(stamps_.data(), results + schedule.partials() * floats,
                    stamps_.size() * sizeof stamp);
        if (std::ranges::count(stamps_, stamp) != std::ssize(stamps_))
            throw std::runtime_error{"a batch was left unfinished, as after a reset of the GPU"};

        sink.read_from_gpu(sizeof(float) * (schedule.partials() * floats + stamps_.size()));
        for (std::uint32_t number = 0; number < schedule.partials(); ++number) {
            const std::uint32_t frames = schedule.first_frame(schedule.first_piece(number + 1)) -
                                         schedule.first_frame(schedule.first_piece(number));
            sink.add(as_partial(frames, results + number * floats));
        }
        return BatchOutcome::done;
    }

    bool salvage(std::uint32_t index, std::span<std::byte> samples) override {
        driver_->salvage(index, transform_.header_bytes(), samples);
        return true;
    }

private:
    struct InFlight {
        Schedule schedule;
        std::uint32_t stamp = 0;
    };

    std::string_view backend() const { return name_of(driver_->limits().api); }

    Partial as_partial(std::uint32_t frames, const float* traces) const {
        const auto next = [&](bool wanted) {
            const std::span trace{traces, wanted ? job().size : 0};
            traces += trace.size();
            return trace;
        };
        return {frames, next(true), next(job().with_max), next(job().with_min), backend()};
    }

    std::unique_ptr<Driver> driver_;
    Transform transform_;
    std::vector<InFlight> batches_;
    Work work_;
    std::vector<std::uint32_t> stamps_;
    /// Not from 0: a driver may hand out the buffers of an earlier engine, with its stamps in them.
    std::uint64_t next_batch_ = static_cast<std::uint64_t>(steady_now_ns() / 1000);
};

}  // namespace

Job job_on(const Limits& device, Job job) {
    // Where samples can be had at once, a batch grows until launching it costs little. On a Mali it
    // stays near 50 ms at the lowest clock; a bus needs megabytes at a time to reach its full rate.
    const std::uint32_t points = device.unified_memory ? 1 << 19 : 1 << 23;
    const std::uint32_t most_frames = std::max(job.slot_frames, points / job.size);
    job.prefers_whole_spectra = device.path == Path::persistent;
    if (job.paced_rate_hz == 0) {
        job.slot_frames = most_frames;
    } else if (job.prefers_whole_spectra) {
        const auto whole = ((job.slot_frames - 1) / job.average + 1) * job.average;
        job.slot_frames =
            std::min<std::uint64_t>(whole, std::min(2 * job.slot_frames, most_frames));
    }
    return job;
}

std::unique_ptr<Engine> make_gpu_engine(std::unique_ptr<Driver> driver, const Job& job) {
    const Job sized = job_on(driver->limits(), job);
    return std::make_unique<GpuEngine>(std::move(driver), sized);
}

}  // namespace spectrad::gpu
