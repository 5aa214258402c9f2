// SPDX-License-Identifier: GPL-2.0
/*
 * Patches live text, and puts it back.
 *
 * Bytes are written while every CPU is held in stop_machine(), so that no thread
 * fetches half of a patch. That holds up real-time tasks too, so all that can
 * sleep or fault is done beforehand, and each stop writes only a few patches.
 */
#include <linux/delay.h>
#include <linux/ktime.h>
#include <linux/slab.h>
#include <linux/stop_machine.h>
#include <linux/string.h>

#include "recording.h"

#define PATCHES_PER_STOP	64
#define PAGES_PER_STOP		32
#define RESTORE_ATTEMPTS	100

struct patch_set {
	struct list_head node;
	struct sledtrace_patch *patches;
	u32 nr_tried;
};

/* The patches of one stop, and the pinned pages that they lie in, by rising address. */
struct stop {
	const struct sledtrace_patch *patches;
	u32 nr_patches;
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
	u32 i;

	for (i = 0; i < stop->nr_patches; i++) {
		const struct sledtrace_patch *patch = &stop->patches[i];
		const u8 *from = stop->restoring ? patch->hooked : patch->expected;
		const u8 *to = stop->restoring ? patch->original : patch->hooked;

		if (text_equals(stop, patch->address, from, patch->size))
			text_write(stop, patch->address, to, patch->size);
		else
			stop->mismatch = true;
	}
}

/* Runs on every CPU. The first to arrive writes; all then drop what they had fetched. */
static int stopped_cpu(void *arg)
{
	struct stop *stop = arg;

	if (atomic_inc_return(&stop->arrived) == 1) {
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

/*
 * Writes the first few of @count patches. Returns how many, or why the first
 * cannot be pinned. Sets @mismatch if the text of any was not as it should be.
 */
static int patch_some(struct recording *rec, const struct sledtrace_patch *patches, u32 count,
		      bool restoring, bool *mismatch)
{
	struct stop stop = { .patches = patches, .restoring = restoring };
	int err = 0;

	count = min_t(u32, count, PATCHES_PER_STOP);
	while (stop.nr_patches < count && stop.nr_pages + 2 <= PAGES_PER_STOP) {
		const struct sledtrace_patch *patch = &patches[stop.nr_patches];

		err = pin_page(rec->mm, &stop, patch->address, patch->flags) ?:
		      pin_page(rec->mm, &stop, patch->address + patch->size - 1, patch->flags);
		if (err)
			break;
		stop.nr_patches++;
	}

	if (stop.nr_patches) {
		u64 start = ktime_get_ns();

		stop_machine(stopped_cpu, &stop, cpu_online_mask);
		rec->stall_ns = max(rec->stall_ns, ktime_get_ns() - start);
		*mismatch |= stop.mismatch;
	}

	while (stop.nr_pages--) {
		set_page_dirty_lock(stop.pages[stop.nr_pages]);
		unpin_user_page(stop.pages[stop.nr_pages]);
	}
	cond_resched();
	return stop.nr_patches ?: err;
}

struct apply_job {
	struct patch_set *set;
	u32 count;
};

static int apply_set(struct recording *rec, void *arg)
{
	struct apply_job *job = arg;
	struct patch_set *set = job->set;
	bool mismatch = false;

	while (set->nr_tried < job->count && !mismatch) {
		int done = patch_some(rec, set->patches + set->nr_tried,
				      job->count - set->nr_tried, false, &mismatch);

		if (done < 0)
			return done;
		set->nr_tried += done;
	}
	return mismatch ? -ESTALE : 0;
}

/* Code that has been unmapped needs no restoring. A hook that stays is inert. */
static int restore_set(struct recording *rec, void *arg)
{
	struct patch_set *set = arg;
	u32 next = 0, attempts = 0;
	bool mismatch = false;

	while (next < set->nr_tried) {
		int done = patch_some(rec, set->patches + next, set->nr_tried - next, true,
				      &mismatch);

		if (done == -ENOMEM && ++attempts < RESTORE_ATTEMPTS)
			msleep(20);
		else
			next += max(done, 1);
	}
	return 0;
}

static bool patches_valid(const struct sledtrace_patch *patches, u32 count)
{
	u64 free_from = 0;
	u32 i;

	for (i = 0; i < count; i++) {
		const struct sledtrace_patch *patch = &patches[i];

		if ((patch->flags & ~SLEDTRACE_PATCH_DATA) || patch->size > SLEDTRACE_PATCH_BYTES ||
		    patch->address < free_from || !target_range_ok(patch->address, patch->size))
			return false;
		free_from = patch->address + patch->size;
	}
	return true;
}

static void drop_set(struct recording *rec, struct patch_set *set)
{
	target_call(rec, restore_set, set);
	kvfree(set->patches);
	kfree(set);
}

int patch_apply(struct recording *rec, const struct sledtrace_patches *request)
{
	struct apply_job job = { .count = request->count };
	struct sledtrace_patch *patches;
	int err;

	if (request->flags || !request->count || request->count > SLEDTRACE_MAX_PATCHES)
		return -EINVAL;
	patches = vmemdup_user(u64_to_user_ptr(request->patches),
			       request->count * sizeof(*patches));
	if (IS_ERR(patches))
		return PTR_ERR(patches);

	job.set = kzalloc(sizeof(*job.set), GFP_KERNEL);
	if (!job.set) {
		kvfree(patches);
		return -ENOMEM;
	}
	job.set->patches = patches;

	err = patches_valid(patches, request->count) ? target_call(rec, apply_set, &job) : -EINVAL;
	if (err)
		drop_set(rec, job.set);
	else
		list_add(&job.set->node, &rec->patch_sets);
	return err;
}

void patch_restore(struct recording *rec)
{
	struct patch_set *set, *next;

	list_for_each_entry_safe(set, next, &rec->patch_sets, node) {
		list_del(&set->node);
		drop_set(rec, set);
	}
}
