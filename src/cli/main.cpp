#include "cli/command.h"
#include "service/process_exit.h"

int main(int argc, char** argv) { spectrad::exit_now(spectrad::cli::run_command_line(argc, argv)); }
