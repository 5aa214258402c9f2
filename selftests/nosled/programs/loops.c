// SPDX-License-Identifier: GPL-2.0
/* Thumb functions that loop into the bytes that a hook replaces, and one that is shorter. */
#include <fcntl.h>
#include <pthread.h>

#include "../../record/programs/program.h"

#define THUMB(name, body)							\
	asm(".text; .syntax unified; .thumb; .align 2; .thumb_func\n"		\
	    ".type " #name ", %function; " #name ": " body "\n"			\
	    ".size " #name ", . - " #name "; .align 2\n");			\
	int name(volatile int *word, int turns)

THUMB(loop_to_entry, "ldr r2, [r0]; adds r2, #2; str r2, [r0]; subs r1, #1; bne loop_to_entry\n"
		     "mov r0, r2; bx lr");
THUMB(loop_to_second, "ldr r2, [r0]; 1: adds r2, #3; subs r1, #1; bne 1b; mov r0, r2; bx lr");
THUMB(loop_none, "bx lr");
/* Nearly all of its time is spent far from the replaced bytes. */
THUMB(loop_waiting, "str r1, [r0]; 1: mov r3, r1; .rept 8; adds r3, #1; .endr\n"
		    "2: ldr r2, [r0]; cmp r2, #1; beq 2b; cmp r2, #0; bne 1b; movs r0, #7; bx lr");

static volatile int waiting;

static void *wait_in_loop(void *unused)
{
	require(loop_waiting(&waiting, 1) == 7);
	return unused;
}

int main(void)
{
	pthread_t thread;

	require(!pthread_create(&thread, NULL, wait_in_loop, NULL));
	while (!waiting)
		sched_yield();
	wait_for_go();
	waiting = 2;
	for (int i = 1; i <= 100; i++) {
		int word = i, fd = open("/dev/zero", O_RDWR);

		require(loop_to_second(&word, i) == 4 * i && loop_to_entry(&word, i) == 3 * i);
		loop_none(&word, 0);
		require(write(fd, &word, 1) == 1 && read(fd, &word, 1) == 1 && !close(fd));
	}
	waiting = 0;
	return pthread_join(thread, NULL);
}
