#include <fcntl.h>
#include <malloc.h>

#include <csignal>
#include <string_view>

#include "cli/command.h"
#include "diagnosis/radio_survey.h"
#include "engine/gpu/probe.h"
#include "service/process_exit.h"

namespace {

/// To the daemon SIGHUP means a reload, which is idle before the config has been read.
void ignore_early_reloads(int argc, char** argv, char**) {
    if (argc > 1 && std::string_view{argv[1]} == "run") std::signal(SIGHUP, SIG_IGN);
}

/// The loader calls these first, ahead of all the libraries' constructors.
[[gnu::used, gnu::section(".preinit_array")]] auto* const before_all = ignore_early_reloads;

}  // namespace

int main(int argc, char** argv) {
    // Each reload starts threads, to which glibc would give heaps of their own. The page's past
    // outlives them, and would keep each heap at its largest.
    ::mallopt(M_ARENA_MAX, 1);
    // Else the next socket would take a closed stream's place, to be read as samples or sent the
    // log.
    for (int stream = 0; stream <= 2; ++stream)
        if (::fcntl(stream, F_GETFD) < 0 && ::open("/dev/null", O_RDWR) != stream) return 1;
    spectrad::gpu::prepare_for_drivers();
    spectrad::gpu::serve_probe_if_asked(argc, argv);
    spectrad::diagnosis::serve_radio_survey_if_asked(argc, argv);
    spectrad::exit_now(spectrad::cli::run_command_line(argc, argv));
}
