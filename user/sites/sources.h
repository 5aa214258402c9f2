/* SPDX-License-Identifier: GPL-2.0 */
/* Opens processes for hooking, and says where the symbols of a stripped file can come from. */
#ifndef SITES_SOURCES_H
#define SITES_SOURCES_H

#include "filter/filter.h"
#include "proc/process.h"
#include "sites/hooklist.h"

/* Each may be NULL. */
struct symbol_sources {
	const char *sysroot;
	struct hook_list *hook_list;
	int (*ask)(struct image *image);	/* in place of a sysroot, for a stripped file */
	struct image_cache *cache;	/* of images that have had those applied */
};

/*
 * Comes before anything else of user/sites/, and refuses an unsupported architecture.
 * Returns -ESTALE, reported, for a source of another build.
 */
int image__add_sources(struct image *image, const struct symbol_sources *sources);

/* Asks debuginfod, if that is wanted and @image is stripped. It may move the functions. */
int image__fetch_symbols(struct image *image);

/* The same for the program and the files of --object; and for libraries until each -f matches. */
int process__fetch_symbols(struct process *process, struct filter *filter);

/* As process__load(), with the sleds of every object found. @sources must outlast the process. */
int process__open_with(pid_t pid, const struct symbol_sources *sources, struct process **process);
int process__open(pid_t pid, struct process **process);

/* The one that it was opened with, or NULL. */
const struct hook_list *process__hook_list(const struct process *process);

#endif
