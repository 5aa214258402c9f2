// SPDX-License-Identifier: GPL-2.0
/* The client library brings an HTTP stack with it, so it is loaded only when it is wanted. */
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "elf/debuginfod.h"
#include "util/log.h"

#define LIBRARY "libdebuginfod.so.1"

typedef int debuginfod_finder(void *client, const unsigned char *build_id, int length, char **path);

bool debuginfod__is_wanted(void)
{
	const char *urls = getenv("DEBUGINFOD_URLS");

	return urls && urls[strspn(urls, " ")];
}

#ifdef STATIC_BUILD
static void *symbol_of(const char *name __maybe_unused)
{
	return NULL;
}
#else
static void *symbol_of(const char *name)
{
	static void *library;

	library = library ?: dlopen(LIBRARY, RTLD_LAZY);
	return library ? dlsym(library, name) : NULL;
}
#endif

static char *fetch(const char *finder, const char *build_id)
{
	static bool has_warned;
	bool is_wanted = *build_id && debuginfod__is_wanted();
	void *(*begin)(void) = is_wanted ? symbol_of("debuginfod_begin") : NULL;
	void (*end)(void *) = begin ? symbol_of("debuginfod_end") : NULL;
	debuginfod_finder *find = end ? symbol_of(finder) : NULL;
	void *client = find ? begin() : NULL;
	char *path = NULL;
	int fd = client ? find(client, (const unsigned char *)build_id, 0, &path) : -ENOSYS;

	if (client)
		end(client);
	if (fd >= 0) {
		close(fd);
		return path;
	}
	if (is_wanted && fd != -ENOENT && !has_warned) {
		log_warn("DEBUGINFOD_URLS is set, but no debug file can be fetched: %s",
			 find ? strerror(-fd) :
			 "that takes " LIBRARY ", and a sledtrace that is not static");
		has_warned = true;
	}
	return NULL;
}

char *debuginfod__debug_file(const char *build_id)
{
	return fetch("debuginfod_find_debuginfo", build_id);
}

char *debuginfod__executable(const char *build_id)
{
	return fetch("debuginfod_find_executable", build_id);
}
