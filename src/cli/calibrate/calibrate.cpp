#include "cli/command.h"

namespace spectrad::cli {

Command calibrate_command() {
    return {"calibrate", "", {}, [] { return 2; }};
}

}  // namespace spectrad::cli
