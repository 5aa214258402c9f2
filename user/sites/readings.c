// SPDX-License-Identifier: GPL-2.0
/*
 * Goes wherever the processor could from each function, and notes how it would read the bytes.
 *
 * The one step that may be wrong is to go on after a call: if the callee never returns, literals or
 * another function may follow. Such a step therefore waits until all other code has claimed its
 * bytes, and is taken only if what follows agrees with those claims. A reading never replaces
 * another, so bytes that were once seen to start an instruction are never ruled out.
 */
#include "arch/arch.h"
#include "arch/effects.h"
#include "elf/file.h"
#include "sites/readings.h"
#include "util/alloc.h"

#define UNIT		2
#define MAX_TRIAL_STEPS	256

#define READ_AS_START	BIT(0)
#define READ_AS_THUMB	BIT(1)	/* the start of a Thumb instruction */
#define READ_AS_REST	BIT(2)	/* of an instruction */
#define READ_AS_DATA	BIT(3)

struct readings {
	u64 start;
	u64 count;
	u8 marks[];		/* for each UNIT of bytes */
};

/* Addresses have their Thumb bits. */
struct code_reader {
	const struct image *image;
	struct readings *readings;
	u64 *targets;
	size_t nr_targets;
	u64 *returns;
	size_t nr_returns;
};

static bool covers(const struct readings *readings, u64 address)
{
	return (address - readings->start) / UNIT < readings->count;
}

static u8 marks_at(const struct readings *readings, u64 address)
{
	return covers(readings, address) ? readings->marks[(address - readings->start) / UNIT] : 0;
}

static void mark(struct readings *readings, u64 address, size_t size, u8 reading)
{
	for (u64 at = address; at < address + size && covers(readings, at); at += UNIT)
		readings->marks[(at - readings->start) / UNIT] |= reading;
}

static u8 start_mark(u64 address)
{
	return address & 1 ? READ_AS_THUMB : READ_AS_START;
}

static void mark_literals(struct readings *readings, const struct effects *effects)
{
	const struct action *first = effects->actions;

	if (!effects->nr_actions || first->kind != ACTION_ADD || first->reg != EFFECT_ADDRESS ||
	    first->base != EFFECT_ORIGIN || first->index != EFFECT_ZERO)
		return;
	for (const struct action *load = first; load < first + effects->nr_actions; load++) {
		if (load->kind == ACTION_LOAD && load->base == EFFECT_ADDRESS)
			mark(readings, first->number + load->number, load->size, READ_AS_DATA);
	}
}

static void add_target(struct code_reader *reader, u64 address)
{
	if (!(marks_at(reader->readings, address) & start_mark(address)))
		*array_append(reader->targets, reader->nr_targets) = address;
}

/* A table ends before the first of its cases, whatever number was compared. */
static void read_table(struct code_reader *reader, struct code table, size_t width, u32 nr_cases)
{
	size_t size = min(table.size, width * nr_cases);

	for (size_t at = 0; at + width <= size; at += width) {
		size_t distance = (size_t)UNIT * (width == 1 ? code__u8(table, at) :
							       code__u16(table, at));

		if (distance < at + width)
			break;
		size = min(size, distance);
		mark(reader->readings, table.address + at, width, READ_AS_DATA);
		add_target(reader, (table.address + distance) | table.thumb);
	}
}

static u64 target_of(const struct effects *effects)
{
	return (u32)effects->actions[effects->nr_actions - 1].number;
}

/* Whether the next instruction is certain to be code. */
static bool goes_on(const struct effects *effects)
{
	return effects->passage == PASS_ON || effects->passage == PASS_BRANCH ||
	       effects->condition != EFFECT_ALWAYS;
}

static void note_ways(struct code_reader *reader, const struct effects *effects, struct code next,
		      u32 nr_cases)
{
	if (effects->direct)
		add_target(reader, target_of(effects));
	if (effects->passage == PASS_TABLE)
		read_table(reader, next, effects->table_width, nr_cases);
	else if (effects->passage == PASS_CALL)
		*array_append(reader->returns, reader->nr_returns) = next.address | next.thumb;
}

/* @effects keeps the state of an IT block from one instruction to the next. */
static size_t decode(const struct code_reader *reader, struct code code, struct effects *effects)
{
	if (!covers(reader->readings, code.address))
		return 0;
	return effects__decode(effects, image__arch(reader->image)->effects, code,
			       effects->if_then);
}

static void read_from(struct code_reader *reader, u64 address)
{
	struct code code = image__code(reader->image, address & ~1ULL, address & 1);
	struct readings *readings = reader->readings;
	struct effects effects = {};
	u32 nr_cases = 0;

	while (!(marks_at(readings, code.address) & start_mark(address))) {
		size_t size = decode(reader, code, &effects);

		if (!size)
			return;
		mark(readings, code.address, UNIT, start_mark(address));
		/* A linker turns a jump to a missing weak function into a nop, literals or not. */
		if (marks_at(readings, code.address) & READ_AS_DATA)
			return;
		mark(readings, code.address + UNIT, size - UNIT, READ_AS_REST);
		mark_literals(readings, &effects);
		nr_cases = effects.nr_cases ?: nr_cases;
		code = code__skip(code, size);
		note_ways(reader, &effects, code, nr_cases);
		if (!goes_on(&effects))
			return;
	}
}

/* Whether the code from @address to its next jump or call agrees with all that has been read. */
static bool fits_in(const struct code_reader *reader, u64 address)
{
	struct code code = image__code(reader->image, address & ~1ULL, address & 1);
	const struct readings *readings = reader->readings;
	struct effects effects = {};

	for (int i = 0; i < MAX_TRIAL_STEPS && !marks_at(readings, code.address); i++) {
		size_t size = decode(reader, code, &effects);

		if (!size || (size > UNIT && marks_at(readings, code.address + UNIT)))
			return false;
		if (effects.direct && (readings__rule_out(readings, target_of(&effects)) ||
				       !image__code(reader->image, target_of(&effects),
						    false).size))
			return false;
		if (!goes_on(&effects))
			return true;
		code = code__skip(code, size);
	}
	return marks_at(readings, code.address) & start_mark(address);
}

struct readings *image__read_code(const struct image *image)
{
	u64 start = ALIGN_DOWN(image->functions[0].address, UNIT);
	struct code last = image__code(image, image->functions[image->nr_functions - 1].address,
				       false);
	u64 count = min(last.address + last.size - start, (u64)image->file->size) / UNIT;
	struct code_reader reader = { .image = image };

	reader.readings = zalloc(1, sizeof(*reader.readings) + count);
	reader.readings->start = start;
	reader.readings->count = count;
	for (size_t i = 0; i < image->nr_functions; i++)
		add_target(&reader, image->functions[i].address | image->functions[i].thumb);
	while (reader.nr_targets || reader.nr_returns) {
		if (reader.nr_targets)
			read_from(&reader, reader.targets[--reader.nr_targets]);
		else if (fits_in(&reader, reader.returns[--reader.nr_returns]))
			read_from(&reader, reader.returns[reader.nr_returns]);
	}
	free(reader.targets);
	free(reader.returns);
	return reader.readings;
}

bool readings__rule_out(const struct readings *readings, u64 address)
{
	u8 marks = marks_at(readings, address);

	return marks && !(marks & start_mark(address));
}
