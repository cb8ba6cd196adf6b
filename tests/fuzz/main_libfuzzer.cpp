#include <cstdint>
#include <cstdlib>
#include <fstream>

#include "core/errors.h"
#include "target.h"

/// Writes the seeds into the folder that SPECTRAD_FUZZ_CORPUS names, before libFuzzer reads it.
extern "C" int LLVMFuzzerInitialize(int*, char***) {
    const char* folder = std::getenv("SPECTRAD_FUZZ_CORPUS");
    if (!folder) return 0;
    int number = 0;
    for (const auto& seed : spectrad::fuzz::seeds())
        std::ofstream{folder + ("/seed-" + std::to_string(number++)), std::ios::binary} << seed;
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    try {
        spectrad::fuzz::run({reinterpret_cast<const char*>(data), size});
    } catch (const spectrad::InputError&) {
        // A refusal is a right answer.
    }
    return 0;
}
