/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The -f and -x patterns. They match a function's name or any alias, with or without the
 * compiler's suffixes, or the demangled forms.
 */
#ifndef FILTER_FILTER_H
#define FILTER_FILTER_H

#include "elf/image.h"

struct pattern {
	const char *glob;
	bool matched;		/* some function has matched it */
};

struct filter {
	struct pattern *include;
	size_t nr_include;
	struct pattern *exclude;
	size_t nr_exclude;
	struct pattern *objects;	/* of --object */
	size_t nr_objects;
	struct pattern *implied;
	size_t nr_implied;
};

void filter__include(struct filter *filter, const char *glob);
void filter__exclude(struct filter *filter, const char *glob);
void filter__keep_to_object(struct filter *filter, const char *glob);

/* With no -f, the C library's function of this name is chosen too. A wildcard implies nothing. */
void filter__imply(struct filter *filter, const char *glob);
void filter__free(struct filter *filter);

/*
 * True if @image matches some --object, by its base name, its path or its soname, or there is
 * none.
 */
bool filter__selects_image(struct filter *filter, const struct image *image);

/* Whether some -f may select functions of @image that only a search of its code would find. */
bool filter__wants_discovered(const struct filter *filter, const struct image *image);

/* True if @function matches no -x, and matches some -f or there is no -f. */
bool filter__selects(struct filter *filter, const struct function *function);

/* True if some -f spells out a name of @function, with no wildcard. */
bool filter__names(const struct filter *filter, const struct function *function);

/* The name by which -f has chosen @function, which may be an alias. */
const char *filter__name_of(struct filter *filter, const struct function *function);

/* Of a @symbol that -f has chosen: false if it took the compiler's suffixes to match. */
bool filter__selects_source_name(struct filter *filter, const char *symbol);

/*
 * Reports each -f and --object that has matched nothing in @where, and returns -ENOENT if there
 * is one.
 */
int filter__check_matched(const struct filter *filter, const char *where);

#endif
