/* SPDX-License-Identifier: GPL-2.0 */
/* The one architecture whose processes this build can hook: its own. */
#ifndef ARCH_NATIVE_H
#define ARCH_NATIVE_H

#include <sys/types.h>

#include "arch/stubs.h"
#include "arch/unwind.h"

/* libunwind8 has the processor's name in those of its functions. */
struct libunwind_names {
	char prefix[16];
	char step[24];
	char set_reg[24];
	char find_debug_frame[40];
};

/* It has each of them twice: for its own process alone, and for any. */
enum { LIBUNWIND_LOCAL, LIBUNWIND_ANY, NR_LIBUNWINDS };

#define LIBUNWIND_WITH(prefix) \
	{ prefix, prefix "step", prefix "set_reg", prefix "dwarf_find_debug_frame" }
#define LIBUNWIND_NAMES(cpu) { LIBUNWIND_WITH("_UL" cpu "_"), LIBUNWIND_WITH("_U" cpu "_") }

/**
 * struct native - what recording needs of the processor that it runs on
 * @machine: the ELF EM_* number; EM_NONE if this build cannot record
 * @compat_machine: that of the 32-bit programs that this kernel may also run
 * @compat_arch: the ARCH of the build that hooks those, or NULL
 * @stubs: its code generator
 * @unwind: what unwinders need to pass its stubs and pads
 * @libunwind: LIBUNWIND_NAMES() of that library's name for this processor
 * @sled_flag: the compiler option to recommend
 * @problem: why this very processor cannot run the runtime, or NULL; optional
 * @stop_problem: why this kernel cannot stop a thread without harm, or NULL; optional
 * @adapt_runtime: fits the runtime's instructions to this processor and to the
 *	address that the runtime starts at; optional
 * @adapt_to_counter: the same, on a machine whose counter can be read; optional
 * @has_shadow_stack: whether the processor checks the return addresses of thread
 *	@tid against copies of its own; optional
 * @can_sign: whether this very processor signs return addresses; optional
 * @signing_keys: PAD_KEY() of each that @code signs a return address with, on this very
 *	processor; optional
 * @flush_syscall: the one that new code needs before it can run, or 0 if user space does without
 * @counter_name: of a clock that one instruction reads, or NULL if there is none
 * @counter_problem: why this machine's cannot be trusted, or NULL; optional
 * @counter_clocksource: the kernel's name for it, unless the kernel compares the CPUs' itself
 * @read_counter: reads it; may raise SIGILL
 * @counter_absence: what that signal means, and the way out; optional
 * @counter_hz: the rate that the hardware claims, which may be wrong; optional
 * @breakpoint: writes an instruction that raises SIGTRAP at @entry, which is a
 *	function pointer, and returns its size and address
 * @after_breakpoint: makes the stopped @pid run @entry again; optional
 * @sample_function: writes a function that has a sled and only returns, completes @site for
 *	it, and returns its size. It is in Thumb code if &site.thumb is set.
 * @sample_profiled: the same, with the call that -pg adds in place of the sled; optional
 * @regs_pc: where struct pt_regs has the program counter, for uprobes
 * @regs_sp: and the stack pointer
 * @return_pops: how far a return moves the stack pointer
 * @syscall_arguments: the words of struct pt_regs that have a system call's first five, for --why
 * @uprobe_syscalls: those that the kernel's own code for a uprobe makes in the thread, or 0
 * @uprobes_warn: whether the kernel logs a warning if a signal comes as a thread leaves a uprobe
 * @regs_size: of the registers in a struct bpf_perf_event_data
 * @wide_regs_size: the same, where a 64-bit kernel runs this 32-bit code
 * @interrupt_vectors: tracepoints NAME_entry and NAME_exit of the interrupts that have no IRQ
 *	number, the timer's first, up to a NULL; optional
 */
struct native {
	u16 machine;
	u16 compat_machine;
	const char *compat_arch;
	const struct stub_ops *stubs;
	const struct unwind_ops *unwind;
	struct libunwind_names libunwind[NR_LIBUNWINDS];
	const char *sled_flag;
	const char *(*problem)(void);
	const char *(*stop_problem)(void);
	void (*adapt_runtime)(u32 *words, size_t count, unsigned long base);
	void (*adapt_to_counter)(u32 *words);
	bool (*has_shadow_stack)(pid_t tid);
	bool (*can_sign)(void);
	u8 (*signing_keys)(struct code code);
	u32 flush_syscall;

	const char *counter_name;
	const char *(*counter_problem)(void);
	const char *counter_clocksource;
	u64 (*read_counter)(void);
	const char *counter_absence;
	u64 (*counter_hz)(void);

	size_t (*breakpoint)(unsigned long entry, unsigned long *address, u8 *bytes);
	int (*after_breakpoint)(pid_t pid, unsigned long entry);
	size_t (*sample_function)(u8 *code, struct site *site);
	size_t (*sample_profiled)(u8 *code, struct site *site);

	u32 regs_pc;
	u32 regs_sp;
	u32 return_pops;

	u8 syscall_arguments[5];
	u16 uprobe_syscalls[2];
	bool uprobes_warn;
	u16 regs_size;
	u16 wide_regs_size;
	const char *const *interrupt_vectors;
};

extern const struct native native;

#endif
