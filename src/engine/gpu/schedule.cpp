#include "engine/gpu/schedule.h"

#include "engine/engine.h"
#include "engine/gpu/plan.h"

namespace spectrad::gpu {
namespace {

std::uint32_t partial_limit(const Job& job) {
    // Beyond the whole spectra: a part of one at each end, and two for a frame apart.
    const std::uint64_t frames = job.slot_frames;
    return std::min(frames, frames / job.average + frames / most_frames_in_partial + 4);
}

}  // namespace

Schedule::Schedule(const Job& job, std::uint32_t pieces_wanted, std::uint32_t longest_allowed)
    : average_{job.average},
      pieces_wanted_{pieces_wanted},
      longest_allowed_{longest_allowed},
      most_partials_{partial_limit(job)},
      most_pieces_{
          std::min(job.slot_frames,
                   most_partials_ + std::max(pieces_wanted, job.slot_frames / longest_allowed))},
      most_frames_in_piece_{static_cast<std::uint32_t>(
          std::min<std::uint64_t>({divide_up(job.slot_frames, pieces_wanted), longest_allowed,
                                   most_frames_in_partial, job.average}))} {
    first_frames_.reserve(most_pieces_ + 1);
    first_pieces_.reserve(most_partials_ + 1);
    cut({});
}

void Schedule::cut(const Batch& batch) {
    first_frames_.assign(1, 0);
    first_pieces_.assign(1, 0);
    longest_piece_ = 0;
    const std::uint32_t piece_frames =
        std::min(divide_up(batch.frames, pieces_wanted_), longest_allowed_);
    for_each_run(batch, average_, [&](const Run& run) {
        for (std::uint32_t done = 0; done < run.frames;) {
            const std::uint32_t first = run.first_frame + done;
            auto frames = std::min(run.frames - done, most_frames_in_partial);
            if (batch.frame_apart && *batch.frame_apart >= first)
                frames = std::clamp(*batch.frame_apart - first, 1U, frames);
            add_partial(frames, piece_frames);
            done += frames;
        }
    });
}

void Schedule::add_partial(std::uint32_t frames, std::uint32_t piece_frames) {
    const std::uint32_t start = first_frames_.back();
    const std::uint32_t count = divide_up(frames, piece_frames);
    for (std::uint32_t piece = 1; piece <= count; ++piece)
        first_frames_.push_back(start + frames * piece / count);
    first_pieces_.push_back(first_pieces_.back() + count);
    longest_piece_ = std::max(longest_piece_, divide_up(frames, count));
}

}  // namespace spectrad::gpu
