#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/job.h"

namespace spectrad {

/// Beyond this a float32 sum loses accuracy; longer averages are summed in double above the engine.
inline constexpr std::uint32_t most_frames_in_partial = 4096;

/// The power of some frames of one spectrum: |FFT(window_weights * samples at full scale 1)|^2.
/// Each span has `size` values in the FFT's natural order, DC first, and lasts only for the call.
/// A NaN or infinite sample in any of the frames makes `sum` non-finite.
struct Partial {
    std::uint32_t frames;  ///< 1 to most_frames_in_partial.
    std::span<const float> sum;
    std::span<const float> max;  ///< Empty unless the job asks for it.
    std::span<const float> min;  ///< Likewise.
    std::string_view backend;    ///< What computed it. A string literal.
};

struct EngineStatus {
    std::string backend;  ///< "opencl", "gles", "neon", "avx2", "avx512" or "plain".
    std::string device;
    std::optional<std::string> fallback_reason;  ///< Why no GPU is in use, if one was wanted.
};

struct EngineChange {
    enum class Cause { error, hang, wrong_result, too_slow, recovered };
    Cause cause;
    EngineStatus status;  ///< The engine that takes over.
};

/// Receives an engine's results, on the thread that called Engine::collect.
class ResultSink {
public:
    virtual ~ResultSink() = default;
    virtual void add(const Partial& partial) = 0;
    /// The GPU was just seen to be right. Called before that batch's partials.
    virtual void spot_check_passed() {}
    /// The batch lay in the GPU's memory, of which the engine has read this much for it.
    virtual void read_from_gpu(std::uint64_t /*bytes*/) {}
    virtual void engine_changed(const EngineChange&) {}
};

enum class BatchOutcome {
    done,
    lost,  ///< The batch could not be computed, and none of its partials were delivered.
};

/// Turns batches of raw samples into summed power. One thread makes all the calls.
///
/// Each slot goes round: slot() -> filled by any thread -> submit() -> collect(). Several may be
/// in flight, and are collected in the order of submission. Nothing allocates after construction,
/// except to handle a failure.
class Engine {
public:
    virtual ~Engine() = default;

    /// The job as asked for, except that an engine may enlarge `slot_frames` and state what it
    /// prefers.
    virtual const Job& job() const noexcept = 0;
    virtual EngineStatus status() const = 0;

    /// job().slot_bytes() of memory, valid until the slot is submitted. Ask again after each
    /// collect(): the address may change. It may be write-combined, so that every read goes to
    /// DRAM: read little of it, and in runs.
    virtual std::span<std::byte> slot(std::uint32_t index) noexcept = 0;

    std::vector<std::span<std::byte>> slots() {
        std::vector<std::span<std::byte>> all;
        for (std::uint32_t index = 0; index < job().slot_count; ++index) all.push_back(slot(index));
        return all;
    }

    /// Starts the batch, or only notes it. A failure is reported by collect().
    virtual void submit(std::uint32_t index, const Batch& batch) = 0;

    /// Waits for the oldest batch in flight, which must be slot `index`, and delivers its partials
    /// in order. No partial spans two spectra. An engine may hold back the frames of a spectrum
    /// that is still open, and deliver them with the batch that ends or closes it.
    [[nodiscard]] virtual BatchOutcome collect(std::uint32_t index, ResultSink& sink) = 0;

    /// An engine that checks its GPU does so with the next batch that it can.
    virtual void check_soon() {}

    /// With no batch in flight, when the stream has ended. An engine that checks its GPU does so
    /// once more, and tells `sink` the verdict. It delivers no partial.
    virtual void check_at_end(ResultSink&) {}

    /// Whether a slot's memory stays where it is, and can be read, after submit() and after a
    /// failure.
    virtual bool keeps_slots() const noexcept { return false; }

    /// For an engine that has failed: copies the start of a submitted slot into `samples`, if the
    /// device still gives it. The copy may be stale or damaged. May throw, and may block.
    virtual bool salvage(std::uint32_t /*index*/, std::span<std::byte> /*samples*/) {
        return false;
    }
};

}  // namespace spectrad
