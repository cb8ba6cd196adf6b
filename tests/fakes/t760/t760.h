#pragma once

// A strict stand-in for the Mali-T760's OpenCL driver, which computes on PoCL.
//
// Load it through `compute.opencl_library`. A Catch2 program links the target `t760` and steers it
// with the functions below. Another process is steered through its environment:
//
//   T760_FAULT   a fault, as for inject()
//   T760_LOG     a file that gets a line "PID WHAT DETAIL" for each dispatch, copy, compilation,
//                fault and violation

#include <cstdint>
#include <string>
#include <vector>

namespace t760 {

struct Counters {
    std::uint64_t calls = 0;
    std::uint64_t dispatches = 0;
    std::uint64_t bytes_copied_to_device = 0;  ///< By clEnqueueWriteBuffer and clEnqueueCopyBuffer.
    std::uint64_t compilations = 0;            ///< Kernels that no saved binary held.
    std::uint64_t faults_injected = 0;
    std::uint64_t calls_hanging = 0;  ///< Now.
    std::uint64_t live_objects = 0;   ///< Now: created and not yet released.
};

/// The library's own file.
std::string path();

Counters counters();

/// What the caller did that the board's driver refuses, or gets wrong without a word.
std::vector<std::string> violations();

/// Replaces the fault, which also frees the calls that hang. Words are separated by spaces:
///
///   fail | hang | crash | delay=SECONDS | wrong    what happens; `wrong` spoils results as they
///                                                  are read
///   call=NAME    only at this function, or when the device executes a command: `kernel`, `map`,
///                `unmap` or `copy`. A command that fails says so only on its event.
///   at=N         from the Nth such call on, counting from 1
///   once         and then no more
///   code=N       the error, by default CL_OUT_OF_RESOURCES
///   while=PATH   only while that file exists
///
/// Two more words are not faults: `late_limits` reports too large a group or too much local memory
/// only on the event, and `second_platform` lists a platform without devices first.
void inject(const std::string& fault);

/// Clears the fault, the violations and the counters of past events.
void reset();

}  // namespace t760
