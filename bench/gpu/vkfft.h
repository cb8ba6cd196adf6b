#pragma once

// VkFFT is one header of 30,000 lines, so it is compiled once, as C, behind these three calls.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#ifdef __cplusplus
extern "C" {
#endif

struct VkfftPlan;

/// A forward transform in place. Null on failure.
struct VkfftPlan* vkfft_plan(cl_context context, cl_device_id device, cl_mem points, cl_uint size,
                             cl_uint frames);
/// Zero on success.
int vkfft_enqueue(struct VkfftPlan* plan, cl_command_queue queue);
void vkfft_free(struct VkfftPlan* plan);

#ifdef __cplusplus
}
#endif
