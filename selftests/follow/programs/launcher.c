// SPDX-License-Identifier: GPL-2.0
/* Loads the library that it is given, and runs that one's main(). */
#include <dlfcn.h>

int main(int argc, char **argv)
{
	void *library = argc > 1 ? dlopen(argv[1], RTLD_NOW) : 0;

	return library ? ((int (*)(void))dlsym(library, "main"))() : 3;
}
