// SPDX-License-Identifier: GPL-2.0
#include <asm/hwcap.h>
#include <asm/ptrace.h>
#include <asm/unistd.h>
#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "arch/arm/encode.h"
#include "arch/arm/machine.h"
#include "arch/arm/parts.h"
#include "arch/native.h"

/* The undefined instructions that the kernel turns into SIGTRAP. */
#define ARM_BREAKPOINT		0xe7f001f0
#define THUMB_BREAKPOINT	0xde01

/* AT_PLATFORM is "v6l", "v7l" and so on. */
static long architecture_version(void)
{
	const char *platform = (const char *)getauxval(AT_PLATFORM);

	return platform && platform[0] == 'v' ? strtol(platform + 1, NULL, 10) : 0;
}

static const char *arm_problem(void)
{
	if (architecture_version() < 6 || !(getauxval(AT_HWCAP) & HWCAP_TLS))
		return "it needs ARMv6 with a thread ID register (ARM1136 r1 or later)";
	return NULL;
}

static void arm_adapt_runtime(u32 *words, size_t count, unsigned long base __maybe_unused)
{
	if (architecture_version() < 7)
		return;
	for (size_t i = 0; i < count; i++) {
		if (words[i] == ARMV6_BARRIER)
			words[i] = ARM_DMB_ISH;
	}
}

/* The first word leads to the list of places; see "stamp" in trampoline.S. */
static void arm_adapt_to_counter(u32 *words)
{
	u32 *list = words + words[0] / sizeof(u32);

	for (const u32 *offset = list; *offset; offset++)
		list[(s32)*offset / (s32)sizeof(u32)] = ARM_READ_COUNTER;
}

/* Called as ARM code, so that builds for Thumb-1 cores have these instructions too. */
static u64 __attribute__((__target__("arm"))) arm_read_counter(void)
{
	u64 value;

	asm volatile("mrrc p15, 1, %Q0, %R0, c14" : "=r" (value));
	return value;
}

static u64 __attribute__((__target__("arm"))) arm_counter_hz(void)
{
	u32 hz;

	asm volatile("mrc p15, 0, %0, c14, c0, 0" : "=r" (hz));
	return hz;
}

static size_t arm_breakpoint(unsigned long entry, unsigned long *address, u8 *bytes)
{
	u32 instruction = entry & 1 ? THUMB_BREAKPOINT : ARM_BREAKPOINT;

	*address = entry & ~1UL;
	memcpy(bytes, &instruction, sizeof(instruction));
	return entry & 1 ? 2 : 4;
}

static size_t arm_sample_function(u8 *code, struct site *site)
{
	const u32 words[] = { ARM_NOP, arm_bx(REG_LR) };
	const u16 halves[] = { THUMB_NOP, THUMB_NOP, thumb_bx(REG_LR) };

	if (site->thumb)
		memcpy(code, halves, sizeof(halves));
	else
		memcpy(code, words, sizeof(words));
	site->address = (unsigned long)code;
	site->next = site->address + 4;
	site->size = 4;
	site->condition = ARM_ALWAYS;
	return site->thumb ? sizeof(halves) : sizeof(words);
}

/* As GCC has it: the routine takes the function's own return address off the stack. */
static size_t arm_sample_profiled(u8 *code, struct site *site)
{
	u32 start = (unsigned long)code, lr = BIT(REG_LR);
	const u32 words[] = {
		arm_push(BIT(REG_R4) | lr), arm_push(lr), arm_bl(start + 8, start + 16),
		arm_pop(BIT(REG_R4) | BIT(REG_PC)),
		arm_mov(REG_IP, REG_LR), arm_pop(lr), arm_bx(REG_IP),
	};

	memcpy(code, words, sizeof(words));
	*site = (struct site){
		.address = start + 8, .next = start + 12, .callee = start + 16, .size = 4,
		.frame = { .base = REG_SP, .return_slot = 8, .entry_sp = 12 },
		.role = SITE_ENTRY_FRAMED, .resume = RESUME_CALL_PUSHED, .condition = ARM_ALWAYS,
	};
	return sizeof(words);
}

const struct native native = {
	.machine = EM_ARM,
	.stubs = &arm_stub_ops,
	.unwind = &arm_unwind_ops,
	.flush_syscall = FLUSH_SYSCALL,
	.libunwind = LIBUNWIND_NAMES("arm"),
	.sled_flag = "-fpatchable-function-entry=2",
	.problem = arm_problem,
	.adapt_runtime = arm_adapt_runtime,
	.adapt_to_counter = arm_adapt_to_counter,
	.counter_name = "generic timer",
	.counter_clocksource = "arch_sys_counter",
	.read_counter = arm_read_counter,
	.counter_absence = "this processor has none that user space can read; the module may map a timer",
	.counter_hz = arm_counter_hz,
	.breakpoint = arm_breakpoint,
	.sample_function = arm_sample_function,
	.sample_profiled = arm_sample_profiled,
	.regs_pc = offsetof(struct pt_regs, ARM_pc),
	.regs_sp = offsetof(struct pt_regs, ARM_sp),
	.uprobes_warn = true,
	.syscall_arguments = { 0, 1, 2, 3, 4 },
	.regs_size = sizeof(struct pt_regs),
	.wide_regs_size = 34 * sizeof(u64),
};
