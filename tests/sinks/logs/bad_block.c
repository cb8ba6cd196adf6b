// Preloaded, it fails each write to the file that $BAD_BLOCK_IN names, under any of its names.
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/uio.h>

ssize_t write(int file, const void* bytes, size_t count) {
    const char* const name = getenv("BAD_BLOCK_IN");
    struct stat bad, own;
    if (name && stat(name, &bad) == 0 && fstat(file, &own) == 0 && own.st_dev == bad.st_dev &&
        own.st_ino == bad.st_ino) {
        errno = EIO;
        return -1;
    }
    const struct iovec all = {(void*)bytes, count};
    return writev(file, &all, 1);
}
