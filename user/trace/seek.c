// SPDX-License-Identifier: GPL-2.0
/*
 * The index is read twice, a piece at a time: backwards to find where each stream must be taken
 * up, and then forwards along with the file.
 *
 * A sync note lists only the innermost calls of a deep stack. The others were open at the entry of
 * the outermost that it lists, so the stretch around that entry is decoded first; and so on.
 *
 * It lists no uprobe calls. If the index says that some may be open at the window's start, the
 * reading begins before the entry of the oldest.
 */
#include "trace/seek.h"
#include "trace/window.h"
#include "util/alloc.h"

struct byte_range {
	u64 start, end;		/* it starts with a sync note, or at 0 */
};

struct stream_route {
	struct byte_range *ranges;	/* the latest first */
	u32 nr_ranges;
	bool has_begun;			/* the last of them */

	/* While the route is planned. */
	u64 before;			/* the time that the next sync note must precede */
	bool has_margin, is_planned;
};

struct index_piece {
	struct chunk_place place;
	u8 *payload;
	struct index_head head;
	u32 count;
};

struct seeker {
	struct chunks *chunks;
	const struct trace *trace;
	u64 from;			/* the time from which on all is needed */
	struct map routes;
	struct chunk_place *places;	/* of the pieces that are yet to come, the latest first */
	u32 nr_places;
	struct index_piece piece;
	u32 first, end;			/* the entries of the current section */
};

static bool load_piece(struct seeker *seeker, struct chunk_place place)
{
	struct index_piece *piece = &seeker->piece;
	size_t size;

	free(piece->payload);
	*piece = (struct index_piece){ .place = place };
	piece->payload = chunks__fetch(seeker->chunks, place, CHUNK_INDEX, &size);
	if (!piece->payload || size < sizeof(piece->head))
		return false;
	memcpy(&piece->head, piece->payload, sizeof(piece->head));
	if (piece->head.entry_size < sizeof(struct index_entry) || piece->head.entry_size % 4 ||
	    piece->head.previous.offset >= place.offset)
		return false;
	piece->count = (size - sizeof(piece->head)) / piece->head.entry_size;
	return true;
}

static const struct index_entry *entry_at(const struct index_piece *piece, size_t index)
{
	return (const void *)(piece->payload + sizeof(piece->head) + index * piece->head.entry_size);
}

static struct stream_route *route_of(struct seeker *seeker, u32 stream)
{
	struct map_entry *entry = map__get(&seeker->routes, stream);
	struct stream_route *route = entry->pointer;

	if (!route) {
		route = zalloc(1, sizeof(*route));
		route->before = seeker->from;
		array_append(route->ranges, route->nr_ranges)->end = ~0ULL;
		entry->pointer = route;
	}
	return route;
}

/* The first note that would do is passed over: a gap or a wait before it may last beyond it. */
static void plan_with(struct seeker *seeker, const struct index_entry *sync)
{
	struct stream_route *route = route_of(seeker, sync->stream);
	struct byte_range *range = &route->ranges[route->nr_ranges - 1];
	u64 time = trace__time(seeker->trace, sync->span.until);

	if (route->is_planned)
		return;
	if (time > route->before && route->nr_ranges > 1)
		range->end = sync->place.offset;
	if (time >= route->before)
		return;
	if (!route->has_margin) {
		route->has_margin = true;
		route->before = time;
		return;
	}
	if (route->nr_ranges > 1 && range->end == range[-1].start) {
		range--;
		route->nr_ranges--;
	}
	range->start = sync->place.offset;
	route->is_planned = !sync->span.from;
	route->before = trace__time(seeker->trace, sync->span.from);
	if (!route->is_planned)
		array_append(route->ranges, route->nr_ranges)->end = sync->place.offset;
}

static void forget_routes(struct seeker *seeker)
{
	map__for_each(&seeker->routes, entry) {
		free(((struct stream_route *)entry->pointer)->ranges);
		free(entry->pointer);
	}
	map__clear(&seeker->routes);
}

/* From the last piece, at @place, to the first. Lowers @from to where uprobes need it. */
static bool plan_routes(struct seeker *seeker, struct chunk_place place, u64 *from)
{
	const struct trace *trace = seeker->trace;

	forget_routes(seeker);
	seeker->from = *from;
	for (seeker->nr_places = 0; place.offset; place = seeker->piece.head.previous) {
		if (!load_piece(seeker, place))
			return false;
		*array_append(seeker->places, seeker->nr_places) = place;
		for (u32 i = seeker->piece.count; i--;) {
			const struct index_entry *entry = entry_at(&seeker->piece, i);

			if (entry->kind == INDEX_SYNC)
				plan_with(seeker, entry);
			else if (entry->kind == INDEX_PROBES &&
				 trace__time(trace, entry->span.until) >= trace->window.from)
				*from = min(*from, trace__time(trace, entry->span.from));
		}
	}
	return true;
}

struct seeker *seeker__new(struct chunks *chunks, struct trace *trace)
{
	struct chunk_place place = chunks__find_index(chunks);
	u64 from = trace->window.from;
	struct seeker *seeker;

	if (!place.offset)
		return NULL;
	seeker = zalloc(1, sizeof(*seeker));
	seeker->chunks = chunks;
	seeker->trace = trace;
	if (!plan_routes(seeker, place, &from) ||
	    (from < seeker->from && !plan_routes(seeker, place, &from))) {
		seeker__free(seeker);
		return NULL;
	}
	trace->window.hits_from = from;
	/* The first piece is at hand. */
	seeker->nr_places--;
	return seeker;
}

void seeker__free(struct seeker *seeker)
{
	if (!seeker)
		return;
	forget_routes(seeker);
	free(seeker->piece.payload);
	free(seeker->places);
	free(seeker);
}

/* @offset never goes back. */
static bool is_on_route(struct stream_route *route, u64 offset)
{
	while (route->nr_ranges && route->ranges[route->nr_ranges - 1].end <= offset) {
		route->nr_ranges--;
		route->has_begun = false;
	}
	return route->nr_ranges && route->ranges[route->nr_ranges - 1].start <= offset;
}

static bool needs_section(struct seeker *seeker)
{
	const struct trace *trace = seeker->trace;

	for (u32 i = seeker->first; i < seeker->end; i++) {
		const struct index_entry *entry = entry_at(&seeker->piece, i);

		if (entry->kind == INDEX_TIMED) {
			if (trace__time(trace, entry->span.from) <= trace->window.until &&
			    trace__time(trace, entry->span.until) >= seeker->from)
				return true;
		} else if (entry->kind <= INDEX_SYNC) {
			if (is_on_route(route_of(seeker, entry->stream), entry->place.offset))
				return true;
		} else if (entry->kind != INDEX_PROBES) {
			return true;
		}
	}
	return false;
}

/* Past the last section of a piece comes that piece itself. */
static struct chunk_place place_of(const struct index_piece *piece, u32 index)
{
	return index < piece->count ? entry_at(piece, index)->place : piece->place;
}

static bool next_section(struct seeker *seeker)
{
	const struct index_piece *piece = &seeker->piece;

	while (seeker->end >= piece->count) {
		if (!seeker->nr_places)
			break;
		seeker->end = 0;
		/* The file has changed. It is read on from here, which will show how. */
		if (!load_piece(seeker, seeker->places[--seeker->nr_places])) {
			seeker->nr_places = 0;
			seeker->piece.place.offset = 0;
		}
	}
	seeker->first = seeker->end;
	while (seeker->end < piece->count &&
	       place_of(piece, seeker->end).offset == place_of(piece, seeker->first).offset)
		seeker->end++;
	return seeker->first < seeker->end;
}

void seeker__advance(struct seeker *seeker)
{
	u64 offset = chunks__offset(seeker->chunks);

	while ((place_of(&seeker->piece, seeker->end).offset <= offset || !needs_section(seeker)) &&
	       next_section(seeker))
		;
	chunks__skip_to(seeker->chunks, place_of(&seeker->piece, seeker->first));
}

enum seek_verdict seeker__judge(struct seeker *seeker, const struct chunk *chunk)
{
	struct stream_route *route = route_of(seeker, chunk->stream);

	if (!is_on_route(route, chunk->offset))
		return SEEK_SKIP;
	if (route->has_begun || !route->ranges[route->nr_ranges - 1].start)
		return SEEK_DECODE;
	route->has_begun = true;
	return SEEK_RESUME;
}

void seeker__end_stream(struct seeker *seeker, u32 stream)
{
	route_of(seeker, stream)->nr_ranges = 0;
}
