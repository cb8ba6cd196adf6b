#include "engine/opencl/device.h"

#include <deque>

#include "engine/opencl/host_buffer.h"
#include "engine/opencl/kernels.h"

namespace spectrad::opencl {
namespace {

/// Slots are read as well: the next frame's overlap is copied out of them.
constexpr cl_map_flags read_and_write = CL_MAP_READ | CL_MAP_WRITE;
/// Two unmaps and two maps.
constexpr std::size_t most_commands_beside_kernels = 4;

/// What the two paths share.
class OpenclDriver : public gpu::Driver {
public:
    OpenclDriver(const Device& device, gpu::ProgramCache* cache)
        : session_{device}, kernels_{session_, cache}, queue_{session_.make_queue()} {}

    const gpu::Limits& limits() const noexcept final { return session_.device(); }
    gpu::KernelFit build(std::uint32_t index, const std::string& source) final {
        return kernels_.build(index, source);
    }
    void set_tables(std::uint32_t index, std::span<const std::uint32_t> words) final {
        kernels_.set_tables(index, words);
    }

    void allocate(const gpu::BufferSizes& sizes, std::uint32_t slots,
                  std::size_t most_dispatches) final {
        kernels_.allocate(sizes);
        Commands mappings{cl(), 2 * std::size_t{slots}};
        for (std::uint32_t slot = 0; slot < slots; ++slot) {
            commands_.emplace_back(cl(), most_dispatches + most_commands_beside_kernels);
            samples_.emplace_back(session_, queue_.get(), CL_MEM_READ_WRITE, sizes.samples)
                .map(read_and_write, sizes.samples, mappings);
            results_.emplace_back(session_, queue_.get(), CL_MEM_READ_WRITE, sizes.results);
            complete_slot(sizes, mappings);
        }
        flush(queue_);
        mappings.finish();
    }

    std::byte* samples(std::uint32_t slot) noexcept final {
        return static_cast<std::byte*>(samples_[slot].mapped());
    }

    const std::byte* finish(std::uint32_t slot) final {
        commands_[slot].finish();
        return static_cast<const std::byte*>(results_[slot].mapped());
    }

protected:
    /// Adds whatever else the newest slot needs.
    virtual void complete_slot(const gpu::BufferSizes&, Commands&) {}

    const Library& cl() const { return session_.cl(); }
    void flush(const Queue& queue) const { check(cl().clFlush(queue.get()), "clFlush"); }

    Session session_;
    Kernels kernels_;
    Queue queue_;
    // Declared before the buffers, whose end waits for the commands in flight.
    std::vector<Commands> commands_;
    std::deque<HostBuffer> samples_, results_;
};

/// Nothing is copied: a slot is unmapped for its kernels and mapped again behind them.
class MappingDriver final : public OpenclDriver {
public:
    using OpenclDriver::OpenclDriver;

    void start(std::uint32_t slot, const gpu::Work& work) override {
        HostBuffer &samples = samples_[slot], &results = results_[slot];
        Commands& commands = commands_[slot];
        results.unmap(commands);
        samples.unmap(commands);
        kernels_.enqueue(queue_.get(), work, samples.get(), results.get(), commands);
        samples.map(read_and_write, samples.bytes(), commands);
        results.map(CL_MAP_READ, work.result_bytes, commands);
        flush(queue_);
    }

    void salvage(std::uint32_t slot, std::size_t offset, std::span<std::byte> into) override {
        // A mapping whose command failed cannot be touched, so the driver does the reading.
        Commands commands{cl(), 1};
        samples_[slot].unmap(commands);
        check(cl().clEnqueueReadBuffer(queue_.get(), samples_[slot].get(), CL_TRUE, offset,
                                       into.size(), into.data(), 0, nullptr, nullptr),
              "clEnqueueReadBuffer");
        commands.finish();
    }
};

/// The host's buffers are pinned, stay mapped and are never seen by a kernel. Behind a bus, uploads
/// have a queue of their own, so that they overlap the kernels.
class UploadingDriver final : public OpenclDriver {
public:
    UploadingDriver(const Device& device, gpu::ProgramCache* cache)
        : OpenclDriver{device, cache}, uploads_{session_.make_queue()} {}

    // After a failure an upload may still be reading the host's memory, and a kernel the device's.
    ~UploadingDriver() override {
        cl().clFinish(uploads_.get());
        cl().clFinish(queue_.get());
    }

    void start(std::uint32_t slot, const gpu::Work& work) override {
        Commands& commands = commands_[slot];
        cl_mem on_device = device_samples_[slot].get();
        cl_event uploaded = commands.add("clEnqueueWriteBuffer", [&](cl_event* event) {
            return cl().clEnqueueWriteBuffer(uploads_.get(), on_device, CL_FALSE, 0,
                                             work.sample_bytes, samples(slot), 0, nullptr, event);
        });
        flush(uploads_);
        kernels_.enqueue(queue_.get(), work, on_device, device_results_.get(), commands, uploaded);
        commands.add("clEnqueueReadBuffer", [&](cl_event* event) {
            return cl().clEnqueueReadBuffer(queue_.get(), device_results_.get(), CL_FALSE, 0,
                                            work.result_bytes, results_[slot].mapped(), 0, nullptr,
                                            event);
        });
        flush(queue_);
    }

private:
    void complete_slot(const gpu::BufferSizes& sizes, Commands& mappings) override {
        results_.back().map(read_and_write, sizes.results, mappings);
        device_samples_.push_back(session_.make_buffer(CL_MEM_READ_WRITE, sizes.samples));
        if (!device_results_)
            device_results_ = session_.make_buffer(CL_MEM_WRITE_ONLY, sizes.results);
    }

    Queue uploads_;
    std::vector<Buffer> device_samples_;
    Buffer device_results_;
};

}  // namespace

std::unique_ptr<gpu::Driver> make_driver(const Device& device, gpu::ProgramCache* cache) {
    if (device.path == gpu::Path::mapped) return std::make_unique<MappingDriver>(device, cache);
    return std::make_unique<UploadingDriver>(device, cache);
}

}  // namespace spectrad::opencl
