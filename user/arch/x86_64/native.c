// SPDX-License-Identifier: GPL-2.0
#include <asm/hwcap2.h>
#include <cpuid.h>
#include <elf.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ptrace.h>
#include <sys/user.h>

#include "arch/native.h"
#include "arch/x86_64/encode.h"
#include "arch/x86_64/parts.h"

#define CPUID_FEATURES		0x80000001
#define CPUID_POWER		0x80000007
#define INVARIANT_TSC		(1 << 8)
#define FEATURES_KEY		"x86_Thread_features:"
#define CLOCK_SOURCES		"/sys/devices/system/clocksource/clocksource0/available_clocksource"

static const char *x86_64_problem(void)
{
	unsigned int eax, ebx, ecx, edx;

	if (!__get_cpuid(CPUID_FEATURES, &eax, &ebx, &ecx, &edx) || !(ecx & bit_LAHF_LM))
		return "it lacks lahf and sahf, as only those from before 2006 do";
	return NULL;
}

/* The first word is has_rdfsbase. Linux has allowed that instruction since 5.9. */
static void x86_64_adapt_runtime(u32 *words, size_t count __maybe_unused,
				 unsigned long base __maybe_unused)
{
	words[0] = !!(getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE);
}

/* A thread may also turn one on later, so the trampolines check for themselves as well. */
static bool x86_64_has_shadow_stack(pid_t tid)
{
	bool found = false;
	char line[256];
	FILE *file;

	snprintf(line, sizeof(line), "/proc/%d/status", tid);
	file = fopen(line, "re");
	if (!file)
		return false;
	while (!found && fgets(line, sizeof(line), file))
		found = !strncmp(line, FEATURES_KEY, strlen(FEATURES_KEY)) && strstr(line, "shstk");
	fclose(file);
	return found;
}

/* The kernel watches the TSC for as long as it runs, and stops offering one that has strayed. */
static bool kernel_rejects_tsc(void)
{
	FILE *file = fopen(CLOCK_SOURCES, "re");
	bool offered = false;
	char name[32];

	if (!file)
		return false;
	while (!offered && fscanf(file, "%31s", name) == 1)
		offered = !strcmp(name, "tsc");
	fclose(file);
	return !offered;
}

static const char *x86_64_counter_problem(void)
{
	unsigned int eax, ebx, ecx, edx;

	if (!__get_cpuid(CPUID_POWER, &eax, &ebx, &ecx, &edx) || !(edx & INVARIANT_TSC))
		return "this processor does not promise that its TSC keeps one rate";
	return kernel_rejects_tsc() ? "the kernel has found the TSC unstable" : NULL;
}

static u64 x86_64_read_counter(void)
{
	return __builtin_ia32_rdtsc();
}

static size_t x86_64_breakpoint(unsigned long entry, unsigned long *address, u8 *bytes)
{
	*address = entry;
	bytes[0] = X86_INT3;
	return 1;
}

static int x86_64_after_breakpoint(pid_t pid, unsigned long entry)
{
	return ptrace(PTRACE_POKEUSER, pid, offsetof(struct user, regs.rip), entry) ? -errno : 0;
}

/* A long nop, so that the stub can be anywhere. */
static size_t x86_64_sample_function(u8 *code, struct site *site)
{
	static const u8 bytes[] = { 0x0f, 0x1f, 0x44, 0x00, 0x00, X86_RET };

	memcpy(code, bytes, sizeof(bytes));
	site->address = (unsigned long)code;
	site->size = 5;
	site->next = site->address + site->size;
	return sizeof(bytes);
}

/* The return serves the profiling routine too. */
static size_t x86_64_sample_profiled(u8 *code, struct site *site)
{
	size_t size = x86_64_sample_function(code, site);
	struct emitter out = { code, site->address };

	x86_call(&out, site->next);
	site->callee = site->next;
	site->frame.base = native.unwind->sp;
	site->resume = RESUME_CALL;
	return size;
}

#define WORD_OF(name) (offsetof(struct user_regs_struct, name) / sizeof(u64))

const struct native native = {
	.machine = EM_X86_64,
	.stubs = &x86_64_stub_ops,
	.unwind = &x86_64_unwind_ops,
	.libunwind = LIBUNWIND_NAMES("x86_64"),
	.sled_flag = "-fpatchable-function-entry=5",
	.problem = x86_64_problem,
	.adapt_runtime = x86_64_adapt_runtime,
	.has_shadow_stack = x86_64_has_shadow_stack,
	.counter_name = "TSC",
	.counter_problem = x86_64_counter_problem,
	.read_counter = x86_64_read_counter,
	.breakpoint = x86_64_breakpoint,
	.after_breakpoint = x86_64_after_breakpoint,
	.sample_function = x86_64_sample_function,
	.sample_profiled = x86_64_sample_profiled,
	.regs_pc = offsetof(struct user_regs_struct, rip),
	.regs_sp = offsetof(struct user_regs_struct, rsp),
	.return_pops = 8,
	.syscall_arguments = { WORD_OF(rdi), WORD_OF(rsi), WORD_OF(rdx), WORD_OF(r10), WORD_OF(r8) },
	/* uretprobe and uprobe, which headers before Linux 6.11 and 6.18 lack. */
	.uprobe_syscalls = { 335, 336 },
	.regs_size = offsetof(struct user_regs_struct, fs_base),
	.interrupt_vectors = (const char *const[]){
		"local_timer", "call_function", "call_function_single", "irq_work", NULL
	},
};
