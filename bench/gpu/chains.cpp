#include "chains.h"

#include <clFFT.h>

#include <bit>
#include <functional>

#include "engine/gpu/transform.h"
#include "engine/opencl/kernels.h"
#include "vkfft.h"

namespace spectrad::bench {
namespace {

using namespace opencl;

/// More than any measurement enqueues before it waits.
constexpr std::size_t most_commands = 4096;

void upload(const Setting& setting, cl_mem buffer, std::size_t at,
            std::span<const std::byte> bytes) {
    check(clEnqueueWriteBuffer(setting.queue, buffer, CL_TRUE, at, bytes.size(), bytes.data(), 0,
                               nullptr, nullptr),
          "clEnqueueWriteBuffer");
}

class SpectradChain final : public Chain {
public:
    explicit SpectradChain(const Setting& setting)
        : queue_{setting.queue},
          kernels_{setting.session, nullptr},
          commands_{setting.session.cl(), most_commands} {
        const Session& session = setting.session;
        const gpu::Transform transform{session.device(), setting.job, kernels_};
        auto schedule = transform.make_schedule();
        schedule.cut({setting.job.slot_frames, setting.job.average});
        std::vector<std::byte> header(transform.header_bytes());
        transform.write_header({}, schedule, 1, header.data());
        transform.lay_out(schedule, work_);
        kernels_.allocate(transform.sizes());
        slot_ = session.make_buffer(CL_MEM_READ_WRITE, transform.sizes().samples);
        sums_ = session.make_buffer(CL_MEM_READ_WRITE, transform.sizes().results);
        upload(setting, slot_.get(), 0, header);
        upload(setting, slot_.get(), header.size(), setting.samples);
    }

    void enqueue() override {
        kernels_.enqueue(queue_, work_, slot_.get(), sums_.get(), commands_);
    }
    void finish() override {
        check(clFlush(queue_), "clFlush");
        commands_.finish();
    }
    cl_mem sums() const override { return sums_.get(); }

private:
    cl_command_queue queue_;
    Kernels kernels_;
    gpu::Work work_;
    Commands commands_;
    Buffer slot_, sums_;
};

constexpr const char* peer_kernels = R"(
kernel void prepare(global const uchar4* samples, global const float2* window, global float4* points) {
    const uint at = get_global_id(0);
    points[at] = (convert_float4(samples[at]) - 127.5f) * window[at % (SIZE / 2)].xxyy;
}
kernel void sum_power(global const float2* points, global float* sums) {
    const uint at = get_global_id(0);
    global const float2* bin = points + at / SIZE * (AVERAGE * SIZE) + at % SIZE;
    float sum = 0;
    for (uint frame = 0; frame < AVERAGE; ++frame) sum += dot(bin[frame * SIZE], bin[frame * SIZE]);
    sums[at] = sum;
})";

/// A library's FFT between two small kernels.
class PeerChain final : public Chain {
public:
    using Fft = std::function<void()>;

    PeerChain(const Setting& setting, const std::function<Fft(cl_mem points)>& plan)
        : queue_{setting.queue},
          point_count_{std::size_t{setting.job.slot_frames} * setting.job.size},
          sum_count_{static_cast<std::size_t>(point_count_ / setting.job.average)} {
        const auto& [session, queue, job, samples] = setting;
        const auto source = "#define SIZE " + std::to_string(job.size) + "\n#define AVERAGE " +
                            std::to_string(job.average) + peer_kernels;
        prepare_ = build_kernel(session, source, "prepare", nullptr);
        sum_power_ = build_kernel(session, source, "sum_power", nullptr);
        std::vector<std::uint32_t> window;
        for (const double weight : window_weights(job.window, job.size))
            window.push_back(
                std::bit_cast<std::uint32_t>(static_cast<float>(weight / full_scale(job.format))));
        window_ = session.make_table(window);
        samples_ = session.make_buffer(CL_MEM_READ_ONLY, samples.size());
        points_ = session.make_buffer(CL_MEM_READ_WRITE, point_count_ * sizeof(cl_float2));
        sums_ = session.make_buffer(CL_MEM_READ_WRITE, sum_count_ * sizeof(float));
        upload(setting, samples_.get(), 0, samples);
        set_arguments(session.cl(), prepare_.kernel.get(), samples_.get(), window_.get(),
                      points_.get());
        set_arguments(session.cl(), sum_power_.kernel.get(), points_.get(), sums_.get());
        fft_ = plan(points_.get());
    }

    void enqueue() override {
        launch(prepare_, point_count_ / 2);
        fft_();
        launch(sum_power_, sum_count_);
    }
    void finish() override { check(clFinish(queue_), "clFinish"); }
    cl_mem sums() const override { return sums_.get(); }

private:
    void launch(const BuiltKernel& built, std::size_t items) const {
        check(clEnqueueNDRangeKernel(queue_, built.kernel.get(), 1, nullptr, &items, nullptr, 0,
                                     nullptr, nullptr),
              "clEnqueueNDRangeKernel");
    }

    cl_command_queue queue_;
    std::size_t point_count_, sum_count_;
    BuiltKernel prepare_, sum_power_;
    Buffer window_, samples_, points_, sums_;
    Fft fft_;
};

class ClfftPlan {
public:
    explicit ClfftPlan(const Setting& setting) : queue_{setting.queue} {
        clfftSetupData setup;
        check(clfftInitSetupData(&setup), "clfftInitSetupData");
        check(clfftSetup(&setup), "clfftSetup");
        const std::size_t size = setting.job.size;
        check(clfftCreateDefaultPlan(&plan_, setting.session.context(), CLFFT_1D, &size),
              "clfftCreateDefaultPlan");
        check(clfftSetPlanBatchSize(plan_, setting.job.slot_frames), "clfftSetPlanBatchSize");
        check(clfftSetPlanDistance(plan_, size, size), "clfftSetPlanDistance");
        check(clfftBakePlan(plan_, 1, &queue_, nullptr, nullptr), "clfftBakePlan");
    }
    ClfftPlan(const ClfftPlan&) = delete;
    ClfftPlan& operator=(const ClfftPlan&) = delete;
    ~ClfftPlan() {
        clfftDestroyPlan(&plan_);
        clfftTeardown();
    }

    void enqueue(cl_mem points) {
        check(clfftEnqueueTransform(plan_, CLFFT_FORWARD, 1, &queue_, 0, nullptr, nullptr, &points,
                                    nullptr, nullptr),
              "clfftEnqueueTransform");
    }

private:
    cl_command_queue queue_;
    clfftPlanHandle plan_ = 0;
};

}  // namespace

std::unique_ptr<Chain> spectrad_chain(const Setting& setting) {
    return std::make_unique<SpectradChain>(setting);
}

std::unique_ptr<Chain> vkfft_chain(const Setting& setting) {
    return std::make_unique<PeerChain>(setting, [&](cl_mem points) -> PeerChain::Fft {
        VkfftPlan* made = vkfft_plan(setting.session.context(), setting.session.device().id, points,
                                     setting.job.size, setting.job.slot_frames);
        if (!made) throw OpenclError{"VkFFT made no plan"};
        return [plan = std::shared_ptr<VkfftPlan>{made, vkfft_free}, queue = setting.queue] {
            if (vkfft_enqueue(plan.get(), queue) != 0) throw OpenclError{"VkFFTAppend failed"};
        };
    });
}

std::unique_ptr<Chain> clfft_chain(const Setting& setting) {
    return std::make_unique<PeerChain>(setting, [&](cl_mem points) -> PeerChain::Fft {
        return [plan = std::make_shared<ClfftPlan>(setting), points] { plan->enqueue(points); };
    });
}

}  // namespace spectrad::bench
