// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>

#include "util/log.h"
#include "view/output.h"

int output__open(const char *path, FILE **out)
{
	*out = strcmp(path, "-") ? fopen(path, "we") : stdout;
	if (!*out)
		return log_error(errno, "cannot create '%s': %s\nchoose another file with -o",
				 path, strerror(errno));
	return 0;
}

int output__close(const char *path, FILE *out)
{
	bool failed = ferror(out);

	/* main() checks standard output for every command. */
	if (out == stdout)
		return 0;
	if (fclose(out) || failed)
		return log_error(errno, "cannot write '%s': %s\nmake room, or choose another with -o",
				 path, strerror(errno));
	return 0;
}
