// SPDX-License-Identifier: GPL-2.0
/*
 * Checks what is ruled out in an ARM file against its mapping symbols, of which the reading knows
 * nothing. Prints how many places are wrongly ruled out, and how many rightly. Only one function in
 * four keeps its symbol, as in a stripped library.
 */
#include <stdio.h>
#include <stdlib.h>

#include "arch/arm/flow.h"
#include "elf/machine.h"
#include "sites/readings.h"
#include "sites/sites.h"

int main(int argc, char **argv)
{
	unsigned int wrong = 0, right = 0;
	struct readings *readings;
	struct image *image, few;
	u64 next = 0;

	if (argc != 2 || image__open_path(argv[1], &image))
		return 1;
	few = *image;
	few.nr_functions /= 4;
	few.functions = calloc(few.nr_functions, sizeof(*few.functions));
	for (size_t i = 0; i < few.nr_functions; i++)
		few.functions[i] = image->functions[4 * i];
	readings = image__read_code(&few);

	for (u64 at = few.functions->address; at < few.functions[few.nr_functions - 1].address;
	     at += 2) {
		char mapping = image__mapping_at(image, at);
		bool starts = at >= next && mapping != 'd';
		u16 first = code__u16(image__code(image, at, true), 0);

		if (starts)
			next = at + (mapping == 'a' || t32_is_wide(first) ? 4 : 2);
		if (starts && readings__rule_out(readings, at | (mapping == 't'))) {
			fprintf(stderr, "%llx is an instruction\n", at);
			wrong++;
		}
		right += !starts && readings__rule_out(readings, at | 1);
	}
	printf("%u %u\n", wrong, right);
	free(readings);
	free(few.functions);
	return 0;
}
