// The parts of the kernel's Panfrost driver that Mesa's shim leaves out.

#include <dlfcn.h>
#include <drm/panfrost_drm.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "bridge.h"

enum { most_descriptors = 1024, most_handles = 4096, page_size = 4096 };

/// By descriptor, then by handle. Mesa uses one descriptor for all the buffers of a device.
static struct RequestBuffer* buffers[most_descriptors];
static pthread_mutex_t buffers_mutex = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int memory_descriptor = -1;

// A program that starts itself again does so through qemu's command line, which names the preloads
// for the guest. Left in the environment, they would go to the host's loader too.
__attribute__((constructor)) static void hide_preloads(void) { unsetenv("LD_PRELOAD"); }

static bool is_shim_memory(int descriptor) {
    if (memory_descriptor >= 0) return descriptor == memory_descriptor;
    char path[32], target[64] = "";
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    syscall(SYS_readlinkat, 0, path, target, sizeof target - 1);  // The shim hooks readlink().
    if (!strstr(target, "memfd:shim mem")) return false;
    memory_descriptor = descriptor;
    return true;
}

static int find_shim_memory(void) {
    for (int descriptor = 0; memory_descriptor < 0; ++descriptor) {
        if (descriptor == most_descriptors) fail_job("the shim's memory is not open");
        is_shim_memory(descriptor);
    }
    return memory_descriptor;
}

/// Call it with the mutex held.
static struct RequestBuffer* buffer_of(int device, uint32_t handle) {
    if (device >= most_descriptors || handle >= most_handles) fail_job("too many buffers");
    if (!buffers[device]) buffers[device] = calloc(most_handles, sizeof(struct RequestBuffer));
    if (!buffers[device]) fail_job("out of memory");
    return &buffers[device][handle];
}

static void remember(int device, const struct drm_panfrost_create_bo* created) {
    const uint64_t pages = ((uint64_t)created->size + page_size - 1) / page_size;
    pthread_mutex_lock(&buffers_mutex);
    *buffer_of(device, created->handle) =
        (struct RequestBuffer){.address = created->offset, .size = pages * page_size};
    pthread_mutex_unlock(&buffers_mutex);
}

static void execute(int device, const struct drm_panfrost_submit* submit) {
    if (submit->bo_handle_count > most_handles) fail_job("too many buffers");
    const uint32_t* handles = (const uint32_t*)(uintptr_t)submit->bo_handles;
    struct RequestBuffer listed[submit->bo_handle_count + 1];
    pthread_mutex_lock(&buffers_mutex);
    for (uint32_t k = 0; k < submit->bo_handle_count; ++k)
        listed[k] = *buffer_of(device, handles[k]);
    pthread_mutex_unlock(&buffers_mutex);

    const char* switch_file = getenv("T760_CUT_JOBS");
    run_interpreter((struct Request){.first_job = submit->jc,
                                     .guest_pid = getpid(),
                                     .memory_descriptor = find_shim_memory(),
                                     .cut_short = switch_file && access(switch_file, F_OK) == 0,
                                     .buffer_count = submit->bo_handle_count},
                    listed);
}

int ioctl(int descriptor, unsigned long request, ...) {
    static int (*_Atomic next)(int, unsigned long, ...);
    if (!next) next = dlsym(RTLD_NEXT, "ioctl");
    va_list arguments;
    va_start(arguments, request);
    void* argument = va_arg(arguments, void*);
    va_end(arguments);

    const int result = next(descriptor, request, argument);
    if (result != 0 || _IOC_TYPE(request) != DRM_IOCTL_BASE) return result;
    // By number alone: the rest of a request holds its struct's size, which grows between releases.
    switch (_IOC_NR(request)) {
        case _IOC_NR(DRM_IOCTL_PANFROST_CREATE_BO): remember(descriptor, argument); break;
        case _IOC_NR(DRM_IOCTL_PANFROST_SUBMIT): execute(descriptor, argument); break;
        case _IOC_NR(DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD):
            // Jobs are over when their submit returns, so every fence is signalled already.
            ((struct drm_syncobj_handle*)argument)->fd = eventfd(1, EFD_CLOEXEC);
            break;
        default: break;
    }
    return 0;
}

// spectrad's probe closes all that it thinks it inherited, and the shim's memory is among that.
int close(int descriptor) {
    static int (*_Atomic next)(int);
    if (!next) next = dlsym(RTLD_NEXT, "close");
    return is_shim_memory(descriptor) ? 0 : next(descriptor);
}
