/* SPDX-License-Identifier: GPL-2.0 */
/* Processes to trace, and ways to trace them. */
#ifndef SELFTESTS_PTRACE_TARGET_H
#define SELFTESTS_PTRACE_TARGET_H

#include <sys/types.h>

#include "util/base.h"

/* What a target and its test both see. */
struct shared {
	u32 ready;
	u32 rounds;
	u32 wrong;
	u32 go;
	u32 quit;
	u32 signals;
	u32 returned;
	u32 child;
	long result;
};

extern struct shared *shared;

/* ticks.c */
u32 tick_inner(u32 value);
u32 tick_outer(u32 value);
u32 tick_in_child(u32 value);
pid_t tick_fork(void);

/* target.c. A target runs @body, and dies with the test. */
pid_t start_target(void (*body)(void));
void end_target(pid_t pid);
void set_ready(void);

/* Checks its own arithmetic until told to quit; the second one also calls tick_outer(). */
void compute(void);
void compute_and_tick(void);
void tick_gently(void);

bool wait_until(const u32 *word, u32 least);
bool wait_for_state(pid_t pid, char state);
bool is_running_well(void);
size_t count_descriptors(pid_t pid);
bool has_original_code(pid_t pid);

/* Makes system call @number end in seccomp's @action, if its third argument is @arg or that is -1. */
void forbid_call(long number, long arg, u32 action);

/* tracer.c. The tool's output is then in @messages, and a recording in trace_path(). */
extern char messages[];
#define EXPECT_MESSAGE(text) ({							\
	EXPECT_NE(NULL, strstr(messages, text))					\
		TH_LOG("%s", messages);						\
})
extern void (*before_tool)(void);
const char *trace_path(void);
int run_tool(const char *format, ...) __printf(1, 2);
pid_t start_recording(pid_t target, const char *options);
int end_recording(pid_t recorder, int signal);
int record_briefly(pid_t target, const char *options);
long recorded_calls(const char *function);

/* Borrows a thread of @target over and over, in a new process. */
pid_t start_borrower(pid_t target);
bool borrow_once(pid_t target, int signal_meanwhile);
bool kill_borrowers(pid_t target, unsigned int count);

/* Kills a recording at its @nth request to ptrace or write to the target. False if it made fewer. */
bool kill_recording_at(pid_t target, unsigned int nth);

/* @native, or fewer where an emulator is slow. */
unsigned int scaled(unsigned int native, unsigned int emulated);

#endif
