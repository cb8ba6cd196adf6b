#include <csignal>
#include <memory>

#include "cli/config_arguments.h"
#include "core/log.h"
#include "engine/gpu/crash_record.h"
#include "service/daemon.h"
#include "service/process_exit.h"

namespace spectrad::cli {

Command run_command() {
    const auto given = std::make_shared<ConfigArguments>();
    return {
        "run", "Run the daemon in the foreground",
        given->declare("A YAML file; without one, a simulated band on tcp://127.0.0.1:5555", false),
        [given]() -> int {
            exit_on_signals();
            gpu::watch_for_crashes();
            std::signal(SIGPIPE, SIG_IGN);  // A log reader that goes away must not stop the daemon.
            log::never_wait();
            run_daemon({given->file, given->overrides});
        }};
}

}  // namespace spectrad::cli
