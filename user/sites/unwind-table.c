// SPDX-License-Identifier: GPL-2.0
/*
 * Each part of the code gets its rules from the first of these that has any: .eh_frame or
 * .ARM.exidx, .debug_frame, and the instructions themselves.
 */
#include "elf/file.h"
#include "elf/frames.h"
#include "sites/call-frames.h"
#include "sites/unwind-table.h"
#include "sites/walk.h"
#include "util/alloc.h"
#include "util/hash.h"
#include "util/search.h"

#define MAX_CODE_BYTES		(1U << 30)

/* Between the segments of a file that is not damaged. */
#define MAX_GAP_BYTES		(64U << 20)

/* No more than this lies between two functions only to align the second. */
#define MAX_PADDING		16

/* The C library's start-up files have no tables, and no more code than this. */
#define MAX_START_UP_BYTES	1024

struct ruled_span {
	u32 start;
	u32 end;
	u32 rule;
};

struct table_builder {
	const struct image *image;
	struct unwind_registers registers;
	struct extent code;
	struct ruled_span *spans;
	size_t nr_spans;
	size_t nr_sorted;	/* those of the earlier sources */
	struct unwind_rule *rules;
	size_t nr_rules;
	struct map rules_by_hash;
};

struct extent image__unwound_extent(const struct image *image)
{
	u64 start = image__loaded_extent(image).address, size = image__code_end(image) - start;

	if (size >= MAX_CODE_BYTES || size > (u64)image->file->size + MAX_GAP_BYTES)
		size = 0;
	return (struct extent){ start, size };
}

static u32 number_of(struct table_builder *builder, const struct unwind_rule *rule)
{
	u64 hash = hash_words((const u32 *)rule, sizeof(*rule) / sizeof(u32));
	struct map_entry *entry = map__get(&builder->rules_by_hash, hash);

	if (!entry->number ||
	    memcmp(rule, &builder->rules[entry->number - 1], sizeof(*rule)) != 0) {
		*array_append(builder->rules, builder->nr_rules) = *rule;
		entry->number = builder->nr_rules;
	}
	return entry->number - 1;
}

static void add_span(u64 start, u64 end, const struct unwind_rule *rule, void *context)
{
	struct table_builder *builder = context;
	struct ruled_span *last = builder->nr_spans > builder->nr_sorted ?
				  &builder->spans[builder->nr_spans - 1] : NULL;
	struct ruled_span span;

	if (!extent__holds(builder->code, start) || end <= start)
		return;
	span = (struct ruled_span){ start - builder->code.address,
				    min(end - builder->code.address, builder->code.size),
				    number_of(builder, rule) };
	if (last && last->end == span.start && last->rule == span.rule)
		last->end = span.end;
	else	/* NOLINTNEXTLINE(*.NonNullParamChecker): there is an array if there is a count */
		*array_append(builder->spans, builder->nr_spans) = span;
}

static int compare_spans(const void *left, const void *right)
{
	const struct ruled_span *a = left, *b = right;

	return compare(a->start, b->start) ?: compare(a->end, b->end) ?: compare(a->rule, b->rule);
}

static void end_source(struct table_builder *builder)
{
	bool is_sorted = true;

	for (size_t i = 1; i < builder->nr_spans; i++)
		is_sorted &= builder->spans[i - 1].start < builder->spans[i].start;
	if (!is_sorted)
		qsort(builder->spans, builder->nr_spans, sizeof(*builder->spans), compare_spans);
	builder->nr_sorted = builder->nr_spans;
}

static bool is_described(u64 address, void *context)
{
	const struct table_builder *builder = context;
	u64 offset = address - builder->code.address;
	size_t count = count_up_to(builder->spans, builder->nr_sorted, start, offset);

	return count && offset < builder->spans[count - 1].end;
}

static void add_entries(struct table_builder *builder, const struct frames *frames)
{
	for (size_t i = 0; i < frames->count; i++) {
		if (!is_described(frames->frames[i].address, builder))
			frames__visit_rules(frames, i, builder->image, &builder->registers,
					    add_span,
					    builder);
	}
	end_source(builder);
}

/* How much of .text has no rule. */
static u64 count_undescribed(const struct table_builder *builder)
{
	struct extent text = image__named_extent(builder->image, ".text");
	u64 from = text.address - builder->code.address, end = from + text.size, bytes = 0;

	for (size_t i = 0; i <= builder->nr_spans && from < end; i++) {
		u64 next = i < builder->nr_spans ? min((u64)builder->spans[i].start, end) : end;

		bytes += next > from + MAX_PADDING ? next - from : 0;
		from = i < builder->nr_spans ? max(from, (u64)builder->spans[i].end) : end;
	}
	return text.size ? bytes : ~0ULL;
}

static void add_sources(struct table_builder *builder)
{
	const struct image *image = builder->image;
	struct frames debug = {};
	bool lacks_much;

	add_entries(builder, &image__routines(image)->outline.frames);
	if (count_undescribed(builder) > MAX_START_UP_BYTES)
		frames__read_debug(&debug, image);
	add_entries(builder, &debug);
	frames__free(&debug);

	lacks_much = count_undescribed(builder) > MAX_START_UP_BYTES;
	image__visit_call_frames(image, lacks_much && !image->has_symtab, is_described, add_span,
				 builder);
	end_source(builder);
}

static void add_row(struct unwind_row **rows, size_t *count, u32 start, u32 rule)
{
	if (*count && (*rows)[*count - 1].start == start)
		(*rows)[*count - 1].rule = rule;
	else if (!*count || (*rows)[*count - 1].rule != rule)
		*array_append(*rows, *count) = (struct unwind_row){ start, rule };
}

/* Rule 0 is the unknown one. Of spans that overlap, the later one counts. */
static struct unwind_row *make_rows(const struct table_builder *builder, size_t *count)
{
	struct unwind_row *rows = NULL;

	*count = 0;
	add_row(&rows, count, 0, 0);
	for (size_t i = 0; i < builder->nr_spans; i++) {
		const struct ruled_span *span = &builder->spans[i];

		add_row(&rows, count, span->start, span->rule);
		if (i + 1 == builder->nr_spans || span[1].start >= span->end + MAX_PADDING)
			add_row(&rows, count, span->end, 0);
	}
	return rows;
}

static struct unwind_table *lay_out(const struct table_builder *builder, size_t *size)
{
	size_t nr_buckets = (builder->code.size >> UNWIND_BUCKET_SHIFT) + 2, nr_rows;
	struct unwind_row *rows = make_rows(builder, &nr_rows);
	size_t rows_at = sizeof(struct unwind_table) + nr_buckets * sizeof(u32);
	size_t rules_at = rows_at + nr_rows * sizeof(*rows);
	struct unwind_table *table;

	*size = rules_at + builder->nr_rules * sizeof(*builder->rules);
	table = zalloc(1, *size);
	*table = (struct unwind_table){ builder->code.size, 0, rows_at, rules_at,
					builder->nr_rules };
	for (size_t bucket = 0, row = 0; bucket < nr_buckets; bucket++) {
		while (row + 1 < nr_rows && rows[row + 1].start <= bucket << UNWIND_BUCKET_SHIFT)
			row++;
		table->index[bucket] = row;
	}
	memcpy((u8 *)table + rows_at, rows, rules_at - rows_at);
	memcpy((u8 *)table + rules_at, builder->rules, *size - rules_at);
	free(rows);
	return table;
}

struct unwind_table *image__unwind_table(const struct image *image, u32 first_place, size_t *size)
{
	const struct arch *arch = image__arch(image);
	struct table_builder builder = {
		.image = image,
		.registers = { arch->stack_pointer,
			       { arch->frame_pointers[0], arch->frame_pointers[1] } },
		.code = image__unwound_extent(image),
	};
	struct unwind_table *table;

	number_of(&builder, &(struct unwind_rule){});
	add_sources(&builder);
	table = lay_out(&builder, size);
	table->first_place = first_place;
	map__clear(&builder.rules_by_hash);
	free(builder.spans);
	free(builder.rules);
	return table;
}
