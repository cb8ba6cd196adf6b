#include "engine/opencl/opencl_engine.h"

#include "engine/opencl/slots.h"

namespace spectrad::opencl {
namespace {

/// Where samples can be had at once, a batch grows until launching it costs little. On a Mali it
/// stays near 50 ms at the lowest clock; a bus needs megabytes at a time to reach its full rate.
Job with_larger_slots(Job job, const Device& device) {
    const std::uint32_t points = device.unified_memory ? 1 << 19 : 1 << 23;
    if (job.paced_rate_hz == 0) job.slot_frames = std::max(job.slot_frames, points / job.size);
    return job;
}

class OpenclEngine final : public Engine {
public:
    OpenclEngine(const Device& device, const Job& job, ProgramCache* cache)
        : session_{device},
          transform_{session_, job, cache},
          slots_{make_slots(session_, transform_, cache)} {
        for (std::uint32_t index = 0; index < job.slot_count; ++index)
            batches_.push_back({transform_.make_schedule(),
                                {session_.cl(), transform_.most_commands() + most_slot_commands}});
    }

    const Job& job() const noexcept override { return transform_.job(); }
    EngineStatus status() const override { return {std::string{backend}, session_.device().name}; }

    std::span<std::byte> slot(std::uint32_t index) noexcept override {
        return {slots_->memory(index) + batches_[index].schedule.header_bytes(),
                job().slot_bytes()};
    }

    void submit(std::uint32_t index, const Batch& batch) override {
        if (batch.frames > job().slot_frames) throw std::logic_error{"a batch exceeds its slot"};
        auto& [schedule, commands] = batches_[index];
        schedule.cut(batch);
        if (batch.frames == 0) return;
        schedule.write_header(slots_->memory(index));
        slots_->start(index, schedule, commands);
    }

    BatchOutcome collect(std::uint32_t index, ResultSink& sink) override {
        auto& [schedule, commands] = batches_[index];
        commands.finish();
        for (std::uint32_t number = 0; number < schedule.partials(); ++number) {
            const std::uint32_t frames = schedule.first_frame(schedule.first_piece(number + 1)) -
                                         schedule.first_frame(schedule.first_piece(number));
            sink.add(as_partial(frames, slots_->partial(index, schedule, number)));
        }
        return BatchOutcome::done;
    }

    bool salvage(std::uint32_t index, std::span<std::byte> samples) override {
        slots_->salvage(index, batches_[index].schedule.header_bytes(), samples);
        return true;
    }

private:
    static constexpr std::string_view backend = "opencl";

    struct InFlight {
        Schedule schedule;
        Commands commands;
    };

    Partial as_partial(std::uint32_t frames, const float* traces) const {
        const auto next = [&](bool wanted) {
            const std::span trace{traces, wanted ? job().size : 0};
            traces += trace.size();
            return trace;
        };
        return {frames, next(true), next(job().with_max), next(job().with_min), backend};
    }

    Session session_;
    Transform transform_;
    // Declared before the slots, whose end waits for the commands in flight.
    std::vector<InFlight> batches_;
    std::unique_ptr<Slots> slots_;
};

}  // namespace

std::unique_ptr<Engine> make_opencl_engine(const Device& device, const Job& job,
                                           ProgramCache* cache) {
    return std::make_unique<OpenclEngine>(device, with_larger_slots(job, device), cache);
}

}  // namespace spectrad::opencl
