// A qemu plugin that writes out each translated block, and how often it ran in any thread.
//
// Arguments: out=FILE,trace_from=N,trace_length=N. It also lists the blocks in the order that they
// run, for that stretch of the instructions of the first thread to get so far.
// A failing write(-1003, &count, 0) gives the program its thread's count so far, as a clock.

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../qemu_plugin.h"

int qemu_plugin_version = 1;

enum { guest_write = 4, clock_request = -1003 };

struct Block {
    struct Block* next;
    unsigned id, size;
    u64 runs;
};

static struct Block* blocks;
static FILE* out;
static char* guest_base;
static u64 trace_from, trace_length;
static int traced_cpu = -1;
static __thread u64 executed;

static void on_run(unsigned cpu, void* data) {
    struct Block* block = data;
    __atomic_fetch_add(&block->runs, 1, __ATOMIC_RELAXED);
    executed += block->size;
    if (executed - trace_from >= trace_length) return;
    __sync_val_compare_and_swap(&traced_cpu, -1, (int)cpu);
    if (traced_cpu == (int)cpu) fprintf(out, "trace %u -\n", block->id);
}

// User-mode qemu translates under a lock.
static void on_translate(u64 plugin, void* translated) {
    struct Block* block = malloc(sizeof *block);
    *block =
        (struct Block){blocks, blocks ? blocks->id + 1 : 0, qemu_plugin_tb_n_insns(translated)};
    blocks = block;
    void* first = qemu_plugin_tb_get_insn(translated, 0);
    const char* symbol = qemu_plugin_insn_symbol(first);
    if (!guest_base) guest_base = qemu_plugin_insn_haddr(first) - qemu_plugin_insn_vaddr(first);
    fprintf(out, "symbol %u %s\n", block->id, symbol ? symbol : "-");
    for (size_t n = 0; n < block->size; ++n) {
        char* text = qemu_plugin_insn_disas(qemu_plugin_tb_get_insn(translated, n));
        fprintf(out, "code %u %s\n", block->id, text);
        free(text);
    }
    qemu_plugin_register_vcpu_tb_exec_cb(translated, on_run, 0, block);
}

static void on_syscall(u64 plugin, unsigned cpu, int64_t number, u64 fd, u64 address, u64 a3,
                       u64 a4, u64 a5, u64 a6, u64 a7, u64 a8) {
    if (number == guest_write && (int32_t)fd == clock_request)
        memcpy(guest_base + (uint32_t)address, &executed, sizeof executed);
}

static void on_quit(u64 plugin, void* data) {
    for (struct Block* block = blocks; block; block = block->next)
        fprintf(out, "runs %u %" PRIu64 "\n", block->id, block->runs);
    fflush(out);
}

int qemu_plugin_install(u64 plugin, void* info, int argc, char** argv) {
    if (argc != 3) return 1;
    out = fopen(strchr(argv[0], '=') + 1, "w");
    trace_from = strtoull(strchr(argv[1], '=') + 1, NULL, 10);
    trace_length = strtoull(strchr(argv[2], '=') + 1, NULL, 10);
    qemu_plugin_register_vcpu_tb_trans_cb(plugin, on_translate);
    qemu_plugin_register_vcpu_syscall_cb(plugin, on_syscall);
    qemu_plugin_register_atexit_cb(plugin, on_quit, NULL);
    return !out;
}
