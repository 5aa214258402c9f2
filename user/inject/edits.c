// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "inject/edits.h"
#include "util/alloc.h"
#include "util/log.h"

#define MAX_ATTEMPTS 8

void edits__add(struct edits *edits, u64 address, const void *expected, const void *bytes,
		size_t size, u32 flags)
{
	struct sledtrace_patch *patch;

	for (size_t i = 0; i < edits->count; i++) {
		if (edits->patches[i].address == address)
			return;
	}
	if (!memcmp(expected, bytes, size))
		return;
	patch = array_append(edits->patches, edits->count);
	*patch = (struct sledtrace_patch){ .address = address, .size = size, .flags = flags };
	memcpy(patch->expected, expected, size);
	memcpy(patch->hooked, bytes, size);
	memcpy(patch->original, bytes, size);
}

void edits__add_word(struct edits *edits, u64 address, unsigned long expected, unsigned long value)
{
	edits__add(edits, address, &expected, &value, sizeof(value), SLEDTRACE_PATCH_DATA);
}

void edits__clear(struct edits *edits)
{
	free(edits->patches);
	*edits = (struct edits){};
}

static int compare_edits(const void *a, const void *b)
{
	return compare(((const struct sledtrace_patch *)a)->address,
		       ((const struct sledtrace_patch *)b)->address);
}

int edits__write(struct edits *edits, struct backend *backend)
{
	int err = 0;

	if (edits->count) {
		qsort(edits->patches, edits->count, sizeof(*edits->patches), compare_edits);
		err = backend->ops->patch(backend, edits->patches, edits->count);
	}
	edits__clear(edits);
	return err;
}

int retry_while_stale(int (*attempt)(void *context), void *context)
{
	struct held_messages messages;
	int result = -ESTALE;

	for (int left = MAX_ATTEMPTS; left-- && result == -ESTALE;) {
		log_hold_back(&messages);
		result = attempt(context);
		log_let_go(&messages, result != -ESTALE || !left);
	}
	return result;
}

int replace_word(struct backend *backend, u64 address, unsigned long expected, unsigned long value)
{
	struct edits edits = {};

	edits__add_word(&edits, address, expected, value);
	return edits__write(&edits, backend);
}
