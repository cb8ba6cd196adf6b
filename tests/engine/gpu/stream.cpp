#include "engine/gpu/stream.h"

#include <cmath>
#include <cstring>
#include <stdexcept>
#include <thread>

#include "core/clock.h"
#include "core/spectra.h"

namespace spectrad::test {
namespace {

/// Prime, so that neither a slot's earlier samples nor its neighbour's pass for its own.
constexpr std::uint32_t period = 101;

}  // namespace

Stream::Stream(Engine& engine)
    : engine_{engine},
      job_{engine.job()},
      samples_{encode(seeded_signal(std::size_t{period} * job_.size, 1), job_.format)} {
    if (job_.hop != job_.size) throw std::logic_error{"a Stream's frames do not overlap"};
    Job each_frame = job_;
    each_frame.average = 1;
    frames_ = exact_spectra(each_frame, decode(samples_, job_.format));
    for (std::uint32_t k = 0; k < job_.slot_count; ++k) memory_.push_back(engine.slot(k));
    submit(false);
}

void Stream::submit(bool closes) {
    const auto index = static_cast<std::uint32_t>(batches_in_++ % job_.slot_count);
    const auto bytes = samples_.size() / period;
    for (std::size_t k = 0; k < job_.slot_frames; ++k)
        std::memcpy(&memory_[index][k * bytes], &samples_[(submitted + k) % period * bytes], bytes);
    if (const float nan = NAN; spoil_) std::memcpy(&memory_[index][bytes / 2], &nan, sizeof nan);
    spoil_ = false;
    engine_.submit(index, {job_.slot_frames, job_.average - submitted % job_.average, closes,
                           std::nullopt, behind_rate_hz});
    submitted += job_.slot_frames;
}

void Stream::collect() {
    const auto index = static_cast<std::uint32_t>(batches_out_++ % job_.slot_count);
    if (engine_.collect(index, *this) == BatchOutcome::lost) lost += job_.slot_frames;
    memory_[index] = engine_.slot(index);
}

void Stream::add(const Partial& partial) {
    const auto first = lost + from_gpu + from_cpu;
    (is_gpu_backend(partial.backend) ? from_gpu : from_cpu) += partial.frames;
    if (!std::isfinite(partial.sum[0])) {
        not_finite += partial.frames;
        return;
    }
    bool right = first % job_.average + partial.frames <= job_.average;
    for (std::size_t bin = 0; bin < job_.size; ++bin) {
        double exact = 0;
        for (auto k = first; k < first + partial.frames; ++k)
            exact += frames_[k % period].mean[bin];
        right = right && std::abs(partial.sum[bin] - exact) < 0.002 * exact + 1e-9;
    }
    if (!right) wrong += partial.frames;
}

void Stream::step() {
    submit(false);
    collect();
}

void Stream::run_until(const std::function<bool()>& done) {
    for (const auto start = SteadyClock::now(); !done(); step()) {
        if (SteadyClock::now() - start > std::chrono::minutes{1})
            throw std::runtime_error{"what the test waits for does not happen"};
        std::this_thread::sleep_for(std::chrono::milliseconds{1});
    }
}

void Stream::finish() {
    submit(true);
    while (batches_out_ < batches_in_) collect();
}

}  // namespace spectrad::test
