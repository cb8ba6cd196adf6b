// What the bridge writes to the interpreter's stdin: a Request, then its buffers.
// The layout is the same in the 32-bit guest and on the host.
#pragma once

#include <stdint.h>

struct Request {
    uint64_t first_job;
    int32_t guest_pid;
    int32_t memory_descriptor;  ///< The shim's memory, in which an offset is a GPU address.
    uint32_t cut_short;
    uint32_t buffer_count;
};

struct RequestBuffer {
    uint64_t address;
    uint64_t size;
};

/// The interpreter's exit status after a failure that it has recorded itself, and then the guest's.
enum { job_failed_status = 70 };
