#include "engine/opencl/devices.h"

#include <cstdlib>
#include <stdexcept>

namespace spectrad::test {

const opencl::Device& test_device() {
    static const opencl::Device device = [] {
        const char* name = std::getenv("SPECTRAD_TEST_OPENCL");
        const auto library = opencl::load_library(name ? name : "libpocl.so.2");
        for (cl_platform_id platform : opencl::list_platforms(*library))
            if (const auto devices = opencl::list_devices(library, platform); !devices.empty())
                return devices.front();
        throw std::runtime_error{"the library offers no OpenCL device"};
    }();
    return device;
}

opencl::Device as_mali() {
    auto device = test_device();
    device.compute_units = 4;
    device.largest_group = 256;
    device.local_bytes = 32'768;
    device.dedicated_local_memory = false;
    device.unified_memory = true;
    device.path = gpu::Path::mapped;
    return device;
}

opencl::Device as_desktop() {
    auto device = test_device();
    device.largest_group = 1024;
    device.local_bytes = 49'152;
    device.dedicated_local_memory = true;
    device.unified_memory = false;
    device.path = gpu::Path::uploaded;
    return device;
}

}  // namespace spectrad::test
