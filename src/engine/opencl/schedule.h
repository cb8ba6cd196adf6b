#pragma once

#include <cstddef>
#include <vector>

#include "engine/job.h"

namespace spectrad::opencl {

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

    std::uint32_t pieces() const { return first_pieces_.back(); }
    std::uint32_t partials() const { return static_cast<std::uint32_t>(first_pieces_.size() - 1); }
    std::uint32_t longest_piece() const { return longest_piece_; }
    /// Both of these also answer for one past the last.
    std::uint32_t first_frame(std::uint32_t piece) const { return first_frames_[piece]; }
    std::uint32_t first_piece(std::uint32_t partial) const { return first_pieces_[partial]; }

    /// Kernels read the schedule from a header in front of the slot's samples: each piece's first
    /// frame, and from word partials_at() each partial's first piece.
    std::size_t header_bytes() const;
    std::uint32_t partials_at() const { return pieces() + 1; }
    void write_header(std::byte* header) const;

private:
    void add_partial(std::uint32_t frames, std::uint32_t piece_frames);

    std::uint64_t average_;
    std::uint32_t pieces_wanted_, longest_allowed_;
    std::uint32_t most_partials_, most_pieces_;
    std::uint32_t longest_piece_ = 0;
    std::vector<std::uint32_t> first_frames_, first_pieces_;
};

}  // namespace spectrad::opencl
