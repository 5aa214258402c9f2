// SPDX-License-Identifier: GPL-2.0
/* Gathers all that leads to each address: calls, jumps, and pointers in code and in data. */
#include "sites/discovery/survey.h"
#include "util/alloc.h"
#include "util/search.h"

#define PAGE_BYTES 4096

static u64 word_size(const struct survey *survey)
{
	return survey->image->is_64bit ? 8 : 4;
}

static void add_pointer(struct survey *survey, u64 place, u64 value, bool is_relocated)
{
	if (extent__holds(survey->routines->text, value))
		*array_append(survey->pointers, survey->nr_pointers) =
			(struct stored_pointer){ place, value, is_relocated };
}

static void read_relocation(const struct relocation *relocation, void *context)
{
	struct survey *survey = context;

	if (relocation->type && (relocation->type == survey->arch->relative_reloc ||
				 relocation->type == survey->arch->ifunc_reloc))
		add_pointer(survey, relocation->address, relocation->has_addend ?
			    relocation->addend :
			    image__word(survey->image, relocation->address), true);
}

/* An even word is a place. An odd one is a bitmap of the words that follow the last place. */
static void read_packed_relocations(struct survey *survey)
{
	const struct image *image = survey->image;
	u64 table = image__dynamic_value(image, DT_RELR), word = word_size(survey), next = 0;
	u64 size = min(image__dynamic_value(image, DT_RELRSZ), (u64)image->file->size);

	for (u64 at = 0; at < size; at += word) {
		u64 entry = image__word(image, table + at), place = entry & 1 ? next : entry;

		next = place + (entry & 1 ? 8 * word - 1 : 1) * word;
		for (u64 bits = entry & 1 ? entry >> 1 : 1; bits; bits >>= 1, place += word) {
			if (bits & 1)
				add_pointer(survey, place, image__word(image, place), true);
		}
	}
}

static void read_words(struct survey *survey, const struct segment *segment)
{
	u64 word = word_size(survey), end = segment->address + segment->size;

	for (u64 at = ALIGN(segment->address, word); at + word <= end; at += word)
		add_pointer(survey, at, image__word(survey->image, at), false);
}

static int compare_places(const void *a, const void *b)
{
	return compare(((const struct stored_pointer *)a)->place,
		       ((const struct stored_pointer *)b)->place);
}

/* Where calls go through the GOT, and no header says where that is, any pointer may be in it. */
static void guess_got(struct survey *survey)
{
	struct routines *routines = survey->routines;

	for (size_t i = 0; i < survey->nr_pointers && survey->arch->hides_switch_tables; i++) {
		const struct stored_pointer *pointer = &survey->pointers[i];

		if (!routines->got.size &&
		    !image__code(survey->image, pointer->place, false).size &&
		    !image__binding(survey->image, pointer->place))
			map__get(&routines->locals, pointer->place)->number = pointer->value;
	}
}

void survey__read_pointers(struct survey *survey)
{
	const struct image_file *file = survey->image->file;

	image__visit_relocations(survey->image, read_relocation, survey);
	read_packed_relocations(survey);
	for (size_t i = 0; i < file->nr_segments && survey->routines->is_fixed; i++)
		read_words(survey, &file->segments[i]);
	if (survey->nr_pointers)
		qsort(survey->pointers, survey->nr_pointers, sizeof(*survey->pointers),
		      compare_places);
	guess_got(survey);
}

static struct witness *witness_of(struct survey *survey, u64 address)
{
	struct map_entry *entry = map__get(&survey->witnesses, address);

	if (!entry->pointer)
		entry->pointer = zalloc(1, sizeof(struct witness));
	return entry->pointer;
}

static void hear_jump(struct survey *survey, const struct body *body, u64 to)
{
	struct witness *witness = witness_of(survey, to);

	/* What only jumps has no part of its own to jump to. */
	witness->has_jumpers |= (witness->jumper && witness->jumper != body->start) ||
				(!body->shape.does_work && body->origin >= BODY_CALLED);
	witness->jumper = body->start;
}

static bool is_conditional(const struct body *body, u64 to)
{
	for_each_departure(departure, body) {
		if (departure->to == to && departure->kind == DEPARTURE_BRANCH)
			return true;
	}
	return false;
}

static void hear_body(struct survey *survey, const struct body *body)
{
	for_each_transfer(transfer, &body->routine) {
		if (transfer->through_slot)
			continue;
		if (!transfer->is_tail)
			witness_of(survey, transfer->to)->is_called |= body->origin > BODY_FILLER ||
								       body->shape.has_frame;
		else if ((body->origin > BODY_FILLER || !survey__has_cold_parts(survey)) &&
			 !is_conditional(body, transfer->to) &&
			 !(body->shape.falls && survey__plain(survey, transfer->to) == body->limit))
			hear_jump(survey, body, transfer->to);
	}
	for (size_t i = 0; i < body->routine.nr_taken; i++) {
		struct witness *witness;

		/* The first of two instructions that make up an address gives that of a page. */
		if (!(body->routine.taken[i] % PAGE_BYTES))
			continue;
		witness = witness_of(survey, body->routine.taken[i]);
		witness->has_takers |= witness->taker && witness->taker != body->start;
		witness->taker = body->start;
	}
}

/* Whether the word beside @pointer leads into the middle of a body, as in the table of a switch. */
static bool is_label(const struct survey *survey, const struct stored_pointer *pointer, int step)
{
	const struct stored_pointer *other = pointer + step;

	return other >= survey->pointers && other < survey->pointers + survey->nr_pointers &&
	       other->place == pointer->place + step * word_size(survey) &&
	       survey__mark(survey, other->value) & MARK_BUSY &&
	       image__thumb_bit(survey->image, other->value) ==
	       image__thumb_bit(survey->image, pointer->value) &&
	       survey__body_up_to(survey, other->value) == survey__body_up_to(survey,
									      pointer->value);
}

void survey__hear_witnesses(struct survey *survey)
{
	survey__forget_witnesses(survey);
	for_each_body(body, survey)
		hear_body(survey, body);
	for (size_t i = 0; i < survey->nr_pointers; i++) {
		const struct stored_pointer *pointer = &survey->pointers[i];
		struct witness *witness;

		/* The walk has made sense of the words among the code. */
		if (survey__mark(survey, pointer->value) & MARK_BUSY ||
		    (extent__holds(survey->routines->text, pointer->place) &&
		     survey__mark(survey, pointer->place + 2) & MARK_BUSY) ||
		    is_label(survey, pointer, -1) || is_label(survey, pointer, 1))
			continue;
		witness = witness_of(survey, pointer->value);
		witness->is_stored = true;
		witness->is_relocated |= pointer->is_relocated;
	}
}

void survey__forget_witnesses(struct survey *survey)
{
	map__for_each(&survey->witnesses, entry)
		free(entry->pointer);
	map__clear(&survey->witnesses);
}

struct witness survey__witness(const struct survey *survey, u64 address)
{
	const struct map_entry *entry = map__find(&survey->witnesses, address);

	return entry ? *(struct witness *)entry->pointer : (struct witness){};
}

u64 *survey__witnessed(const struct survey *survey, size_t *count)
{
	u64 *addresses = zalloc(survey->witnesses.count, sizeof(*addresses));

	*count = 0;
	map__for_each(&survey->witnesses, entry) {
		if (survey__has_room_at(survey, entry->key))
			addresses[(*count)++] = entry->key;
	}
	qsort(addresses, *count, sizeof(*addresses), compare_u64s);
	return addresses;
}
