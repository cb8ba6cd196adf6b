#pragma once

#include <deque>

#include "cli/analyze/request.h"
#include "cli/command.h"
#include "core/settings/section.h"

namespace spectrad::cli::analyze {

/// The command line's words, which are read as a config's values are.
class Flags {
public:
    std::vector<Argument> declare();
    /// Throws InputError, which names the flag.
    Request read() const;

private:
    std::optional<config::Value> find(std::string_view name) const;
    void refuse_both(std::string_view one, std::string_view other) const;
    void read_paths(Request& request) const;
    void read_time_range(Request& request) const;
    void read_recording(Request& request) const;
    void read_fft(FftSettings& fft) const;
    void read_rows(Request& request) const;
    void read_compute(ComputeSettings& compute) const;
    void read_picture(Request& request) const;

    std::vector<std::string> files_, outputs_, waterfalls_;
    std::deque<config::Node> values_;
    bool swap_iq_ = false, inverted_ = false, remove_dc_ = false;
};

/// A message about a recording, with this command's flags in place of the config's keys.
std::string naming_flags(std::string message);

}  // namespace spectrad::cli::analyze
