// SPDX-License-Identifier: GPL-2.0
/*
 * Code that looks at return addresses, and that the attach cannot simply see. It is in a library
 * that comes later (the argument), or was looked up by name ("by-name"), or has been changed in
 * memory ("changed"). With WALKER or BYSTANDER, this is such a library.
 */
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#if !defined(WALKER) && !defined(BYSTANDER)
#include "tally.h"
#endif

/* The words of a frame record. GCC's frame pointer for ARM code points at the second. */
#if defined(__arm__) && !defined(__clang__)
enum { PREVIOUS = -1, RETURN };
#else
enum { PREVIOUS, RETURN };
#endif

void *look(void);

#if defined(WALKER)

void *look(void)
{
	/* The call gives it a whole record. */
	return getpid() ? ((void ***)__builtin_frame_address(0))[PREVIOUS][RETURN] : NULL;
}

#elif defined(BYSTANDER)

void *look(void)
{
	return look;
}

#else

static int (*by_name)(int (*visit)(void *context, int *count), int *count);

static TRACED void *reader(void)
{
	return keep(getpid()) ? __builtin_return_address(0) : NULL;
}

static void *(*volatile onlooker)(void) = reader;

static void show(const void *address)
{
	Dl_info info;

	puts(dladdr(address, &info) ? "in a file" : "nowhere");
}

TRACED void *traced_jump(void)
{
	tally();
	return onlooker();
}

TRACED void traced_call(const char *library)
{
	tally();
	onlooker = dlsym(dlopen(library, RTLD_NOW), "look");
	require(onlooker);
	show(onlooker());
}

static int count_frame(void *context __attribute__((__unused__)), int *count)
{
	++*count;
	return 0;
}

TRACED void traced_walk(void)
{
	int count = 0;

	tally();
	by_name(count_frame, &count);
	printf("%d frames\n", count);
}

static void change_reader(void)
{
	char *code = (char *)((unsigned long)reader & ~1UL);
	size_t offset = (unsigned long)code % getpagesize();

	require(!mprotect(code - offset, offset + 8, PROT_READ | PROT_WRITE | PROT_EXEC));
	for (int i = 0; i < 8; i++)
		code[i] ^= 1;
}

static void *nothing(void)
{
	return nothing;
}

int main(int argc, char **argv)
{
	require(argc == 2);
	by_name = is_mode(argc, argv, "by-name") ?
		  dlsym(dlopen("libgcc_s.so.1", RTLD_NOW), "_Unwind_Backtrace") : NULL;
	if (is_mode(argc, argv, "changed")) {
		change_reader();
		onlooker = nothing;
	}
	wait_for_go();
	if (is_mode(argc, argv, "by-name"))
		traced_walk();
	else if (!is_mode(argc, argv, "changed"))
		traced_call(argv[1]);
	if (!strstr(argv[1], "walker"))
		show(traced_jump());
	return print_tallies();
}

#endif
