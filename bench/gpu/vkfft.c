#include "vkfft.h"

#define VKFFT_BACKEND 3
#include <vkFFT.h>

// VkFFT keeps pointers to its settings.
struct VkfftPlan {
    VkFFTApplication application;
    cl_context context;
    cl_device_id device;
    cl_mem points;
    uint64_t bytes;
};

struct VkfftPlan* vkfft_plan(cl_context context, cl_device_id device, cl_mem points, cl_uint size,
                             cl_uint frames) {
    struct VkfftPlan* plan = calloc(1, sizeof *plan);
    if (!plan) return NULL;
    plan->context = context;
    plan->device = device;
    plan->points = points;
    plan->bytes = sizeof(cl_float2) * (uint64_t)size * frames;
    const VkFFTConfiguration settings = {
        .FFTdim = 1,
        .size = {size},
        .numberBatches = frames,
        .makeForwardPlanOnly = 1,
        .context = &plan->context,
        .device = &plan->device,
        .buffer = &plan->points,
        .bufferSize = &plan->bytes,
    };
    if (initializeVkFFT(&plan->application, settings) == VKFFT_SUCCESS) return plan;
    free(plan);
    return NULL;
}

int vkfft_enqueue(struct VkfftPlan* plan, cl_command_queue queue) {
    VkFFTLaunchParams launch = {.commandQueue = &queue};
    return VkFFTAppend(&plan->application, -1, &launch);
}

void vkfft_free(struct VkfftPlan* plan) {
    deleteVkFFT(&plan->application);
    free(plan);
}
