// SPDX-License-Identifier: GPL-2.0
/*
 * Patches live text, and puts it back.
 *
 * Bytes are written while every CPU is held in stop_machine(), so that no thread
 * fetches half of a patch. That holds up real-time tasks too, so all that can
 * sleep or fault is done beforehand, and each stop writes only a few patches.
 * One that replaces several instructions is left out if a thread is among them.
 */
#include <linux/delay.h>
#include <linux/ktime.h>
#include <linux/slab.h>
#include <linux/stop_machine.h>
#include <linux/string.h>

#include "inside.h"
#include "recording.h"

#define PATCHES_PER_STOP	64
#define PAGES_PER_STOP		32
#define STOP_ATTEMPTS		4
#define RESTORE_ATTEMPTS	100
#define REQUEST_FLAGS \
	(SLEDTRACE_PATCH_DATA | SLEDTRACE_PATCH_BUSY | SLEDTRACE_PATCH_UNLESS_NOTICE)

struct patch_set {
	struct list_head node;
	struct sledtrace_patch *patches;
	u32 count;
};

/* One walk through some patches, which writes or restores them. */
struct pass {
	struct sledtrace_patch *patches;
	u32 count;
	u32 next;
	bool restoring;
	bool mismatch;			/* the text of some was not as it should be */
	struct threads *threads;	/* NULL when restoring: a branch has no inside */
};

/* The patches of one stop, and the pinned pages that they lie in, by rising address. */
struct stop {
	struct sledtrace_patch *patches;
	u32 nr_patches;
	struct threads *threads;	/* if any patch has inner addresses */
	const struct sledtrace_notices *notices;	/* unless restoring */
	u32 attempts;
	bool put_off;			/* nothing was written, for doubt about those */
	unsigned long addresses[PAGES_PER_STOP];
	struct page *pages[PAGES_PER_STOP];
	u32 nr_pages;
	bool restoring;
	bool mismatch;
	atomic_t arrived;
	bool written;
};

static struct page *page_at(const struct stop *stop, unsigned long address)
{
	u32 i = 0;

	while (stop->addresses[i] != (address & PAGE_MASK))
		i++;
	return stop->pages[i];
}

/* How much of @size bytes at @address lies in one page. A patch may straddle two. */
static size_t piece_size(unsigned long address, size_t size)
{
	return min_t(size_t, size, PAGE_SIZE - offset_in_page(address));
}

static bool text_equals(const struct stop *stop, unsigned long address, const u8 *bytes,
			size_t size)
{
	bool equal = true;

	while (size && equal) {
		size_t piece = piece_size(address, size);
		u8 *text = kmap_local_page(page_at(stop, address));

		equal = !memcmp(text + offset_in_page(address), bytes, piece);
		kunmap_local(text);
		address += piece;
		bytes += piece;
		size -= piece;
	}
	return equal;
}

static void text_write(const struct stop *stop, unsigned long address, const u8 *bytes,
		       size_t size)
{
	while (size) {
		size_t piece = piece_size(address, size);

		cache_write_code(page_at(stop, address), address, bytes, piece);
		address += piece;
		bytes += piece;
		size -= piece;
	}
}

/* Text that is not as we left it belongs to someone else by now, and stays. */
static void write_patches(struct stop *stop)
{
	bool overtaken = stop->notices &&
			 READ_ONCE(stop->notices->posted) != READ_ONCE(stop->notices->taken);
	u32 i;

	for (i = 0; i < stop->nr_patches; i++) {
		struct sledtrace_patch *patch = &stop->patches[i];
		const u8 *from = stop->restoring ? patch->hooked : patch->expected;
		const u8 *to = stop->restoring ? patch->original : patch->hooked;

		if (overtaken && (patch->flags & SLEDTRACE_PATCH_UNLESS_NOTICE))
			patch->flags |= SLEDTRACE_PATCH_BUSY;
		if (patch->flags & SLEDTRACE_PATCH_BUSY)
			continue;
		if (text_equals(stop, patch->address, from, patch->size))
			text_write(stop, patch->address, to, patch->size);
		else
			stop->mismatch = true;
	}
}

/* Marks the patches that are busy: in the end, all that may be. False to try again instead. */
static bool settle_inner(struct stop *stop)
{
	u32 i;

	if (threads_check(stop->threads, stop->patches, stop->nr_patches))
		return true;
	if (++stop->attempts < STOP_ATTEMPTS)
		return false;
	for (i = 0; i < stop->nr_patches; i++) {
		if (stop->patches[i].inner)
			stop->patches[i].flags |= SLEDTRACE_PATCH_BUSY;
	}
	return true;
}

/* Runs on every CPU. The first to arrive writes; all then drop what they had fetched. */
static int stopped_cpu(void *arg)
{
	struct stop *stop = arg;

	if (atomic_inc_return(&stop->arrived) == 1) {
		stop->put_off = stop->threads && !settle_inner(stop);
		if (!stop->put_off)
			write_patches(stop);
		/* Pairs with the acquire below. */
		smp_store_release(&stop->written, true);
	}
	/* Pairs with the release above. */
	while (!smp_load_acquire(&stop->written))
		cpu_relax();
	cache_sync_cpu(NULL);
	return 0;
}

static int pin_page(struct mm_struct *mm, struct stop *stop, unsigned long address, u32 flags)
{
	struct page *page;

	address &= PAGE_MASK;
	if (stop->nr_pages && stop->addresses[stop->nr_pages - 1] == address)
		return 0;

	page = target_pin(mm, address, flags & SLEDTRACE_PATCH_DATA ? VM_READ : VM_EXEC);
	if (IS_ERR(page))
		return PTR_ERR(page);
	stop->addresses[stop->nr_pages] = address;
	stop->pages[stop->nr_pages++] = page;
	return 0;
}

static void note_pause(struct recording *rec, u64 start, u64 end)
{
	struct sledtrace_pauses *pauses = &rec->pauses;
	struct sledtrace_pause *last = &pauses->all[SLEDTRACE_MAX_PAUSES - 1];

	rec->stall_ns = max(rec->stall_ns, end - start);
	if (pauses->count < SLEDTRACE_MAX_PAUSES)
		pauses->all[pauses->count++] = (struct sledtrace_pause){ start, end };
	else
		*last = (struct sledtrace_pause){ start - (last->end_ns - last->start_ns), end };
}

static void run_stop(struct recording *rec, struct stop *stop, struct pass *pass)
{
	if (rec->area && !pass->restoring)
		stop->notices = &rec->area->shared->notices;
	if (has_inner(stop->patches, stop->nr_patches))
		stop->threads = pass->threads;
	do {
		u64 start;

		if (stop->threads)
			threads_survey(stop->threads, stop->patches, pass->count - pass->next);
		atomic_set(&stop->arrived, 0);
		stop->written = false;
		start = ktime_get_ns();
		stop_machine(stopped_cpu, stop, cpu_online_mask);
		note_pause(rec, start, ktime_get_ns());
	} while (stop->put_off);
	pass->mismatch |= stop->mismatch;
}

/* Writes the next few patches of @pass. Returns how many, or why the first cannot be pinned. */
static int patch_some(struct recording *rec, struct pass *pass)
{
	struct stop stop = { .patches = pass->patches + pass->next, .restoring = pass->restoring };
	u32 count = min_t(u32, pass->count - pass->next, PATCHES_PER_STOP);
	int err = 0;

	while (stop.nr_patches < count && stop.nr_pages + 2 <= PAGES_PER_STOP) {
		const struct sledtrace_patch *patch = &stop.patches[stop.nr_patches];

		err = pin_page(rec->mm, &stop, patch->address, patch->flags) ?:
		      pin_page(rec->mm, &stop, patch->address + patch->size - 1, patch->flags);
		if (err)
			break;
		stop.nr_patches++;
	}

	if (stop.nr_patches)
		run_stop(rec, &stop, pass);

	while (stop.nr_pages--) {
		set_page_dirty_lock(stop.pages[stop.nr_pages]);
		unpin_user_page(stop.pages[stop.nr_pages]);
	}
	cond_resched();
	return stop.nr_patches ?: err;
}

static int apply_pass(struct recording *rec, void *arg)
{
	struct pass *pass = arg;
	int done = 0;

	pass->threads = threads_create(rec->mm);
	if (!pass->threads)
		return -ENOMEM;
	while (pass->next < pass->count && !pass->mismatch && done >= 0) {
		done = patch_some(rec, pass);
		pass->next += max(done, 0);
	}
	threads_destroy(pass->threads);
	return pass->mismatch ? -ESTALE : min(done, 0);
}

/* Code that has been unmapped needs no restoring. A hook that stays is inert. */
static int restore_set(struct recording *rec, void *arg)
{
	struct patch_set *set = arg;
	struct pass pass = { .patches = set->patches, .count = set->count, .restoring = true };
	u32 attempts = 0;

	while (pass.next < pass.count) {
		int done = patch_some(rec, &pass);

		if (done == -ENOMEM && ++attempts < RESTORE_ATTEMPTS)
			msleep(20);
		else
			pass.next += max(done, 1);
	}
	return 0;
}

static bool patches_valid(const struct sledtrace_patch *patches, u32 count)
{
	u64 free_from = 0;
	u32 i;

	for (i = 0; i < count; i++) {
		const struct sledtrace_patch *patch = &patches[i];

		if ((patch->flags & ~REQUEST_FLAGS) || patch->size > SLEDTRACE_PATCH_BYTES ||
		    patch->address < free_from || !target_range_ok(patch->address, patch->size))
			return false;
		free_from = patch->address + patch->size;
	}
	return true;
}

static void drop_set(struct recording *rec, struct patch_set *set)
{
	if (set->count)
		target_call(rec, restore_set, set);
	kvfree(set->patches);
	kfree(set);
}

/* Keeps in @set what @pass has written, and tells the caller what it has not. */
static int settle_set(struct patch_set *set, const struct pass *pass,
		      struct sledtrace_patch __user *request)
{
	int err = 0;
	u32 i;

	for (i = 0; i < pass->next; i++) {
		const struct sledtrace_patch *patch = &pass->patches[i];

		if (patch->flags & SLEDTRACE_PATCH_BUSY)
			err = put_user(patch->flags, &request[i].flags) ?: err;
		else
			set->patches[set->count++] = *patch;
	}
	return err;
}

int patch_apply(struct recording *rec, const struct sledtrace_patches *request)
{
	struct sledtrace_patch __user *user = u64_to_user_ptr(request->patches);
	struct pass pass = { .count = request->count };
	struct patch_set *set;
	int err;

	if (request->flags || !request->count || request->count > SLEDTRACE_MAX_PATCHES)
		return -EINVAL;
	pass.patches = vmemdup_user(user, request->count * sizeof(*user));
	if (IS_ERR(pass.patches))
		return PTR_ERR(pass.patches);

	set = kzalloc(sizeof(*set), GFP_KERNEL);
	if (!set) {
		kvfree(pass.patches);
		return -ENOMEM;
	}
	set->patches = pass.patches;

	err = patches_valid(pass.patches, pass.count) ? target_call(rec, apply_pass, &pass) : -EINVAL;
	err = settle_set(set, &pass, user) ?: err;
	if (err || !set->count)
		drop_set(rec, set);
	else
		list_add(&set->node, &rec->patch_sets);
	return err;
}

int patch_forget(struct recording *rec, const struct sledtrace_range *range)
{
	struct patch_set *set, *next;

	if (!target_range_ok(range->address, range->size))
		return -EINVAL;
	list_for_each_entry_safe(set, next, &rec->patch_sets, node) {
		u32 count = set->count, i;

		for (set->count = 0, i = 0; i < count; i++) {
			if (set->patches[i].address - range->address >= range->size)
				set->patches[set->count++] = set->patches[i];
		}
		if (!set->count) {
			list_del(&set->node);
			drop_set(rec, set);
		}
	}
	return 0;
}

void patch_restore(struct recording *rec)
{
	struct patch_set *set, *next;

	list_for_each_entry_safe(set, next, &rec->patch_sets, node) {
		list_del(&set->node);
		drop_set(rec, set);
	}
}
