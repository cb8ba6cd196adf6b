// Writes the programs that a Mali-T760 gets for one job, for tools that look at kernels.

#include <fstream>
#include <iostream>

#include "engine/opencl/kernel_source.h"

int main(int argc, char** argv) {
    using namespace spectrad;
    const auto format =
        std::find_if(sample_format_names.begin(), sample_format_names.end(),
                     [&](const auto& row) { return argc == 6 && row.name == argv[2]; });
    if (format == sample_format_names.end()) {
        std::cerr << "Usage: print_kernels SIZE FORMAT HOP mean[,max][,min] FOLDER\n";
        return 2;
    }
    Job job;
    job.size = std::stoul(argv[1]);
    job.format = format->value;
    job.hop = std::stoul(argv[3]);
    job.with_max = std::string_view{argv[4]}.find("max") != std::string_view::npos;
    job.with_min = std::string_view{argv[4]}.find("min") != std::string_view::npos;
    const auto plan = opencl::make_plan(job.size, opencl::Variant{});
    for (std::size_t index = 0; index < plan.stages.size(); ++index) {
        std::ofstream file{std::string{argv[5]} + "/stage" + std::to_string(index) + ".cl"};
        if (!(file << opencl::stage_source(job, plan, plan.stages[index]) << std::flush)) {
            std::cerr << "Cannot write to " << argv[5] << '\n';
            return 1;
        }
    }
}
