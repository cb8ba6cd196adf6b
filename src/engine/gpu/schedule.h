#pragma once

#include <span>
#include <vector>

#include "engine/job.h"

namespace spectrad::gpu {

/// Cuts a batch into partials, and those into pieces: the frames that one tile's work-items sum
/// into one row. It allocates only when it is made.
class Schedule {
public:
    /// A batch is cut into about `pieces_wanted` pieces or more, of at most `longest_allowed`
    /// frames.
    Schedule(const Job& job, std::uint32_t pieces_wanted, std::uint32_t longest_allowed);

    void cut(const Batch& batch);

    std::uint32_t most_pieces() const { return most_pieces_; }
    std::uint32_t most_partials() const { return most_partials_; }
    std::uint32_t most_frames_in_piece() const { return most_frames_in_piece_; }
    std::uint32_t most_pieces_in_partial() const {
        return std::min<std::uint64_t>(most_pieces_, average_);
    }

    std::uint32_t pieces() const { return first_pieces_.back(); }
    std::uint32_t partials() const { return static_cast<std::uint32_t>(first_pieces_.size() - 1); }
    std::uint32_t longest_piece() const { return longest_piece_; }
    /// Both of these also answer for one past the last.
    std::uint32_t first_frame(std::uint32_t piece) const { return first_frames_[piece]; }
    std::uint32_t first_piece(std::uint32_t partial) const { return first_pieces_[partial]; }

    /// Both lists, for the kernels.
    std::span<const std::uint32_t> first_frames() const { return first_frames_; }
    std::span<const std::uint32_t> first_pieces() const { return first_pieces_; }

private:
    void add_partial(std::uint32_t frames, std::uint32_t piece_frames);

    std::uint64_t average_;
    std::uint32_t pieces_wanted_, longest_allowed_;
    std::uint32_t most_partials_, most_pieces_, most_frames_in_piece_;
    std::uint32_t longest_piece_ = 0;
    std::vector<std::uint32_t> first_frames_, first_pieces_;
};

}  // namespace spectrad::gpu
