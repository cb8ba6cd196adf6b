#include "engine/select_engine.h"

#include <stdexcept>

#include "engine/cpu/cpu_engine.h"

namespace spectrad {

std::unique_ptr<Engine> select_engine(const ComputeSettings& settings, const Job& job,
                                      const std::stop_token&) {
    if (settings.backend == Backend::opencl) throw std::runtime_error{"no OpenCL engine is built"};
    return make_cpu_engine(settings.cpu, job);
}

}  // namespace spectrad
