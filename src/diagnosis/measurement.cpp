#include <cmath>
#include <complex>
#include <ctime>
#include <numbers>
#include <stdexcept>
#include <utility>

#include "core/clock.h"
#include "diagnosis/bench.h"
#include "engine/gpu/self_test.h"

namespace spectrad::diagnosis {
namespace {

double cpu_seconds() {
    timespec time{};
    ::clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

/// Sends batches round the slots as a pipeline does, but without filling them again.
class Feeder final : ResultSink {
public:
    explicit Feeder(Engine& engine) : engine_{engine}, job_{engine.job()} {
        for (std::uint32_t k = 0; k < job_.slot_count; ++k)
            gpu::write_known_signal(engine.slot(k), job_.format, k);
    }

    /// A copy, since a GPU's slot is slow to read.
    std::vector<std::byte> next_frame() {
        const auto frame =
            engine_.slot(in_ % job_.slot_count).first(job_.size * bytes_per_sample(job_.format));
        return {frame.begin(), frame.end()};
    }

    void submit(std::uint32_t frames, bool closes) {
        engine_.submit(in_++ % job_.slot_count, {frames, job_.average - open_frames_, closes});
        open_frames_ = closes ? 0 : (open_frames_ + frames) % job_.average;
    }

    void collect() {
        if (engine_.collect(out_++ % job_.slot_count, *this) != BatchOutcome::done)
            throw std::runtime_error{"a batch was lost"};
    }

    /// Keeps two batches in flight for that long. Returns the samples computed.
    double stream_for(double seconds, const std::function<void(double)>& progress) {
        const auto start = SteadyClock::now();
        double batches = 1;
        submit(job_.slot_frames, false);
        for (bool last = false; !last; ++batches) {
            const double fraction = seconds_in(SteadyClock::now() - start) / seconds;
            progress(std::min(fraction, 1.0));
            last = fraction >= 1;
            submit(job_.slot_frames, last);
            collect();
        }
        collect();
        return batches * job_.slot_frames * job_.hop;
    }

    std::vector<double> sum_of(std::uint32_t frames) {
        sum_.assign(job_.size, 0);
        submit(frames, true);
        collect();
        return std::exchange(sum_, {});
    }

private:
    void add(const Partial& partial) override {
        for (std::size_t k = 0; k < sum_.size(); ++k) sum_[k] += partial.sum[k];
    }
    void engine_changed(const EngineChange& change) override {
        throw std::runtime_error{change.status.fallback_reason.value_or("the engine changed")};
    }

    Engine& engine_;
    Job job_;
    std::uint32_t in_ = 0, out_ = 0;
    std::uint64_t open_frames_ = 0;
    std::vector<double> sum_;
};

/// One frame's power in every `stride`th bin, straight from the definition of the transform.
std::vector<double> exact_powers(const Job& job, std::span<const std::byte> samples,
                                 std::uint32_t stride) {
    const auto weights = window_weights(job.window, job.size);
    const auto value = [&](std::size_t at) {
        return (std::to_integer<int>(samples[at]) - zero_level(job.format)) /
               full_scale(job.format);
    };
    std::vector<std::complex<double>> frame, turns;
    for (std::size_t n = 0; n < job.size; ++n) {
        frame.emplace_back(weights[n] * value(2 * n), weights[n] * value(2 * n + 1));
        turns.push_back(std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(n) / job.size));
    }
    std::vector<double> powers;
    for (std::uint32_t bin = 0; bin < job.size; bin += stride) {
        std::complex<double> sum;
        for (std::uint32_t n = 0, turn = 0; n < job.size; ++n, turn = (turn + bin) % job.size)
            sum += frame[n] * turns[turn];
        powers.push_back(std::norm(sum));
    }
    return powers;
}

double worst_error_db(Feeder& feeder, const Job& job) {
    // Every bin up to 2048 points; beyond that as many as the same effort allows.
    const std::uint32_t stride = job.size / std::clamp((4U << 20) / job.size, 16U, job.size) | 1;
    const auto exact = exact_powers(job, feeder.next_frame(), stride);
    const auto got = feeder.sum_of(1);
    const double weakest = 1e-6 * std::ranges::max(got);
    double worst = 0;
    for (std::size_t k = 0; k < exact.size(); ++k) {
        const double error = std::abs(10 * std::log10(got[k * stride] / exact[k]));
        if (!(exact[k] < weakest) && !(error <= worst)) worst = error;
    }
    return worst;
}

double median_latency(Feeder& feeder, const Job& job) {
    std::array<double, 9> times{};
    for (double& time : times) {
        const auto start = SteadyClock::now();
        for (auto left = job.average; left > 0;) {
            const auto frames = std::min<std::uint64_t>(left, job.slot_frames);
            feeder.submit(static_cast<std::uint32_t>(frames), false);
            feeder.collect();
            left -= frames;
        }
        time = seconds_in(SteadyClock::now() - start);
    }
    std::ranges::sort(times);
    return times[times.size() / 2];
}

}  // namespace

Measurement measure(Engine& engine, double seconds, const std::function<void(double)>& progress) {
    Feeder feeder{engine};
    Measurement result;
    result.error_db = worst_error_db(feeder, engine.job());
    // A GPU's governor needs a while under load before it raises the clock.
    feeder.stream_for(seconds / 2, [&](double done) { progress(done / 3); });

    const auto start = SteadyClock::now();
    const double cpu_at_start = cpu_seconds();
    const double samples =
        feeder.stream_for(seconds, [&](double done) { progress((1 + 2 * done) / 3); });
    const double elapsed = seconds_in(SteadyClock::now() - start);
    result.cpu_share = (cpu_seconds() - cpu_at_start) / elapsed;
    result.msamples_per_s = samples / elapsed / 1e6;
    result.latency_s = median_latency(feeder, engine.job());
    return result;
}

}  // namespace spectrad::diagnosis
