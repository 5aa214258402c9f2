// SPDX-License-Identifier: GPL-2.0
/* Between wait_for_go() and its end, calls the C library a known number of times. */
#include "../../record/programs/program.h"

#define ROUNDS 1000

int main(void)
{
	static const char text[] = "a text that is copied, and then measured";
	size_t total = 0;

	free(malloc(1));
	wait_for_go();
	for (int i = 0; i < ROUNDS; i++) {
		char *copy = malloc(sizeof(text));

		memcpy(copy, text, sizeof(text));
		total += (char *)memchr(copy, ',', sizeof(text)) - copy;
		free(copy);
	}
	_exit(total != 21UL * ROUNDS);
}
