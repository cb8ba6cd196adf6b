// Debian 13's armhf libraries call glibc's entry points for 64-bit time, which Mesa's shim does
// not hook. These pass the calls to the older ones, which it does.

#include <fcntl.h>
#include <stdarg.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

struct Time64 {
    int64_t seconds, nanoseconds;
};

/// `struct stat` as a program with _TIME_BITS=64 sees it.
struct Stat64 {
    uint64_t device, inode;
    uint32_t mode, links, user, group;
    uint64_t special_device;
    int64_t size;
    int32_t block_size;
    int64_t blocks;
    struct Time64 accessed, modified, changed;
};

static struct Stat64 widened(const struct stat64* old) {
    return (struct Stat64){.device = old->st_dev,
                           .inode = old->st_ino,
                           .mode = old->st_mode,
                           .links = old->st_nlink,
                           .user = old->st_uid,
                           .group = old->st_gid,
                           .special_device = old->st_rdev,
                           .size = old->st_size,
                           .block_size = old->st_blksize,
                           .blocks = old->st_blocks,
                           .accessed = {old->st_atim.tv_sec, old->st_atim.tv_nsec},
                           .modified = {old->st_mtim.tv_sec, old->st_mtim.tv_nsec},
                           .changed = {old->st_ctim.tv_sec, old->st_ctim.tv_nsec}};
}

int __fstat64_time64(int descriptor, struct Stat64* status) {
    struct stat64 old = {0};
    const int result = fstat64(descriptor, &old);
    if (result == 0) *status = widened(&old);
    return result;
}

int __stat64_time64(const char* path, struct Stat64* status) {
    struct stat64 old = {0};
    const int result = stat64(path, &old);
    if (result == 0) *status = widened(&old);
    return result;
}

int __ioctl_time64(int descriptor, unsigned long request, ...) {
    va_list arguments;
    va_start(arguments, request);
    void* argument = va_arg(arguments, void*);
    va_end(arguments);
    return ioctl(descriptor, request, argument);
}

int __fcntl_time64(int descriptor, int command, ...) {
    va_list arguments;
    va_start(arguments, command);
    void* argument = va_arg(arguments, void*);
    va_end(arguments);
    return fcntl64(descriptor, command, argument);
}
