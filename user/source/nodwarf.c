// SPDX-License-Identifier: GPL-2.0
/* What a build without libdw has in place of user/source/dwarf/. */
#include "source/lines.h"
#include "source/signature.h"
#include "source/vanished.h"
#include "util/log.h"

int source_lines__find(const struct trace_object *object __maybe_unused,
		       const char *sysroot __maybe_unused, struct source_line *lines __maybe_unused,
		       size_t count __maybe_unused)
{
	return log_error(EOPNOTSUPP, "this sledtrace was built without libdw, and reads no source lines\n"
			 "copy the trace to a machine whose sledtrace has it");
}

struct signatures *signatures__open(const struct image *image __maybe_unused)
{
	return NULL;
}

void signatures__close(struct signatures *signatures __maybe_unused)
{
}

struct signature *signatures__find(struct signatures *signatures __maybe_unused,
				   const struct function *function __maybe_unused, const char **problem)
{
	*problem = "this sledtrace was built without libdw";
	return NULL;
}

struct vanished *vanished__open(const struct image *image __maybe_unused)
{
	return NULL;
}

void vanished__close(struct vanished *vanished __maybe_unused)
{
}

char *vanished__into(struct vanished *vanished __maybe_unused,
		     const struct function *clone __maybe_unused)
{
	return NULL;
}
