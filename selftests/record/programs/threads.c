// SPDX-License-Identifier: GPL-2.0
/* The C library gives each new thread the stack, and so the thread pointer, of an old one. */
#include <limits.h>

#include "program.h"

#define AT_ONCE 4

TRACED void *task(void *argument)
{
	return argument;
}

int main(void)
{
	pthread_t threads[AT_ONCE];
	pthread_attr_t small;
	char tokens[AT_ONCE];

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN);
	wait_for_go();
	for (int round = 0; round < 2000 / AT_ONCE; round++) {
		for (int i = 0; i < AT_ONCE; i++)
			require(!pthread_create(&threads[i], &small, task, &tokens[i]));
		for (int i = 0; i < AT_ONCE; i++) {
			void *result;

			require(!pthread_join(threads[i], &result) && result == &tokens[i]);
		}
	}
	return 0;
}
