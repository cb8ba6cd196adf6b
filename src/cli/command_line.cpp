#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <iostream>

#include "cli/command.h"
#include "core/errors.h"
#include "core/log.h"
#include "core/text.h"

namespace spectrad::cli {
namespace {

std::vector<Command> all_commands() {
    return {
        live_command(),      run_command(),    check_command(),   watch_command(),
        analyze_command(),   report_command(), measure_command(), power_command(),
        calibrate_command(), ctl_command(),    keygen_command(),  doctor_command(),
        bench_command(),     info_command(),   names_command(),
    };
}

void declare(CLI::App& parser, const Argument& argument) {
    const auto add = [&]<class Target>(Target* target) {
        if constexpr (std::is_same_v<Target, bool>) {
            parser.add_flag(argument.name, *target, argument.help);
        } else {
            parser.add_option(argument.name, *target, argument.help)
                ->type_name(argument.value_name)
                ->allow_extra_args(argument.several)
                ->required(argument.required);
        }
    };
    std::visit(add, argument.target);
}

int fail(int status, std::string_view message) {
    std::cerr << log::journal_priority(log::Level::error) << printable(message) << '\n';
    return status;
}

void refuse_unknown_command(std::string_view word, const std::vector<Command>& commands) {
    std::vector<std::string_view> names;
    for (const auto& command : commands) {
        if (command.name == word) return;
        if (!command.summary.empty()) names.push_back(command.name);
    }
    const auto guess = closest_spelling(word, names);
    throw InputError{
        "spectrad: unknown command '" + std::string{word} + "'; " +
        (guess ? "did you mean '" + std::string{*guess} + "'?" : "see spectrad --help")};
}

int parse_and_run(int argc, char** argv) {
    const auto commands = all_commands();
    CLI::App parser{"spectrad publishes the spectra of radio samples over ZeroMQ.", "spectrad"};
    parser.set_version_flag("--version", "spectrad " SPECTRAD_VERSION,
                            "Print the version and exit");
    parser.require_subcommand(0, 1);
    for (const auto& command : commands) {
        auto* subcommand = parser.add_subcommand(command.name, command.summary);
        subcommand->group(command.summary.empty() ? "" : "Commands");
        for (const auto& argument : command.arguments) declare(*subcommand, argument);
    }

    if (argc > 1 && argv[1][0] != '-') refuse_unknown_command(argv[1], commands);
    for (const auto& command : commands) {
        if (!command.parse || argc < 2 || command.name != argv[1]) continue;
        if (command.parse(command, argc - 1, argv + 1)) return command.run();
        std::cout << parser.get_subcommand(command.name)->help(parser.get_name());
        return 0;
    }
    try {
        parser.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return parser.exit(error) == 0 ? 0 : 2;
    }
    for (const auto& command : commands)
        if (parser.got_subcommand(command.name)) return command.run();
    std::cerr << parser.help();
    return 2;
}

}  // namespace

int run_command_line(int argc, char** argv) {
    try {
        return parse_and_run(argc, argv);
    } catch (const InputError& error) {
        return fail(2, error.what());
    } catch (const std::bad_alloc&) {
        return fail(1, "spectrad: out of memory");
    } catch (const std::exception& error) {
        return fail(1, std::string{"spectrad: "} + error.what());
    }
}

}  // namespace spectrad::cli
