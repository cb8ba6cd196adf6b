#include "engine/cpu/cpu_engine.h"

#include <bit>
#include <complex>
#include <cstring>
#include <numbers>

#include "core/aligned_buffer.h"
#include "core/errors.h"

namespace spectrad {
namespace {

/// A textbook radix-2 transform, one frame at a time.
class PlainEngine final : public Engine {
public:
    explicit PlainEngine(const Job& job)
        : job_{job},
          weights_{window_weights(job.window, job.size)},
          slots_(job.slot_count, AlignedBuffer<std::byte>(job.slot_bytes())),
          batches_(job.slot_count),
          frame_(job.size),
          power_(job.size) {
        for (std::uint32_t k = 0; k < job.size / 2; ++k)
            twiddles_.push_back(std::polar(1.0, -2 * std::numbers::pi * k / job.size));
    }

    const Job& job() const noexcept override { return job_; }
    EngineStatus status() const override { return {"plain", "CPU", std::nullopt}; }
    std::span<std::byte> slot(std::uint32_t index) noexcept override { return slots_[index]; }
    void submit(std::uint32_t index, const Batch& batch) override { batches_[index] = batch; }

    BatchOutcome collect(std::uint32_t index, ResultSink& sink) override {
        const std::span<const float> power{power_}, none;
        for (std::size_t k = 0; k < batches_[index].frames; ++k) {
            transform(slots_[index].data(), k * job_.hop);
            sink.add(
                {1, power, job_.with_max ? power : none, job_.with_min ? power : none, "plain"});
        }
        return BatchOutcome::done;
    }

private:
    double component(const std::byte* slot, std::size_t at) const {
        const auto read = [&](auto value) {
            std::memcpy(&value, slot + at * sizeof value, sizeof value);
            return (value - zero_level(job_.format)) / full_scale(job_.format);
        };
        switch (job_.format) {
            case SampleFormat::cu8: return read(std::uint8_t{});
            case SampleFormat::cs8: return read(std::int8_t{});
            case SampleFormat::cs16: return read(std::int16_t{});
            default: return read(float{});
        }
    }

    void transform(const std::byte* slot, std::size_t first) {
        const std::size_t size = job_.size;
        for (std::size_t n = 0, reversed = 0; n < size; ++n) {
            const auto at = 2 * (first + n);
            frame_[reversed] =
                weights_[n] * std::complex{component(slot, at), component(slot, at + 1)};
            for (auto bit = size / 2; bit > 0 && ((reversed ^= bit) & bit) == 0;) bit /= 2;
        }
        for (std::size_t half = 1; half < size; half *= 2) {
            for (std::size_t start = 0; start < size; start += 2 * half) {
                for (std::size_t k = 0; k < half; ++k) {
                    const auto odd = frame_[start + half + k] * twiddles_[k * (size / 2 / half)];
                    frame_[start + half + k] = frame_[start + k] - odd;
                    frame_[start + k] += odd;
                }
            }
        }
        for (std::size_t k = 0; k < size; ++k) power_[k] = static_cast<float>(std::norm(frame_[k]));
    }

    Job job_;
    std::vector<double> weights_;
    std::vector<AlignedBuffer<std::byte>> slots_;
    std::vector<Batch> batches_;
    std::vector<std::complex<double>> twiddles_, frame_;
    std::vector<float> power_;
};

}  // namespace

std::vector<InstructionSet> available_instruction_sets() { return {InstructionSet::plain}; }

std::unique_ptr<Engine> make_cpu_engine(const CpuSettings&, const Job& job) {
    if (!std::has_single_bit(job.size)) throw InputError{"the FFT size must be a power of two"};
    return std::make_unique<PlainEngine>(job);
}

std::uint64_t cpu_engine_bytes(const CpuSettings&, const Job& job) {
    return std::uint64_t{job.slot_count} * job.slot_bytes() + std::uint64_t{job.size} * 36;
}

}  // namespace spectrad
