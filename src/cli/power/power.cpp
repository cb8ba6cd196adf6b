#include "cli/command.h"

namespace spectrad::cli {

Command power_command() {
    return {"power", "", {}, [] { return 2; }};
}

}  // namespace spectrad::cli
