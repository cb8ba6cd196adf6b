#include "cli/command.h"
#include "diagnosis/radio_survey.h"
#include "engine/gpu/probe.h"
#include "service/process_exit.h"

int main(int argc, char** argv) {
    spectrad::gpu::serve_probe_if_asked(argc, argv);
    spectrad::diagnosis::serve_radio_survey_if_asked(argc, argv);
    spectrad::exit_now(spectrad::cli::run_command_line(argc, argv));
}
