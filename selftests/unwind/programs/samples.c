// SPDX-License-Identifier: GPL-2.0
/*
 * Interrupts itself all over its hooks, and takes a backtrace from each place. Samples
 * in its own files are left out: ARM's tables are right only at calls.
 */
#include <dlfcn.h>
#include <execinfo.h>
#include <signal.h>
#include <stdint.h>
#include <sys/time.h>
#include <ucontext.h>

#include "../../harmless/programs/own-syscall.h"
#include "scenario.h"

#define MAX_SAMPLES	500
#define MAX_FRAMES	32
#define MAX_REPORTS	20
/* The kernel's own helpers, such as Nios II's compare-and-swap, have no unwind tables. */
#define KERNEL_HELPERS	0x2000

static void *outer_frames[MAX_FRAMES], *places[MAX_SAMPLES];
static int wanted = MAX_SAMPLES, nr_outer, nr_samples, nr_places, nr_wrong;

static int is_in_a_file(void *address)
{
	Dl_info info;

	return (uintptr_t)address < KERNEL_HELPERS || dladdr(address, &info);
}

static int is_right(void **frames, int count)
{
	for (int i = 0; i < count; i++) {
		if (!is_in_a_file(frames[i]))
			return 0;
	}
	return count > nr_outer &&
	       !memcmp(frames + count - nr_outer, outer_frames, nr_outer * sizeof(*frames));
}

static void note_place(void *pc)
{
	for (int i = 0; i < nr_places; i++) {
		if (places[i] == pc)
			return;
	}
	places[nr_places++] = pc;
}

static void sample_soon(void)
{
	struct itimerval timer = { .it_value.tv_usec = 300 + nr_samples % 97 };

	setitimer(ITIMER_REAL, &timer, NULL);
}

static void sample(int signal, siginfo_t *info, void *context)
{
	void *pc = (void *)(uintptr_t)PROGRAM_COUNTER(((ucontext_t *)context)->uc_mcontext);
	void *frames[MAX_FRAMES];

	(void)signal;
	(void)info;
	if (!is_in_a_file(pc)) {
		note_place(pc);
		if (!is_right(frames, backtrace(frames, MAX_FRAMES)) && nr_wrong++ < MAX_REPORTS)
			printf("a wrong backtrace from %p\n", pc);
	}
	if (__atomic_add_fetch(&nr_samples, 1, __ATOMIC_RELAXED) < wanted)
		sample_soon();
}

WHOLE int t_leaf(int value)
{
	return (value & 0xfff) * 3;
}

WHOLE int t_tail(int value)
{
	return t_leaf(value + 1);
}

/* Its system call has a watch. It is a leaf, so its link register is live there. */
static WHOLE void unmap_nothing(void)
{
#ifdef __thumb__
	/* The call's number goes into the caller's frame pointer, so the tables must restore that. */
	asm volatile("" : : : "r7");
#endif
	own_syscall(__NR_munmap, 0, 0, 0);
}

WHOLE int t_work(int value)
{
	static unsigned int calls;

	if (!(calls++ % 4))
		unmap_nothing();
	return t_leaf(value) + t_tail(value);
}

/* Its frame has a size that is known only at run time, so unwinding needs its frame pointer. */
static WHOLE void work(int size)
{
	void *frames[size];
	int value = 0;

	nr_outer = backtrace(frames, size) - 1;
	memcpy(outer_frames, frames + 1, nr_outer * sizeof(*frames));
	t_work(0);
	sample_soon();
	while (__atomic_load_n(&nr_samples, __ATOMIC_RELAXED) < wanted)
		value = t_work(value % 100);
}

/* Given an argument, it waits for the test, and then works for ever with no samples. */
int main(int argc, char **argv)
{
	struct sigaction action = { .sa_sigaction = sample, .sa_flags = SA_SIGINFO };

	if (argc > 1) {
		setvbuf(stdout, NULL, _IOLBF, 0);
		pause_at(argv[1]);
		action = (struct sigaction){ .sa_handler = SIG_IGN };
	}
	if (getenv("FEW_SAMPLES"))
		wanted /= 10;
	sigaction(SIGALRM, &action, NULL);
	work(MAX_FRAMES);
	printf("outer %d\nplaces %d\nwrong %d\n", nr_outer, nr_places, nr_wrong);
	return 0;
}
