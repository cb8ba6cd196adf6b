#pragma once

#include "sinks/mqtt/mailbox.h"

namespace spectrad::mqtt {

/// Takes what is in the mailbox to its broker, and connects again as often as it must. Returns when
/// the mailbox has been closed.
void run_courier(Mailbox& mailbox);

}  // namespace spectrad::mqtt
