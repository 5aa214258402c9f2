// SPDX-License-Identifier: GPL-2.0
/* Loads each library that is named, and runs its shapes. */
#include <dlfcn.h>

#include "program.h"

int main(int argc, char **argv)
{
	double (*run[argc])(void);

	for (int i = 1; i < argc; i++) {
		void *library = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL);

		require(library);
		run[i] = (double (*)(void))dlsym(library, "run_shapes");
	}
	wait_for_go();
	for (int i = 1; i < argc; i++)
		printf("%.3f\n", run[i]());
	return 0;
}
