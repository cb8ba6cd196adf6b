// A qemu plugin that counts a program's instructions, in all its threads, and its loads from the
// memory of Mesa's DRM shim, which is the GPU's. At exit it appends a line to the file out=FILE:
// the process, its instructions, its loads from that memory, and their bytes.

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "../qemu_plugin.h"

int qemu_plugin_version = 1;

enum { guest_munmap = 91, guest_mmap2 = 192, loads_and_stores = 3, page_bits = 12 };

static char out[4096];
static u64 instructions, loads, bytes;
static unsigned char is_gpus[1 << (32 - page_bits)];
static __thread uint32_t being_mapped;

static void mark(uint32_t address, uint32_t length, int as) {
    memset(is_gpus + (address >> page_bits), as, (length + (1U << page_bits) - 1) >> page_bits);
}

static int is_shims(int file) {
    char path[64], target[64] = "";
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    return readlink(path, target, sizeof target - 1) > 0 && strstr(target, "shim mem");
}

static void on_syscall(u64 plugin, unsigned cpu, int64_t number, u64 address, u64 length, u64 a3,
                       u64 a4, u64 file, u64 a6, u64 a7, u64 a8) {
    being_mapped = number == guest_mmap2 && is_shims((int)file) ? length : 0;
    if (number == guest_munmap) mark(address, length, 0);
}

static void on_return(u64 plugin, unsigned cpu, int64_t number, int64_t result) {
    const int failed = (uint32_t)result > (uint32_t)-4096;
    if (being_mapped && !failed) mark(result, being_mapped, 1);
}

static void on_run(unsigned cpu, void* length) {
    __atomic_fetch_add(&instructions, (uintptr_t)length, __ATOMIC_RELAXED);
}

static void on_access(unsigned cpu, uint32_t access, u64 address, void* data) {
    if (!is_gpus[(uint32_t)address >> page_bits] || qemu_plugin_mem_is_store(access)) return;
    __atomic_fetch_add(&loads, 1, __ATOMIC_RELAXED);
    __atomic_fetch_add(&bytes, 1U << qemu_plugin_mem_size_shift(access), __ATOMIC_RELAXED);
}

static void on_translate(u64 plugin, void* block) {
    const size_t length = qemu_plugin_tb_n_insns(block);
    qemu_plugin_register_vcpu_tb_exec_cb(block, on_run, 0, (void*)length);
    for (size_t n = 0; n < length; ++n)
        qemu_plugin_register_vcpu_mem_cb(qemu_plugin_tb_get_insn(block, n), on_access, 0,
                                         loads_and_stores, NULL);
}

static void on_quit(u64 plugin, void* data) {
    FILE* file = fopen(out, "a");
    if (!file) return;
    fprintf(file, "%d %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", getpid(), instructions, loads, bytes);
    fclose(file);
}

int qemu_plugin_install(u64 plugin, void* info, int argc, char** argv) {
    if (argc != 1 || sscanf(argv[0], "out=%4095[^\n]", out) != 1) return 1;
    qemu_plugin_register_vcpu_tb_trans_cb(plugin, on_translate);
    qemu_plugin_register_vcpu_syscall_cb(plugin, on_syscall);
    qemu_plugin_register_vcpu_syscall_ret_cb(plugin, on_return);
    qemu_plugin_register_atexit_cb(plugin, on_quit, NULL);
    return 0;
}
