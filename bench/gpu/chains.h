#pragma once

#include <memory>
#include <span>

#include "engine/job.h"
#include "engine/opencl/session.h"

namespace spectrad::bench {

/// cu8 to float, window, FFT, power and sum, on samples that are already on the device.
class Chain {
public:
    virtual ~Chain() = default;
    /// Enqueues all of the job's `slot_frames`.
    virtual void enqueue() = 0;
    virtual void finish() = 0;
    /// Each spectrum's sums, in natural order.
    virtual cl_mem sums() const = 0;
};

struct Setting {
    const opencl::Session& session;
    cl_command_queue queue;
    Job job;
    std::span<const std::byte> samples;
};

std::unique_ptr<Chain> spectrad_chain(const Setting& setting);
std::unique_ptr<Chain> vkfft_chain(const Setting& setting);
std::unique_ptr<Chain> clfft_chain(const Setting& setting);

}  // namespace spectrad::bench
