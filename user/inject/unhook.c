// SPDX-License-Identifier: GPL-2.0
/*
 * This writes what a detach writes, and in the same way. It is safe for the same reasons: no thread
 * can be inside a branch, and the stubs and pads that open calls still need are never taken away.
 */
#include <string.h>

#include "arch/native.h"
#include "inject/unhook.h"
#include "util/alloc.h"

static int compare_sites(const void *a, const void *b)
{
	return compare(((const struct live_site *)a)->undo.address,
		       ((const struct live_site *)b)->undo.address);
}

void patches__spare_dropped(struct patches *patches, struct edits *edits)
{
	size_t kept = 0;

	for (size_t i = 0; i < patches->count; i++) {
		const struct patch *patch = &patches->patches[i];
		const struct site *site = &patch->stub.site;

		if (patch->hook->skipped || !hook__stays_unhooked(patch->hook))
			patches->patches[kept++] = *patch;
		else
			edits__add(edits, site->address, patch->found, site->bytes, site->size, 0);
	}
	patches->count = kept;
}

/* Like an edit, an undo is for good: at the end of the recording it puts back the same bytes. */
void live_sites__add(struct live_sites *sites, const struct patches *patches)
{
	for (const struct patch *patch = patches->patches;
	     patch < patches->patches + patches->count;
	     patch++) {
		const struct site *site = &patch->stub.site;
		struct live_site *live;

		if (patch->hook->skipped || hook__is_watch(patch->hook))
			continue;
		live = array_append(sites->all, sites->count);
		live->id = patch->hook->id;
		live->undo.address = site->address;
		live->undo.size = site->size;
		live->undo.flags = SLEDTRACE_PATCH_UNLESS_NOTICE;
		native.stubs->branch(site, site->relay ?: patch->stub.address, live->undo.expected);
		memcpy(live->undo.hooked, site->bytes, site->size);
		memcpy(live->undo.original, site->bytes, site->size);
	}
}

void live_sites__forget(struct live_sites *sites, u64 address, u64 size)
{
	size_t kept = 0;

	for (size_t i = 0; i < sites->count; i++) {
		if (sites->all[i].undo.address - address >= size)
			sites->all[kept++] = sites->all[i];
	}
	sites->count = kept;
}

static bool has_branch(const struct process *process, const struct live_site *site)
{
	u8 found[SLEDTRACE_PATCH_BYTES];

	return !process__read(process, site->undo.address, found, site->undo.size) &&
	       !memcmp(found, site->undo.expected, site->undo.size);
}

/* Code that is not as we left it is someone else's, such as a debugger's, and stays. */
static struct live_site *take_wanted(struct live_sites *sites, const struct map *wanted,
				     const struct process *process, size_t *count)
{
	struct live_site *taken = NULL;
	size_t kept = 0;

	*count = 0;
	for (size_t i = 0; i < sites->count; i++) {
		if (!map__find(wanted, sites->all[i].id))
			sites->all[kept++] = sites->all[i];
		else if (has_branch(process, &sites->all[i]))
			*array_append(taken, *count) = sites->all[i];
	}
	sites->count = kept;
	return taken;
}

int live_sites__unhook(struct live_sites *sites, const struct map *wanted, struct backend *backend,
		       struct live_sites *gone)
{
	size_t count;
	struct live_site *taken = take_wanted(sites, wanted, backend->process, &count);
	struct sledtrace_patch *patches;
	int err;

	if (!count)
		return 0;
	qsort(taken, count, sizeof(*taken), compare_sites);
	patches = zalloc(count, sizeof(*patches));
	for (size_t i = 0; i < count; i++)
		patches[i] = taken[i].undo;
	err = backend->ops->patch(backend, patches, count);

	/* Only the code itself shows how far a failure has got. */
	for (size_t i = 0; i < count; i++) {
		struct live_sites *to = has_branch(backend->process, &taken[i]) ? sites : gone;

		*array_append(to->all, to->count) = taken[i];
	}
	free(patches);
	free(taken);
	return err;
}

void live_sites__free(struct live_sites *sites)
{
	free(sites->all);
}
