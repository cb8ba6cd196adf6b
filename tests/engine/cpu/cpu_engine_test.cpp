#include "engine/cpu/cpu_engine.h"

#include "support/catch.h"
#include "support/engine_check.h"

using namespace spectrad;
using namespace spectrad::test;

TEST_CASE("every instruction set matches the oracle on seeded jobs") {
    for (const auto instruction_set : available_instruction_sets()) {
        for (std::uint32_t seed = 0; seed < 40; ++seed) {
            const auto job = seeded_job(16U << (seed % 8), seed);
            CAPTURE(name_in(instruction_set_names, instruction_set), describe(job));
            CHECK(engine_fault(*make_cpu_engine({instruction_set}, job), 45, seed).empty());
        }
    }
}
