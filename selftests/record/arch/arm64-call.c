// SPDX-License-Identifier: GPL-2.0
/* usage: call LIBRARY FUNCTION; exits with the function's result. */
#include <dlfcn.h>

#include "../programs/program.h"

int main(int argc, char **argv)
{
	int (*function)(void);
	void *library;

	require(argc == 3);
	library = dlopen(argv[1], RTLD_NOW);
	require(library);
	function = dlsym(library, argv[2]);
	require(function);
	wait_for_go();
	return function();
}
