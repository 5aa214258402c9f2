// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>

#include "elf/clones.h"
#include "elf/linkage.h"
#include "filter/filter.h"
#include "filter/variants.h"
#include "util/alloc.h"
#include "util/demangle.h"
#include "util/log.h"

struct verdict {
	bool included;
	bool excluded;
	bool literal;		/* no pattern counts as a glob */
	const char *needed;	/* what a -f must spell out to count, or NULL */
};

void filter__include(struct filter *filter, const char *glob)
{
	array_append(filter->include, filter->nr_include)->glob = glob;
}

void filter__exclude(struct filter *filter, const char *glob)
{
	array_append(filter->exclude, filter->nr_exclude)->glob = glob;
}

void filter__keep_to_object(struct filter *filter, const char *glob)
{
	array_append(filter->objects, filter->nr_objects)->glob = glob;
}

void filter__imply(struct filter *filter, const char *glob)
{
	if (!glob[strcspn(glob, "*?[")])
		array_append(filter->implied, filter->nr_implied)->glob = glob;
}

void filter__free(struct filter *filter)
{
	free(filter->implied);
	free(filter->objects);
	free(filter->include);
	free(filter->exclude);
	*filter = (struct filter){};
}

/* Tries every pattern, so that each knows whether it has matched. */
static bool match_patterns(struct pattern *patterns, size_t count, const char *name,
			   const char *needed, bool literal)
{
	bool any = false;

	for (size_t i = 0; i < count; i++) {
		if (needed && !strstr(patterns[i].glob, needed))
			continue;
		/* As a glob, "operator[]" would not match itself. */
		if (!strcmp(patterns[i].glob, name) ||
		    (!literal && !fnmatch(patterns[i].glob, name, 0))) {
			patterns[i].matched = true;
			any = true;
		}
	}
	return any;
}

static void match_text(struct filter *filter, const char *text, struct verdict *verdict)
{
	verdict->included |= match_patterns(filter->include, filter->nr_include, text,
					    verdict->needed, verdict->literal);
	verdict->excluded |= match_patterns(filter->exclude, filter->nr_exclude, text, NULL, false);
}

static void match_forms(struct filter *filter, const char *symbol, struct verdict *verdict)
{
	match_text(filter, symbol, verdict);
	if (!may_be_mangled(symbol))
		return;
	for (int with_parameters = 0; with_parameters <= 1; with_parameters++) {
		char *readable = demangle(symbol, with_parameters);

		if (readable)
			match_text(filter, readable, verdict);
		free(readable);
	}
}

/* No call enters a cold part, so only a pattern that asks for just that gets it. */
static void match_symbol(struct filter *filter, const char *symbol, struct verdict *verdict)
{
	size_t length;
	bool is_cold = symbol__piece(symbol, &length) == PIECE_COLD;
	char *name = symbol[length] ? symbol__source_name(symbol) : NULL;

	verdict->needed = is_cold ? ".cold" : NULL;
	match_forms(filter, symbol, verdict);
	if (name)
		match_forms(filter, name, verdict);
	free(name);
}

/* A wildcard has its chance with the variant's own name. */
static void match_plain_name(struct filter *filter, const struct function *function,
			     struct verdict *verdict)
{
	const char *plain = function__plain_name(function);

	if (!plain)
		return;
	verdict->included |= match_patterns(filter->include, filter->nr_include, plain, NULL, true);
	verdict->excluded |= match_patterns(filter->exclude, filter->nr_exclude, plain, NULL, true);
}

/* The kernel names a mapped file by its whole path, with no links. */
static bool match_path(struct pattern *pattern, const char *path)
{
	char *resolved = realpath(pattern->glob, NULL);
	bool is_same = resolved && !strcmp(resolved, path);

	free(resolved);
	pattern->matched |= is_same;
	return is_same;
}

bool filter__selects_image(struct filter *filter, const struct image *image)
{
	const char *names[3] = { basename(image->path), image->path, image__soname(image) };
	bool any = !filter->nr_objects;

	for (size_t i = 0; i < filter->nr_objects; i++) {
		struct pattern *pattern = &filter->objects[i];
		bool is_path = strchr(pattern->glob, '/');

		any |= match_patterns(pattern, 1, names[is_path], NULL, false) ||
		       (is_path && match_path(pattern, image->path)) ||
		       (names[2] && match_patterns(pattern, 1, names[2], NULL, false));
	}
	return any;
}

/* The plus of FILE+0xADDRESS in @glob, or NULL. Without one, 's*' would be all of "server". */
static const char *address_mark(const char *glob)
{
	const char *plus = strrchr(glob, '+');

	return plus && (plus[1] == '0' || plus[1] == '*') ? plus : NULL;
}

static bool matches_everything(const char *glob)
{
	return *glob && !glob[strspn(glob, "*")];
}

static bool excludes_every_address(const struct filter *filter, const struct image *image)
{
	char *start = str_format("%s+0x", basename(image->path));
	bool found = false;

	for (size_t i = 0; i < filter->nr_exclude; i++) {
		const char *glob = filter->exclude[i].glob;

		found |= address_mark(glob) && glob[strlen(glob) - 1] == '*' &&
			 !fnmatch(glob, start, 0);
	}
	free(start);
	return found;
}

bool filter__wants_discovered(const struct filter *filter, const struct image *image)
{
	bool wants = false;

	for (size_t i = 0; i < filter->nr_include && !wants; i++) {
		const char *glob = filter->include[i].glob, *plus = address_mark(glob);
		char *file = plus ? str_format("%.*s", (int)(plus - glob), glob) : NULL;

		wants = file ? !fnmatch(file, basename(image->path), 0) ||
			       !strcmp(file, basename(image->path)) : matches_everything(glob);
		free(file);
	}
	return wants && !excludes_every_address(filter, image);
}

static bool match_address(struct pattern *patterns, size_t count, const char *name)
{
	bool any = false;

	for (size_t i = 0; i < count; i++) {
		if (matches_everything(patterns[i].glob) || address_mark(patterns[i].glob))
			any |= match_patterns(&patterns[i], 1, name, NULL, false);
	}
	return any;
}

bool filter__selects(struct filter *filter, const struct function *function)
{
	struct verdict verdict = { .included = !filter->nr_include };

	if (!filter->nr_include && !filter->nr_exclude)
		return true;
	if (function->discovered)
		return (verdict.included ||
			match_address(filter->include, filter->nr_include, function->name)) &&
		       !match_address(filter->exclude, filter->nr_exclude, function->name);
	match_symbol(filter, function->name, &verdict);
	for (size_t i = 0; i < function->nr_aliases; i++)
		match_symbol(filter, function->aliases[i], &verdict);
	match_plain_name(filter, function, &verdict);
	return verdict.included && !verdict.excluded;
}

bool filter__names(const struct filter *filter, const struct function *function)
{
	struct verdict verdict = { .literal = true };
	struct filter chosen = { .include = filter->include, .nr_include = filter->nr_include };

	if (!chosen.nr_include)
		return false;
	match_symbol(&chosen, function->name, &verdict);
	for (size_t i = 0; i < function->nr_aliases; i++)
		match_symbol(&chosen, function->aliases[i], &verdict);
	match_plain_name(&chosen, function, &verdict);
	return verdict.included;
}

const char *filter__name_of(struct filter *filter, const struct function *function)
{
	struct verdict verdict = {};

	if (!filter->nr_include || !function->nr_aliases)
		return function->name;
	match_symbol(filter, function->name, &verdict);
	for (size_t i = 0; i < function->nr_aliases && !verdict.included; i++) {
		match_symbol(filter, function->aliases[i], &verdict);
		if (verdict.included)
			return function->aliases[i];
	}
	for (size_t i = 0; i < function->nr_aliases && !verdict.included; i++) {
		if (symbol__plain_name(function->aliases[i]))
			return function->aliases[i];
	}
	return function->name;
}

bool filter__selects_source_name(struct filter *filter, const char *symbol)
{
	struct verdict verdict = {};
	size_t length;
	char *name;

	symbol__piece(symbol, &length);
	if (!filter->nr_include || !symbol[length])
		return true;
	name = symbol__source_name(symbol);
	match_forms(filter, name, &verdict);
	free(name);
	return verdict.included;
}

int filter__check_matched(const struct filter *filter, const char *where)
{
	int err = 0;

	for (size_t i = 0; i < filter->nr_objects; i++) {
		if (!filter->objects[i].matched)
			return log_error(ENOENT, "--object: no file of %s matches '%s'\n"
					 "give the name of the program or of a library, as 'sledtrace list' shows it",
					 where, filter->objects[i].glob);
	}
	for (size_t i = 0; i < filter->nr_include; i++) {
		if (!filter->include[i].matched)
			err = log_error(ENOENT, "no function in %s matches '%s'", where,
					filter->include[i].glob);
	}
	if (err && filter->nr_objects)
		log_info("only the files of --object were searched");
	if (err)
		log_info("'sledtrace list' shows the names; inlined functions have none, and stripped ones need --sysroot or --hooks");
	return err;
}
