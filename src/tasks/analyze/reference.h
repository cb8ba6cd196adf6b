#pragma once

#include <map>

#include "formats/level_table.h"
#include "formats/recordings/input.h"
#include "tasks/analyze/results.h"

namespace spectrad::analyze {

/// The spectrum that --reference names. Without that flag it changes and refuses nothing.
/// Its refusals are InputErrors, which say what differs.
class Reference {
public:
    /// Opens the file, and finds what kind it is.
    explicit Reference(const Request& request);
    Reference() = default;

    bool is_log() const noexcept { return kind_ == Kind::log; }
    bool is_recording() const noexcept { return kind_ == Kind::recording; }

    /// Before the calls below. Returns the exit status, as RecordingRun::run() does.
    int read(const Request& request, OutputSet& outputs);

    void require_unit(std::string_view unit) const;
    /// The reference's levels in the bins of `band`, all of which it must have.
    std::span<const float> match(const Grid& band);
    /// It may have no bin but those that were matched.
    void require_all_matched() const;

    /// `levels` over the reference, in `room`.
    std::span<const float> over(const Grid& band, std::span<const float> levels,
                                std::vector<float>& room);

private:
    enum class Kind { none, table, log, history, recording };

    int read_recording(Request request, OutputSet& outputs);
    std::optional<std::size_t> first_row_of(const Grid& band) const;
    InputError difference_from(const Grid& band) const;

    Kind kind_ = Kind::none;
    std::optional<Input> input_;
    std::string name_;
    LevelTable table_;
    std::map<Grid, std::size_t> first_rows_;
    std::size_t next_row_ = 0;  ///< After the last match, where the next is likeliest.
};

/// Each band's bins in turn, as `-o` writes them.
LevelTable means_in(const report::Overall& overall, std::string_view unit);

}  // namespace spectrad::analyze
