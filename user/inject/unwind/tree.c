// SPDX-License-Identifier: GPL-2.0
/*
 * Adds our code to the B-tree in which libgcc has a static program's frames, from GCC 13 on.
 *
 * libgcc frees the tree's nodes at exit, so the entries go into the leaf that it has. A reader
 * takes no lock: it finds the first entry that ends above its address, and starts again if the
 * leaf's version has changed meanwhile. Taking the lock would leave readers spinning if we were
 * killed. Instead the leaf is sound after each write, and no reader can see two of them under
 * one version.
 */
#include <string.h>

#include "inject/unwind/link.h"
#include "plan/unwind/registry.h"
#include "util/log.h"

/* Entries stay clear of what the program may map and register later, but there are few of them. */
#define MAX_BRIDGED_BYTES	(32UL << 20)

struct tree_edit {
	const struct route *route;
	struct backend *backend;
	unsigned long record;
	struct frame_leaf leaf;	/* as it now is in the process */
};

/* @field is in our copy of the leaf. */
static int set_word(struct tree_edit *edit, void *field, unsigned long value)
{
	unsigned long old;

	memcpy(&old, field, sizeof(old));
	memcpy(field, &value, sizeof(value));
	return replace_word(edit->backend, edit->route->address + ((u8 *)field - (u8 *)&edit->leaf),
			    old, value);
}

static int end_version(struct tree_edit *edit)
{
	return set_word(edit, &edit->leaf.version, edit->leaf.version + LEAF_VERSION_STEP);
}

/* What it held must be in the next entry too. While it is empty, readers go on to that. */
static int overwrite(struct tree_edit *edit, struct frame_entry *entry, struct frame_entry new)
{
	return set_word(edit, &entry->size, 0) ?: end_version(edit) ?:
	       set_word(edit, &entry->start, new.start) ?:
	       set_word(edit, &entry->record, new.record) ?:
	       end_version(edit) ?: set_word(edit, &entry->size, new.size);
}

/* Nobody reads past the count, which is the low half of its word. */
static int append(struct tree_edit *edit, struct frame_entry new)
{
	struct frame_entry *entry = &edit->leaf.entries[edit->leaf.count];
	unsigned long word;

	memcpy(&word, &edit->leaf.count, sizeof(word));
	return set_word(edit, &entry->start, new.start) ?: set_word(edit, &entry->size, new.size) ?:
	       set_word(edit, &entry->record, new.record) ?:
	       set_word(edit, &edit->leaf.count, word + 1) ?: end_version(edit);
}

static int insert(struct tree_edit *edit, size_t slot, struct frame_entry new)
{
	struct frame_entry *entries = edit->leaf.entries;
	size_t last = edit->leaf.count;
	int err = append(edit, slot == last ? new : entries[last - 1]);

	while (!err && last-- > slot)
		err = overwrite(edit, &entries[last], last == slot ? new : entries[last - 1]);
	return err;
}

static unsigned long end_of(const struct frame_entry *entry)
{
	return entry->start + entry->size;
}

/*
 * An entry can grow only upwards by one write, so one just below the program leaves room at
 * once.
 */
static int add_region(struct tree_edit *edit, struct guide_region region)
{
	struct frame_entry *first = edit->leaf.entries, *end = first + edit->leaf.count,
				    *next = first;
	bool is_full = edit->leaf.count == ARRAY_SIZE(edit->leaf.entries);

	while (next < end && (!next->size || end_of(next) <= region.start))
		next++;
	if (next < end && next->start < region.end && next->record == edit->record)
		return 0;
	if (next > first && next[-1].record == edit->record && next[-1].size &&
	    (is_full || region.start - end_of(next - 1) <= MAX_BRIDGED_BYTES))
		return set_word(edit, &next[-1].size, region.end - next[-1].start);
	if (is_full)
		return log_error(ENOSPC,
				 "process %d has registered too many unwind tables with libgcc\n"
				 "use --entry-only", edit->backend->pid);

	if (next < end && next->record != edit->record &&
	    next->start - region.end <= MAX_BRIDGED_BYTES) {
		region.start -= min(region.start, MAX_BRIDGED_BYTES);
		region.start = max(region.start, next > first ? end_of(next - 1) : 1);
		region.end = next->start;
	}
	return insert(edit, next - first,
		      (struct frame_entry){ region.start, region.end - region.start,
					    edit->record });
}

/* A tracer may have been killed before it had added all the regions of an earlier guide. */
int tree__link(const struct route *route, struct backend *backend, struct guide guide,
	       unsigned long record)
{
	struct tree_edit edit = { route, backend, record, {} };
	struct guide_region region;
	int err = 0;

	if (!frame_leaf__read(&edit.leaf, route->process, route->address))
		return log_error(EAGAIN, "process %d changed its unwind tables during the attach\n"
				 "try again", backend->pid);
	do {
		for (unsigned long i = 0; !err && i < guide.nr_regions &&
		     !process__read(route->process, (unsigned long)&guide.regions[i], &region,
				    sizeof(region)); i++)
			err = add_region(&edit, region);
	} while (!err && guide__step_back(&guide, route->process));
	return err;
}
