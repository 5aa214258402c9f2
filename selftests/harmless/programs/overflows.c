// SPDX-License-Identifier: GPL-2.0
/* Threads run their first hook with ever more stack to spare, and recover if that is too little. */
#include <setjmp.h>
#include <sys/mman.h>

#include "tally.h"

#define STACK_BYTES	0x40000
#define GUARD_BYTES	0x10000
#define MOST_TO_SPARE	1600
#define STEP		16

static sigjmp_buf recovery;
static char *lowest;

static void recover(int signal)
{
	siglongjmp(recovery, signal);
}

/* It has no tally, since the fault may come before or after its entry is recorded. */
TRACED int traced_first(int value)
{
	return keep(value) * 3 + keep(value);
}

TRACED void traced_survivor(void)
{
	tally();
}

static TRACED void call_beneath(size_t size)
{
	volatile char room[size];

	room[0] = 1;
	room[0] = (char)traced_first(room[0]);
}

static void *run(void *spare)
{
	static char signal_stack[65536];
	stack_t stack = { .ss_sp = signal_stack, .ss_size = sizeof(signal_stack) };

	require(!sigaltstack(&stack, NULL));
	if (!sigsetjmp(recovery, 1))
		call_beneath((char *)&stack - lowest - *(int *)spare);
	traced_survivor();
	return NULL;
}

int main(void)
{
	struct sigaction action = { .sa_handler = recover, .sa_flags = SA_ONSTACK };
	char *guard = mmap(NULL, GUARD_BYTES + STACK_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	pthread_attr_t attributes;
	pthread_t thread;

	lowest = guard + GUARD_BYTES;
	require(!mprotect(lowest, STACK_BYTES, PROT_READ | PROT_WRITE));
	pthread_attr_init(&attributes);
	require(!pthread_attr_setstack(&attributes, lowest, STACK_BYTES));
	sigaction(SIGSEGV, &action, NULL);
	wait_for_go();
	for (int spare = 0; spare < MOST_TO_SPARE; spare += STEP) {
		require(!pthread_create(&thread, &attributes, run, &spare));
		pthread_join(thread, NULL);
	}
	return print_tallies();
}
