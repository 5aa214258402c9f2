/* SPDX-License-Identifier: GPL-2.0 */
/* The INI files of a snapshot. Letter case, line ends and blank lines make no difference. */
#ifndef HWTRACE_INI_H
#define HWTRACE_INI_H

#include "util/base.h"

struct ini_entry {
	const char *key;
	const char *value;
	unsigned int line;
};

struct ini_section {
	const char *name;
	struct ini_entry *entries;
	size_t nr_entries;
};

struct ini {
	char *path;
	char *text;
	struct ini_section *sections;
	size_t nr_sections;
};

#define ini_section__for_each(section, entry)						\
	for (size_t i_ = 0; (section) && i_ < (section)->nr_entries &&			\
			    ((entry) = &(section)->entries[i_]); i_++)

/* Takes over @path. Errors are reported; ini__exit() is needed either way. */
int ini__read(struct ini *ini, char *path);
void ini__exit(struct ini *ini);

/* These return NULL for what is absent, and take NULL for a section. */
const struct ini_section *ini__section(const struct ini *ini, const char *name);
const char *ini_section__value(const struct ini_section *section, const char *key);

/* The same, but absence is reported. */
const char *ini__require(const struct ini *ini, const char *section, const char *key);

/* Leaves @value alone if there is no @key. Reports one that is not a number. */
int ini__number(const struct ini *ini, const struct ini_section *section, const char *key,
		u64 *value);

#endif
