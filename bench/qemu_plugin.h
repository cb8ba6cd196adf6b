#pragma once

// Debian ships no qemu-plugin.h, so the entry points that our plugins use are declared here.

#include <stddef.h>
#include <stdint.h>

typedef uint64_t u64;

void qemu_plugin_register_vcpu_tb_trans_cb(u64, void (*)(u64, void*));
void qemu_plugin_register_vcpu_tb_exec_cb(void*, void (*)(unsigned, void*), int, void*);
void qemu_plugin_register_vcpu_mem_cb(void*, void (*)(unsigned, uint32_t, u64, void*), int, int,
                                      void*);
void qemu_plugin_register_vcpu_syscall_cb(u64, void (*)(u64, unsigned, int64_t, u64, u64, u64, u64,
                                                        u64, u64, u64, u64));
void qemu_plugin_register_vcpu_syscall_ret_cb(u64, void (*)(u64, unsigned, int64_t, int64_t));
void qemu_plugin_register_atexit_cb(u64, void (*)(u64, void*), void*);

size_t qemu_plugin_tb_n_insns(void*);
void* qemu_plugin_tb_get_insn(void*, size_t);
char* qemu_plugin_insn_disas(void*);
char* qemu_plugin_insn_haddr(void*);
const char* qemu_plugin_insn_symbol(void*);
u64 qemu_plugin_insn_vaddr(void*);
unsigned qemu_plugin_mem_size_shift(uint32_t);
_Bool qemu_plugin_mem_is_store(uint32_t);
