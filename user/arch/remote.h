/* SPDX-License-Identifier: GPL-2.0 */
/* The registers of a thread that ptrace has stopped, and the routine that makes calls in it. */
#ifndef ARCH_REMOTE_H
#define ARCH_REMOTE_H

#include <sys/types.h>

#include "util/base.h"

/* What an interrupted call returns inside the kernel. A tracer sees these, a program never. */
#define ERESTARTSYS		512
#define ERESTARTNOINTR		513
#define ERESTARTNOHAND		514
#define ERESTART_RESTARTBLOCK	516

/* For a seccomp filter: an argument that may have any value. */
#define ANY_ARG			0xa5a5a5a5UL

#define NR_CALL_ARGS		6
#define REMOTE_FRAME_BYTES	5120
#define RECALL_WORDS		64

/* The register set NT_PRSTATUS. */
struct regs {
	unsigned long words[64];
};

/*
 * The routine finds a list of these at its stack pointer, makes each call, and
 * stores the result or negative errno at @result_at. An entry with no @result_at
 * is an exit, and its @args are these. If its @number is not 0, the last result
 * becomes the program's. The routine then restores the rest from the frame.
 */
struct remote_call {
	unsigned long args[NR_CALL_ARGS];
	long number;
	unsigned long result_at;
};

enum {
	EXIT_UNLESS,	/* if the last result is this, and not 0, the list goes on */
	EXIT_ERROR,	/* unless 0, replaces a negative result */
	EXIT_CLEAR,	/* bits to clear in any other result */
	EXIT_ADD,	/* and what to add to it then */
	EXIT_GAP,	/* bytes between this entry and the frame */
	EXIT_OWNER,	/* not for the routine */
};

struct remote_frame {
	unsigned long address;
	size_t size;
	u8 bytes[REMOTE_FRAME_BYTES] __aligned(16);
};

/**
 * struct remote - one architecture's part in the ptrace back end
 * @routine: its code, which runs at any address
 * @routine_end: the end of that
 * @detour: code that calls brk(0), and jumps to the address in its last word. It also
 *	stores that where the word before points, unless that is 0. It may stand in for a
 *	program's entry point, or for a function of up to three arguments.
 * @detour_end: the end of that
 * @audit_arch: as seccomp filters see it
 * @pc: the index of the program counter in &struct regs
 * @sp: of the stack pointer
 * @link: of the link register; 0 if a call pushes the return address
 * @number: of a call's number, when it is entered
 * @args: of its arguments
 * @hidden: of a register that the kernel hides in system call stops, or 0
 * @fragile_regset: a register set that any system call may discard, or 0
 * @forgets_call: /proc/PID/syscall is of no use once the thread has stopped
 * @restart_is_broken: the kernel resumes every interrupted call by restart_syscall()
 * @restarts_last_call: the kernel repeats the call that was entered last, whatever
 *	the registers say
 * @uses_sigreturn: the routine ends with rt_sigreturn()
 * @runtime_call: describes and names a call that the runtime makes only on this
 *	architecture, or returns NULL; optional
 * @result: of the call that has just returned, or its negative errno
 * @before_call: whether a thread that was stopped as if for a signal will make a
 *	system call as soon as it goes on; @code is what its program counter is at
 * @rewind: makes such a thread repeat @call, which has just returned
 * @restart: has the kernel treat @call, which is at its exit stop, as interrupted
 *	with the ERESTART* @code
 * @name_call: at an entry stop, changes the call's number where @number does not; optional
 * @find_call: where the kernel keeps no note of a call that has returned, tells it from the code
 *	around: RECALL_WORDS on either side of @next, to which it has returned. False unless
 *	that gives its number, and all of its arguments that the return has overwritten. Optional.
 * @set_result: of the call that has just returned
 * @enter: changes @regs, except for @pc and @sp, so that they can run the routine
 * @frame: builds the frame that leads back to @regs with the signal @mask; false
 *	if the routine could not go back to this very instruction
 * @finish_detour: does to @regs what the detour has left to do once its call has returned
 */
struct remote {
	const u8 *routine;
	const u8 *routine_end;
	const u8 *detour;
	const u8 *detour_end;
	u32 audit_arch;

	u8 pc;
	u8 sp;
	u8 link;
	u8 number;
	u8 args[NR_CALL_ARGS];
	u8 hidden;
	u32 fragile_regset;
	bool forgets_call;
	bool restart_is_broken;
	bool restarts_last_call;
	bool uses_sigreturn;

	const char *(*runtime_call)(struct remote_call *call);
	long (*result)(const struct regs *regs);
	bool (*before_call)(const struct regs *regs, u32 code);
	void (*rewind)(struct regs *regs, const struct remote_call *call);
	void (*restart)(struct regs *regs, const struct remote_call *call, long code);
	void (*name_call)(pid_t tid, int number);
	bool (*find_call)(const u32 *next, struct remote_call *call);
	void (*set_result)(struct regs *regs, long result);
	void (*enter)(struct regs *regs);
	bool (*frame)(pid_t tid, const struct regs *regs, u64 mask, struct remote_frame *frame);
	void (*finish_detour)(struct regs *regs, unsigned long destination);
};

extern const struct remote remote;

/* Each architecture defines its routine with this, as data of the tool. */
#define REMOTE_ROUTINE(text)							\
	asm(".pushsection .rodata\n.balign 4\nremote_routine:\n" text		\
	    "remote_routine_end:\n.popsection\n")

#define REMOTE_DETOUR(text)							\
	asm(".pushsection .rodata\n.balign 8\nremote_detour:\n" text		\
	    "remote_detour_end:\n.popsection\n")

extern const u8 remote_detour[] __attribute__((__visibility__("hidden")));
extern const u8 remote_detour_end[] __attribute__((__visibility__("hidden")));
extern const u8 remote_routine[] __attribute__((__visibility__("hidden")));
extern const u8 remote_routine_end[] __attribute__((__visibility__("hidden")));

static inline bool is_restart_code(long result)
{
	return result <= -ERESTARTSYS && result >= -ERESTART_RESTARTBLOCK;
}

#endif
