// SPDX-License-Identifier: GPL-2.0
/* Prints what becomes of each system call in a file that may have one given number. */
#include <stdio.h>
#include <stdlib.h>

#include "sites/sites.h"
#include "sites/syscalls.h"

static u32 wanted;

static u32 kind_of(u32 number)
{
	return number == wanted;
}

int main(int argc, char **argv)
{
	const struct syscall *syscalls;
	struct image *image;
	size_t count;

	if (argc != 3 || image__open_path(argv[1], &image))
		return 1;
	wanted = strtoul(argv[2], NULL, 0);
	syscalls = image__syscalls(image, kind_of, &count);
	for (size_t i = 0; i < count; i++)
		printf("%s %s\n", syscalls[i].kinds == ANY_SYSCALL ? "any" : "known",
		       site_info(&syscalls[i].before)->nr_sites ? "watched" : "unwatched");
	image__close(image);
	return 0;
}
