// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <unistd.h>

#include "inject/audit.h"
#include "ptrace/memory.h"
#include "util/alloc.h"

#define WINDOW_BYTES 4096

/* The shortest branch. Four bytes of a longer one differ from the original too, by their first. */
struct audited {
	unsigned long address;
	u8 original[4];
};

static void extend_spans(struct audit *audit, const struct object *object, u64 address, size_t size)
{
	u64 page = sysconf(_SC_PAGESIZE);
	struct span *span;

	if (object != audit->last_object && audit->nr_spans < MAX_PATCHED_SPANS)
		audit->extents.patched[audit->nr_spans++].start = ~0UL;
	audit->last_object = object;
	span = &audit->extents.patched[audit->nr_spans - 1];
	span->start = min((u64)span->start, ALIGN_DOWN(address, page));
	span->end = max((u64)span->end, ALIGN(address + size, page));
}

void audit__add(struct audit *audit, const struct object *object, u64 address, const u8 *bytes,
		size_t size)
{
	struct audited *patch = array_append(audit->patches, audit->count);

	patch->address = address;
	memcpy(patch->original, bytes, sizeof(patch->original));
	extend_spans(audit, object, address, size);
}

void audit__add_stub(struct audit *audit, u64 address)
{
	unsigned long size = sysconf(_SC_PAGESIZE), page = ALIGN_DOWN(address, (u64)size);
	struct span *span = audit->extents.stubs;

	for (; span < audit->extents.stubs + MAX_PATCHED_SPANS; span++) {
		if (!span->end)
			*span = (struct span){ page, page };
		if (page + size >= span->start && page <= span->end) {
			*span = (struct span){ min(span->start, page),
					       max(span->end, page + size) };
			return;
		}
	}
}

static bool has_patch_in(const struct audit *audit, struct span span)
{
	for (size_t i = 0; i < audit->count; i++) {
		if (audit->patches[i].address - span.start < span.end - span.start)
			return true;
	}
	return false;
}

void audit__publish(struct audit *audit, const struct process *process, const struct gate *gate)
{
	struct span *spans = audit->extents.patched;
	int fd = memory__open(process);
	size_t kept = 0;

	for (size_t i = 0; i < audit->nr_spans; i++) {
		if (has_patch_in(audit, spans[i]))
			spans[kept++] = spans[i];
	}
	memset(spans + kept, 0, (audit->nr_spans - kept) * sizeof(*spans));
	audit->nr_spans = kept;
	audit->last_object = NULL;
	if (fd < 0)
		return;
	memory__write(fd, (unsigned long)&gate->extents, &audit->extents, sizeof(audit->extents));
	close(fd);
}

void audit__forget(struct audit *audit, u64 address, u64 size)
{
	size_t kept = 0;

	for (size_t i = 0; i < audit->count; i++) {
		if (audit->patches[i].address - address >= size)
			audit->patches[kept++] = audit->patches[i];
	}
	audit->count = kept;
}

/* The bytes to read at once: those of the patches from @first on that start on its page. */
static size_t window_of(const struct audit *audit, const struct audited *first, size_t *count)
{
	unsigned long page_end = ALIGN_DOWN(first->address, (unsigned long)WINDOW_BYTES) + WINDOW_BYTES;
	const struct audited *last = first;

	while (last + 1 < audit->patches + audit->count && last[1].address > last->address &&
	       last[1].address < page_end)
		last++;
	*count = last + 1 - first;
	return last->address + sizeof(last->original) - first->address;
}

bool audit__run(struct audit *audit, const struct process *process)
{
	u8 window[WINDOW_BYTES + sizeof(audit->patches->original)];
	size_t kept = 0, count;
	bool intact;

	for (size_t first = 0; first < audit->count; first += count) {
		unsigned long start = audit->patches[first].address;
		bool readable = !process__read(process, start, window,
					       window_of(audit, &audit->patches[first], &count));

		for (size_t i = first; i < first + count; i++) {
			struct audited patch = audit->patches[i];

			if (!readable ||
			    memcmp(window + (patch.address - start), patch.original, sizeof(patch.original)) != 0)
				audit->patches[kept++] = patch;
		}
	}
	intact = kept == audit->count;
	audit->count = kept;
	return intact;
}

void audit__free(struct audit *audit)
{
	free(audit->patches);
}
