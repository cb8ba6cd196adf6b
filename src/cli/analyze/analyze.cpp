#include "cli/command.h"

namespace spectrad::cli {

Command analyze_command() {
    return {"analyze", "", {}, [] { return 2; }};
}

}  // namespace spectrad::cli
