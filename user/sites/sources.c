// SPDX-License-Identifier: GPL-2.0
#include "elf/debuginfod.h"
#include "sites/private.h"
#include "sites/sources.h"

int image__add_sources(struct image *image, const struct symbol_sources *sources)
{
	int err = image__check_arch(image);

	image->file->sysroot = sources->sysroot;
	if (!err && sources->sysroot && !image->has_symtab)
		err = image__find_debug_file(image, sources->sysroot);
	if (!err && sources->ask && !image->has_symtab)
		err = sources->ask(image);
	if (!err && sources->hook_list)
		err = hook_list__apply(sources->hook_list, image);
	if (!err && (image->file->debug || image->file->nr_listed))
		err = image__read_symbols(image);
	return err;
}

int image__fetch_symbols(struct image *image)
{
	int err;

	/* A user other than the cache has a plan, which points at the functions. */
	if (image->has_symtab || image->other_users > 1 || !debuginfod__is_wanted() ||
	    !image__fetch_debug_file(image))
		return 0;
	err = image__read_symbols(image);
	image__find_sleds(image);
	return err;
}

static void try_patterns(struct filter *filter, const struct image *image)
{
	for (size_t i = 0; i < image->nr_functions; i++)
		filter__selects(filter, &image->functions[i]);
}

static bool has_unmatched(const struct filter *filter)
{
	for (size_t i = 0; i < filter->nr_include; i++) {
		if (!filter->include[i].matched)
			return true;
	}
	return false;
}

int process__fetch_symbols(struct process *process, struct filter *filter)
{
	int err = 0;

	if (!debuginfod__is_wanted())
		return 0;
	for (size_t i = 0; i < process->nr_objects; i++) {
		if (filter__selects_image(filter, process->objects[i].image))
			try_patterns(filter, process->objects[i].image);
	}
	for (size_t i = 0; i < process->nr_objects && !err; i++) {
		struct image *image = process->objects[i].image;

		if (!filter__selects_image(filter, image) ||
		    (i && !filter->nr_objects && !has_unmatched(filter)))
			continue;
		err = image__fetch_symbols(image);
		try_patterns(filter, image);
	}
	return err;
}

static int complete_image(struct image *image, const void *sources)
{
	int err = image__add_sources(image, sources);

	if (!err)
		image__find_sleds(image);
	return err;
}

int process__open_with(pid_t pid, const struct symbol_sources *sources, struct process **process)
{
	struct image_loader loader = { complete_image, sources, sources->cache };

	return process__load(pid, &loader, process);
}

int process__open(pid_t pid, struct process **process)
{
	static const struct symbol_sources none;

	return process__open_with(pid, &none, process);
}

const struct hook_list *process__hook_list(const struct process *process)
{
	const struct symbol_sources *sources = process->loader.context;

	return sources->hook_list;
}
