// SPDX-License-Identifier: GPL-2.0
/* Prints the address, with any Thumb bit, and the size of each function that a search finds. */
#include <stdio.h>

#include "sites/sites.h"

int main(int argc, char **argv)
{
	struct image *image;

	if (argc != 2 || image__open_path(argv[1], &image) || image__check_arch(image))
		return 1;
	image__find_sleds(image);
	image__discover(image);
	for (size_t i = 0; i < image->nr_functions; i++) {
		const struct function *function = &image->functions[i];

		printf("%llx %llu %s\n", function->address | function->thumb, function->size,
		       function->discovered ? "discovered" : "named");
	}
	image__close(image);
	return 0;
}
