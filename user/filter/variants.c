// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "filter/variants.h"

static const char plain_names[] =
	"creat\0fcntl\0fopen\0freopen\0fstat\0fstatat\0ftruncate\0lseek\0lstat\0mkstemp\0mmap\0"
	"open\0openat\0pread\0pwrite\0readdir\0sendfile\0stat\0statfs\0statvfs\0truncate\0";

/* NAME64, or __NAME64_time64 for a program whose time_t has 64 bits as well. */
const char *symbol__plain_name(const char *symbol)
{
	bool is_hidden = !strncmp(symbol, "__", 2);
	const char *name = is_hidden ? symbol + 2 : symbol, *suffix = strchr(name, '6');

	if (!suffix || strcmp(suffix, is_hidden ? "64_time64" : "64") != 0)
		return NULL;
	for (const char *plain = plain_names; *plain; plain += strlen(plain) + 1) {
		if (!strncmp(plain, name, suffix - name) && !plain[suffix - name])
			return plain;
	}
	return NULL;
}

const char *function__plain_name(const struct function *function)
{
	const char *plain = symbol__plain_name(function->name);

	for (size_t i = 0; i < function->nr_aliases && !plain; i++)
		plain = symbol__plain_name(function->aliases[i]);
	return plain;
}
