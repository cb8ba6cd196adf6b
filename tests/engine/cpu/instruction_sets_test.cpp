#include <algorithm>

#include "engine/cpu/cpu_engine.h"
#include "support/catch.h"
#include "support/not_run.h"

using namespace spectrad;

TEST_CASE("each instruction set of this build is tested, or is named as left out") {
    const auto available = available_instruction_sets();
    CHECK(std::ranges::count(available, InstructionSet::plain) == 1);
#if defined(__x86_64__)
    const auto built = {InstructionSet::avx2, InstructionSet::avx512};
#else
    const auto built = {InstructionSet::neon};
#endif
    for (const auto set : built)
        if (std::ranges::count(available, set) == 0)
            test::not_run("the " + std::string{name_in(instruction_set_names, set)} +
                          " engine: this processor lacks that instruction set");
}
