// SPDX-License-Identifier: GPL-2.0
#include "trace/index.h"
#include "util/alloc.h"

/* Reading so much more than is needed costs no more than a seek. */
#define SECTION_SIZE	(16U << 10)
#define RUN_SIZE_LIMIT	(256U << 10)
#define FULL_COUNT	1024

static const struct reading_span always = { 0, ~0ULL };

struct reading_span timed_element__span(u32 type, const void *element)
{
	struct timed_element head;
	u32 flags = 0;

	memcpy(&head, element, sizeof(head));
	if (type == CHUNK_SWITCHES)
		memcpy(&flags, element + sizeof(head), sizeof(flags));
	/* Switches may have been lost at any time before. */
	if (flags & SWITCH_AFTER_LOSS || head.span.until < head.span.from)
		return always;
	return head.span;
}

static struct reading_span span_of_elements(u32 type, const void *payload, size_t size)
{
	struct reading_span span = { ~0ULL, 0 };
	u32 step = timed_chunk__element_size(type, payload, size);

	if (!step || size == sizeof(step))
		return always;
	for (size_t at = sizeof(step); at < size; at += step)
		reading_span__join(&span, timed_element__span(type, payload + at));
	return span;
}

static void mark_probes(struct index_builder *index, u64 mark)
{
	struct reading_span span;

	if (!probe_index__mark(&index->probes, mark, &span))
		return;
	if (index->probes_entry.kind == INDEX_PROBES)
		reading_span__join(&index->probes_entry.span, span);
	else
		index->probes_entry = (struct index_entry){ .kind = INDEX_PROBES, .span = span };
}

/* The first mark after a description ends the events of a vfork child, so it is always read. */
static struct reading_span span_of_mark(struct index_builder *index, const void *payload)
{
	struct reading_span span = { index->last_mark, index->last_mark };

	memcpy(&index->last_mark, payload, sizeof(index->last_mark));
	reading_span__join(&span, (struct reading_span){ index->last_mark, index->last_mark });
	if (index->keeps_mark)
		span = always;
	index->keeps_mark = false;
	mark_probes(index, index->last_mark);
	return span;
}

struct index_entry index_builder__describe(struct index_builder *index, u32 type, u32 stream,
					   const void *payload, size_t size)
{
	struct index_entry entry = { .kind = INDEX_TIMED, .span = always };

	if (type == CHUNK_MARK && size >= sizeof(u64))
		entry.span = span_of_mark(index, payload);
	else if (type == CHUNK_PROBES)
		entry.span = probe_index__add(&index->probes, stream, payload, size);
	else if (is_timed_chunk(type))
		entry.span = span_of_elements(type, payload, size);
	else
		index->keeps_mark = true;
	return entry;
}

static enum index_kind class_of(const struct index_entry *entry)
{
	return entry->kind == INDEX_SYNC ? INDEX_EVENTS : entry->kind;
}

static struct index_entry *find_in_section(struct index_builder *index,
					   const struct index_entry *like)
{
	for (u32 i = index->section; i < index->count; i++) {
		struct index_entry *entry = &index->entries[i];

		if (class_of(entry) == class_of(like) && entry->stream == like->stream)
			return entry;
	}
	return NULL;
}

static void add_probes_entry(struct index_builder *index, struct chunk_place place)
{
	struct index_entry *entry = &index->probes_entry, *same;

	if (entry->kind != INDEX_PROBES)
		return;
	same = find_in_section(index, entry);
	entry->place = place;
	if (same)
		reading_span__join(&same->span, entry->span);
	else
		*array_append(index->entries, index->count) = *entry;
	*entry = (struct index_entry){};
}

/* A section is small, or else has the events of one stream and nothing more. */
void index_builder__add(struct index_builder *index, struct index_entry entry, size_t size)
{
	struct index_entry *same = find_in_section(index, &entry);
	bool goes_on = same && entry.kind != INDEX_TIMED && index->count - index->section == 1;

	if (!index->count ||
	    index->section_size + size > (goes_on ? RUN_SIZE_LIMIT : SECTION_SIZE)) {
		index->section = index->count;
		index->section_size = 0;
		same = NULL;
	} else {
		entry.place = index->entries[index->section].place;
	}
	index->section_size += size;
	if (!same)
		*array_append(index->entries, index->count) = entry;
	else if (entry.kind == INDEX_TIMED)
		reading_span__join(&same->span, entry.span);
	add_probes_entry(index, entry.place);
}

void index_builder__end(struct index_builder *index, struct chunk_place place)
{
	mark_probes(index, ~0ULL);
	add_probes_entry(index, index->count ? index->entries[index->section].place : place);
}

bool index_builder__is_full(const struct index_builder *index)
{
	return index->count >= FULL_COUNT;
}

void *index_builder__take(struct index_builder *index, struct chunk_place place, size_t *size)
{
	struct index_head head = { index->previous, sizeof(struct index_entry) };
	size_t bytes = index->count * sizeof(struct index_entry);
	void *payload = memcpy(resize(NULL, 1, sizeof(head) + bytes), &head, sizeof(head));

	if (bytes)
		memcpy(payload + sizeof(head), index->entries, bytes);
	*size = sizeof(head) + bytes;
	index->previous = place;
	index->count = 0;
	index->section = 0;
	return payload;
}

void index_builder__free(struct index_builder *index)
{
	probe_index__free(&index->probes);
	free(index->entries);
}
