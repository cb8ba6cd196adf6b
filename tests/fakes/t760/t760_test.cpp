// The stand-in is only worth having if it really is strict.

#include "fakes/t760/t760.h"

#include <CL/cl.h>
#include <unistd.h>

#include <array>
#include <thread>

#include "support/catch.h"

namespace {

constexpr auto twice =
    "__kernel void k(__global float* x, __local float* unused) { x[get_global_id(0)] *= 2.0f; }";

struct Rig {
    Rig() {
        t760::reset();
        cl_platform_id platform = nullptr;
        clGetPlatformIDs(1, &platform, nullptr);
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, nullptr);
        context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
        queue = clCreateCommandQueue(context, device, 0, nullptr);
        buffer = clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, 512, nullptr, nullptr);
    }
    ~Rig() {
        clReleaseCommandQueue(queue);
        clReleaseMemObject(buffer);
        clReleaseContext(context);
        if (program) clReleaseProgram(program);
    }

    cl_int build(const char* source) {
        program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
        return clBuildProgram(program, 0, nullptr, "", nullptr, nullptr);
    }
    float* map() const {
        return static_cast<float*>(clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, 512,
                                                      0, nullptr, nullptr, nullptr));
    }
    void unmap(float* values) const {
        clEnqueueUnmapMemObject(queue, buffer, values, 0, nullptr, nullptr);
    }
    cl_int run(std::size_t group, std::size_t local_bytes = 4) {
        cl_kernel kernel = clCreateKernel(program, "k", nullptr);
        clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
        clSetKernelArg(kernel, 1, local_bytes, nullptr);
        const auto error =
            clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &group, &group, 0, nullptr, &event);
        clReleaseKernel(kernel);
        return error;
    }
    cl_int status() const {
        cl_int value = 0;
        clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof value, &value, nullptr);
        return value;
    }

    cl_device_id device = nullptr;
    cl_context context;
    cl_command_queue queue;
    cl_mem buffer;
    cl_program program = nullptr;
    cl_event event = nullptr;
};

bool is_readable(const void* address) {
    std::array<int, 2> ends{};
    REQUIRE(::pipe(ends.data()) == 0);
    const bool readable = ::write(ends[1], address, 1) == 1;
    for (const int end : ends) ::close(end);
    return readable;
}

}  // namespace

TEST_CASE_METHOD(Rig, "the query that fails on the board fails") {
    cl_ulong value = 0;
    CHECK(clGetDeviceInfo(device, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, 8, &value, nullptr) == -30);
    CHECK(clGetDeviceInfo(device, CL_DEVICE_LOCAL_MEM_SIZE, 8, &value, nullptr) == CL_SUCCESS);
    CHECK(value == 32768);
}

TEST_CASE_METHOD(Rig, "work waits for a flush, and a mapping dies at its unmap") {
    REQUIRE(build(twice) == CL_SUCCESS);
    float* before = map();
    before[3] = 21;
    CHECK(is_readable(before));
    unmap(before);
    CHECK_FALSE(is_readable(before));
    REQUIRE(run(64) == CL_SUCCESS);
    std::this_thread::sleep_for(std::chrono::milliseconds{50});
    CHECK(status() == CL_QUEUED);
    const float* after = map();
    CHECK(status() == CL_COMPLETE);
    CHECK(after != before);
    CHECK(after[3] == 42);
    CHECK(t760::counters().dispatches == 1);
    CHECK(t760::violations().empty());

    CHECK(run(64) != CL_SUCCESS);
    CHECK(t760::violations() == std::vector<std::string>{"a kernel on a buffer that is mapped"});
}

TEST_CASE_METHOD(Rig, "a kernel's limits are reported at enqueue, or only on the event") {
    REQUIRE(build(twice) == CL_SUCCESS);
    CHECK(run(128) == CL_OUT_OF_RESOURCES);
    CHECK(run(64, 32769) == CL_OUT_OF_RESOURCES);
    t760::inject("late_limits");
    CHECK(run(128) == CL_SUCCESS);
    CHECK(clFinish(queue) == CL_SUCCESS);
    CHECK(status() == CL_OUT_OF_RESOURCES);
}

TEST_CASE_METHOD(Rig, "local memory that a kernel declares counts too") {
    REQUIRE(build("__kernel void k(__global float* x, __local float* unused) {"
                  "  __local float big[8193]; big[get_local_id(0)] = x[0];"
                  "  barrier(CLK_LOCAL_MEM_FENCE); x[1] = big[(int)x[2]]; }") == CL_SUCCESS);
    CHECK(run(64) == CL_OUT_OF_RESOURCES);
}

TEST_CASE_METHOD(Rig, "the compiler refuses what Midgard's refuse or get wrong") {
    const auto [source, complaint] = GENERATE(table<const char*, const char*>({
        {"__kernel void k(int n) { (void)n; }", "cast to void"},
        {"__constant float table[2] = {1.0f, 2.0f}; __kernel void k() {}", "program scope"},
        {"__kernel void k(__global float* x) { __global float4* y = x; }", "incompatible pointer"},
        {"__kernel void k(__global float* x) { *x = fma(*x, *x, *x); }", "cannot_use_fma"},
        {"__kernel void k(__global float* x) { *x = sin(cos(log10(*x))); }", "cannot_use_log10"},
        {"__kernel void k(__global double* x) {}", "cannot_use_double"},
    }));
    CHECK(build(source) == CL_BUILD_PROGRAM_FAILURE);
    CHECK_THAT(t760::violations().at(0), contains_text(complaint));
}

TEST_CASE_METHOD(Rig, "copies are counted") {
    const float value = 1;
    clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, nullptr, nullptr);
    CHECK(t760::counters().bytes_copied_to_device == sizeof value);
}
