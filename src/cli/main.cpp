#include "cli/command.h"
#include "engine/gpu/probe.h"
#include "service/process_exit.h"

int main(int argc, char** argv) {
    spectrad::gpu::serve_probe_if_asked(argc, argv);
    spectrad::exit_now(spectrad::cli::run_command_line(argc, argv));
}
