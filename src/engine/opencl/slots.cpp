#include "engine/opencl/slots.h"

#include <deque>

#include "engine/opencl/host_buffer.h"

namespace spectrad::opencl {
namespace {

/// Slots are read as well: the next frame's overlap is copied out of them.
constexpr cl_map_flags read_and_write = CL_MAP_READ | CL_MAP_WRITE;

std::uint64_t slot_bytes(const Job& job, const Schedule& schedule, std::uint32_t frames) {
    const std::uint64_t samples = std::uint64_t{frames - 1} * job.hop + job.size;
    return schedule.header_bytes() + samples * bytes_per_sample(job.format);
}

void flush(const Library& cl, const Queue& queue) { check(cl.clFlush(queue.get()), "clFlush"); }

/// Nothing is copied: a slot is unmapped for its kernels and mapped again behind them. The host
/// joins the rows, which saves a dispatch.
class SharedSlots final : public Slots {
public:
    SharedSlots(const Session& session, const Transform& transform)
        : cl_{session.cl()},
          transform_{transform},
          queue_{session.make_queue()},
          places_{places_by_bin(transform.plan(), transform.job().size)},
          joined_(transform.plan().length),
          ordered_(std::size_t{trace_count(transform.job())} * transform.job().size) {
        const Job& job = transform.job();
        const Schedule schedule = transform.make_schedule();
        Commands commands{cl_, job.slot_count};
        for (std::uint32_t index = 0; index < job.slot_count; ++index) {
            HostBuffer& samples = samples_.emplace_back(session, queue_.get(), CL_MEM_READ_ONLY,
                                                        slot_bytes(job, schedule, job.slot_frames));
            samples.map(read_and_write, samples.bytes(), commands);
            rows_.emplace_back(session, queue_.get(), CL_MEM_READ_WRITE,
                               schedule.most_pieces() * transform.row_bytes());
        }
        flush(cl_, queue_);
        commands.finish();
    }

    std::byte* memory(std::uint32_t index) noexcept override {
        return static_cast<std::byte*>(samples_[index].mapped());
    }

    void start(std::uint32_t index, const Schedule& schedule, Commands& commands) override {
        HostBuffer &samples = samples_[index], &rows = rows_[index];
        rows.unmap(commands);
        samples.unmap(commands);
        transform_.enqueue(queue_.get(), schedule, samples.get(), rows.get(), commands);
        samples.map(read_and_write, samples.bytes(), commands);
        rows.map(CL_MAP_READ, schedule.pieces() * transform_.row_bytes(), commands);
        flush(cl_, queue_);
    }

    const float* partial(std::uint32_t index, const Schedule& schedule,
                         std::uint32_t number) noexcept override {
        const Job& job = transform_.job();
        const std::uint32_t first = schedule.first_piece(number);
        const std::uint32_t count = schedule.first_piece(number + 1) - first;
        const float* rows = static_cast<const float*>(rows_[index].mapped()) + first * row_floats();
        std::size_t trace = 0;
        const auto join_next = [&](auto combine) {
            put_in_order(join(rows + trace * joined_.size(), count, combine),
                         &ordered_[trace * job.size]);
            ++trace;
        };
        join_next([](float a, float b) { return a + b; });
        if (job.with_max) join_next([](float a, float b) { return std::max(a, b); });
        if (job.with_min) join_next([](float a, float b) { return std::min(a, b); });
        return ordered_.data();
    }

    void salvage(std::uint32_t index, std::size_t offset, std::span<std::byte> into) override {
        // A mapping whose command failed cannot be touched, so the driver does the reading.
        Commands commands{cl_, 1};
        samples_[index].unmap(commands);
        check(cl_.clEnqueueReadBuffer(queue_.get(), samples_[index].get(), CL_TRUE, offset,
                                      into.size(), into.data(), 0, nullptr, nullptr),
              "clEnqueueReadBuffer");
        commands.finish();
    }

private:
    std::size_t row_floats() const { return transform_.row_bytes() / sizeof(float); }

    template <class Combine>
    const float* join(const float* rows, std::uint32_t count, Combine combine) {
        const float* so_far = rows;
        for (std::uint32_t piece = 1; piece < count; ++piece) {
            const float* row = rows + piece * row_floats();
            std::transform(so_far, so_far + joined_.size(), row, joined_.data(), combine);
            so_far = joined_.data();
        }
        return so_far;
    }

    void put_in_order(const float* row, float* ordered) const {
        for (const std::uint32_t place : places_) *ordered++ = row[place];
    }

    const Library& cl_;
    const Transform& transform_;
    Queue queue_;
    std::deque<HostBuffer> samples_, rows_;
    std::vector<std::uint32_t> places_;
    std::vector<float> joined_, ordered_;
};

/// For a device behind a bus. The host's buffers are pinned, stay mapped and are never seen by a
/// kernel. Uploads have a queue of their own, so that they overlap the kernels.
class UploadedSlots final : public Slots {
public:
    UploadedSlots(const Session& session, const Transform& transform, ProgramCache* cache)
        : cl_{session.cl()},
          transform_{transform},
          join_{session, transform, cache},
          queue_{session.make_queue()},
          uploads_{session.make_queue()} {
        const Job& job = transform.job();
        const Schedule schedule = transform.make_schedule();
        const std::uint64_t sample_bytes = slot_bytes(job, schedule, job.slot_frames);
        const std::uint64_t result_bytes = schedule.most_partials() * join_.partial_bytes();
        rows_ =
            session.make_buffer(CL_MEM_READ_WRITE, schedule.most_pieces() * transform.row_bytes());
        partials_ = session.make_buffer(CL_MEM_WRITE_ONLY, result_bytes);
        Commands commands{cl_, 2 * std::size_t{job.slot_count}};
        for (std::uint32_t index = 0; index < job.slot_count; ++index) {
            on_device_.push_back(session.make_buffer(CL_MEM_READ_ONLY, sample_bytes));
            samples_.emplace_back(session, queue_.get(), CL_MEM_READ_WRITE, sample_bytes)
                .map(read_and_write, sample_bytes, commands);
            results_.emplace_back(session, queue_.get(), CL_MEM_READ_WRITE, result_bytes)
                .map(read_and_write, result_bytes, commands);
        }
        flush(cl_, queue_);
        commands.finish();
    }

    // After a failure an upload may still be reading the host's memory.
    ~UploadedSlots() override { cl_.clFinish(uploads_.get()); }

    std::byte* memory(std::uint32_t index) noexcept override {
        return static_cast<std::byte*>(samples_[index].mapped());
    }

    void start(std::uint32_t index, const Schedule& schedule, Commands& commands) override {
        cl_mem slot = on_device_[index].get();
        const auto bytes =
            slot_bytes(transform_.job(), schedule, schedule.first_frame(schedule.pieces()));
        cl_event uploaded = commands.add("clEnqueueWriteBuffer", [&](cl_event* event) {
            return cl_.clEnqueueWriteBuffer(uploads_.get(), slot, CL_FALSE, 0, bytes, memory(index),
                                            0, nullptr, event);
        });
        flush(cl_, uploads_);
        transform_.enqueue(queue_.get(), schedule, slot, rows_.get(), commands, uploaded);
        join_.enqueue(queue_.get(), schedule, slot, rows_.get(), partials_.get(), commands);
        commands.add("clEnqueueReadBuffer", [&](cl_event* event) {
            return cl_.clEnqueueReadBuffer(queue_.get(), partials_.get(), CL_FALSE, 0,
                                           schedule.partials() * join_.partial_bytes(),
                                           results_[index].mapped(), 0, nullptr, event);
        });
        flush(cl_, queue_);
    }

    const float* partial(std::uint32_t index, const Schedule&,
                         std::uint32_t number) noexcept override {
        return static_cast<const float*>(results_[index].mapped()) +
               number * (join_.partial_bytes() / sizeof(float));
    }

    void salvage(std::uint32_t index, std::size_t offset, std::span<std::byte> into) override {
        std::copy_n(memory(index) + offset, into.size(), into.begin());
    }

private:
    const Library& cl_;
    const Transform& transform_;
    DeviceJoin join_;
    Queue queue_, uploads_;
    Buffer rows_, partials_;
    std::vector<Buffer> on_device_;
    std::deque<HostBuffer> samples_, results_;
};

}  // namespace

std::unique_ptr<Slots> make_slots(const Session& session, const Transform& transform,
                                  ProgramCache* cache) {
    if (session.device().unified_memory) return std::make_unique<SharedSlots>(session, transform);
    return std::make_unique<UploadedSlots>(session, transform, cache);
}

}  // namespace spectrad::opencl
