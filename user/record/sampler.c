// SPDX-License-Identifier: GPL-2.0
#include "abi/codec.h"
#include "record/sampler.h"

/* That makes about one call in forty. */
#define BYTES_PER_SAMPLE	256
#define MIN_SAMPLES		32U
#define MAX_SAMPLES		1024U

void sampler__add_events(struct sampler *sampler, const u16 *records, size_t size)
{
	size_t wanted = min(max(size / BYTES_PER_SAMPLE, (size_t)MIN_SAMPLES), (size_t)MAX_SAMPLES);
	size_t end = size / sizeof(u16), first = 0, next, count = 0;
	u32 ids[MAX_SAMPLES];
	u64 weight;

	if (end >= NOTE_HEADER_SIZE && is_note(records, NOTE_SYNC))
		first = record_size(records);
	/* An entry has three halfwords at most. */
	for (next = first; count < wanted && next + 3 <= end; next += record_size(records + next)) {
		if (record_is_entry(records + next))
			ids[count++] = entry_call(records + next) & ENTRY_ID_MASK;
	}
	if (!count)
		return;
	weight = ((u64)(end - first) << TALLY_SHIFT) / (min(next, end) - first);
	while (count)
		map__get(&sampler->recorded, ids[--count])->number += weight;
}

void sampler__add_call(struct sampler *sampler, u32 id)
{
	map__get(&sampler->recorded, id)->number += BIT(TALLY_SHIFT);
}

void sampler__add_left_out(struct sampler *sampler, const struct backend *backend)
{
	struct left_out_samples now;
	u32 count, calls;

	if (process__read(backend->process, (unsigned long)&backend->runtime.state->left_out, &now,
			  sizeof(now)))
		return;
	count = min(now.count - sampler->samples_seen, (u32)NR_LEFT_OUT_SAMPLES);
	calls = now.calls - sampler->left_out_seen;
	for (u32 i = 1; i <= count; i++)
		map__get(&sampler->left_out,
			 now.ids[(now.count - i) % NR_LEFT_OUT_SAMPLES])->number +=
			((u64)calls << TALLY_SHIFT) / count;
	sampler->left_out_seen = now.calls;
	sampler->samples_seen = now.count;
}

void sampler__clear(struct sampler *sampler)
{
	map__clear(&sampler->recorded);
	map__clear(&sampler->left_out);
}
