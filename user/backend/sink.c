// SPDX-License-Identifier: GPL-2.0
#include "abi/codec.h"
#include "backend/sink.h"

#define ANNOUNCE_BYTES 0x10000

void sink__count_calls(struct sink *sink)
{
	sink->counts_calls = true;
}

static u32 count_calls(const u16 *next, const u16 *end)
{
	u32 calls = 0;

	while (next < end) {
		if (*next < EVENT_ENTRY) {
			next++;
		} else if (likely(*next < EVENT_EPOCH)) {
			calls++;
			next += 2;
		} else if (end - next >= NOTE_HEADER_SIZE) {
			calls += record_is_entry(next);
			next += record_size(next);
		} else {
			break;
		}
	}
	return calls;
}

int sink__events(struct sink *sink, u32 ring, const u16 *records, size_t size)
{
	if (sink->counts_calls)
		sink->calls += count_calls(records, records + size / sizeof(*records));
	sink->bytes += size;
	return sink->ops->events(sink, ring, records, size);
}

int sink__probe(struct sink *sink, const struct trace_probe *probe)
{
	sink->calls += probe->function != TRACE_PROBE_RETURN;
	sink->bytes += sizeof(*probe);
	return sink->ops->probe(sink, probe);
}

void sink__announce(struct sink *sink, bool at_once)
{
	u64 room = sink->bytes - sink->announced_bytes;

	if (sink->backend && (at_once ? room || sink->waits_for_room : room >= ANNOUNCE_BYTES)) {
		sink->waits_for_room = false;
		sink->backend->ops->progress(sink->backend);
		sink->announced_bytes = sink->bytes;
	}
}
