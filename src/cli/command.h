#pragma once

#include <functional>
#include <string>
#include <variant>
#include <vector>

namespace spectrad::cli {

/// A flag such as "--json", or a positional argument such as "CONFIG".
struct Argument {
    std::string name;
    std::string help;
    /// Where its value goes. A bool is a flag without a value, and a vector one that may repeat.
    std::variant<bool*, std::string*, std::vector<std::string>*> target;
    std::string value_name = {};
    bool required = false;
    bool several = false;  ///< A vector takes all the words that follow, as in -o A B.
};

/// One command, described so that only command_line.cpp has to include the parser.
struct Command {
    std::string name;
    std::string summary;  ///< Empty for a command that is hidden from the help.
    std::vector<Argument> arguments;
    /// Owns the arguments' targets. Returns the exit status, or throws.
    std::function<int()> run;
    /// For a command with another program's syntax: fills the targets in the parser's place, from
    /// the words that start with its name. False if they ask for the help.
    bool (*parse)(const Command&, int argc, char** argv) = nullptr;
};

Command live_command();
Command run_command();
Command check_command();
Command watch_command();
Command analyze_command();
Command report_command();
Command measure_command();
Command power_command();
Command calibrate_command();
Command ctl_command();
Command keygen_command();
Command doctor_command();
Command bench_command();
Command info_command();
Command names_command();

/// Parses the command line, runs its command, and returns the exit status.
int run_command_line(int argc, char** argv);

}  // namespace spectrad::cli
