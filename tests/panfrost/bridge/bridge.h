// The bridge is preloaded before Mesa's no-op DRM shim, and has the shim's jobs executed.
#pragma once

#include "request.h"

#pragma GCC visibility push(hidden)

/// Returns once the chain has run. If it fails, the program ends.
void run_interpreter(struct Request request, const struct RequestBuffer* buffers);

/// Records a failed job, says why on stderr and ends the program. `reason` needs no JSON escapes.
_Noreturn void fail_job(const char* reason);

#pragma GCC visibility pop
