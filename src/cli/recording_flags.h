#pragma once

#include <deque>

#include "cli/command.h"
#include "core/settings/section.h"
#include "tasks/analyze/request.h"

namespace spectrad::cli {

struct Flag {
    std::string_view name, value_name, help;
};

/// Two quantities with one of `separators` between them.
std::pair<double, double> pair_in(const config::Value& value, std::string_view separators,
                                  Quantity kind, std::string_view example);

/// A centre and a width.
std::pair<double, double> band_in(const config::Value& value);

/// The flags by which a command reads a recording, and any of its own. Their words are read as a
/// config's values are, and an InputError names the flag.
class RecordingFlags {
public:
    explicit RecordingFlags(std::string_view command) : command_{command} {}

    void declare(std::span<const Flag> flags, std::vector<Argument>& arguments);
    void declare_time(std::vector<Argument>& arguments);
    /// `fft` has the command's defaults, and `size` the words for that of --size.
    void declare_shared(const FftSettings& fft, std::string_view size,
                        std::vector<Argument>& arguments);
    void read_shared(analyze::RecordingRequest& request) const;

    std::optional<config::Value> find(std::string_view name) const;
    /// The name of one of them that is given, or nothing.
    std::string_view any_of(std::span<const Flag> flags) const;
    void refuse_both(std::string_view one, std::string_view other) const;

protected:
    void read_time_range(analyze::RecordingRequest& request) const;
    /// Adds the names of those that are given.
    void list_given(std::span<const Flag> flags, std::vector<std::string_view>& names) const;

private:
    void read_recording(analyze::RecordingRequest& request) const;
    void read_fft(FftSettings& fft) const;
    void read_compute(ComputeSettings& compute) const;

    std::string command_;
    FftSettings default_fft_;
    std::deque<config::Node> values_;
    bool swap_iq_ = false, inverted_ = false, remove_dc_ = false;
};

/// With the files of a command that draws, and the flags that `analyze` and `report` share.
class FileFlags : public RecordingFlags {
public:
    using RecordingFlags::RecordingFlags;

    std::vector<Argument> declare_files(std::string input_help, std::string output_help);
    /// It also reads --trace and the time range, which the command declares.
    void read(analyze::Request& request) const;

private:
    std::vector<std::string> files_, outputs_;
};

}  // namespace spectrad::cli
