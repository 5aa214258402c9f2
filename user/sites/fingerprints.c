// SPDX-License-Identifier: GPL-2.0
/* Finds the functions of arch/fingerprints.h in an image's code. */
#include "sites/lookups.h"
#include "sites/outline.h"
#include "sites/private.h"
#include "util/alloc.h"

/* From a function's start to its mark, and to its end if no table gives that. */
#define MAX_BYTES_TO_MARK	192
#define MAX_FUNCTION_BYTES	256

#define NR_RAISING_FUNCTIONS	4
#define MIN_DELETING_BYTES	16
#define MAX_DELETING_BYTES	64

/* Up to the first jump or return after @mark. What follows may well jump to its start. */
static size_t size_past(const struct image *image, struct code code, u64 mark)
{
	u64 start = code.address;

	code.size = min(code.size, (size_t)MAX_FUNCTION_BYTES);
	while (code.size) {
		struct move move = { .code = code };

		code = code__skip(code, image__arch(image)->decode_move(&move, NULL));
		if (code.address > mark && move.jumps && !move.conditional)
			break;
	}
	return code.address - start;
}

/* Sets the address and size of the @function that has its mark at @mark. */
static bool find_bounds(const struct outline *outline, const struct fingerprint *print, u64 mark,
			u64 alignment, struct function *function)
{
	const struct unwind_entry *frame = outline__frame_at(outline, mark);

	if (!print->first.size) {
		function->address = frame ? frame->address : 0;
		function->size = frame ? frame->size : 0;
		return frame && !frame->starts_inside && mark - frame->address <= MAX_BYTES_TO_MARK;
	}
	for (u64 back = 0; back <= MAX_BYTES_TO_MARK; back += alignment) {
		struct code code = image__code(outline->image, mark - back, print->thumb);

		if (code.size < print->first.size || memcmp(code.bytes, print->first.bytes, print->first.size) != 0)
			continue;
		function->address = code.address;
		function->size = size_past(outline->image, code, mark);
		return true;
	}
	return false;
}

static void add_function(struct image *image, struct function function)
{
	struct findings *findings = image__findings(image);
	/* The planner takes only a function that is among its image's. */
	struct image alone = *image;

	for (size_t i = 0; i < findings->nr_recognised; i++) {
		if (findings->recognised[i].address == function.address)
			return;
	}
	alone.functions = &function;
	alone.nr_functions = 1;
	image__plan_own_move(&alone, &function);
	*array_append(findings->recognised, findings->nr_recognised) = function;
}

static void search(struct image *image, const struct outline *outline, struct code code,
		   const struct fingerprint *print)
{
	u64 alignment = arch__alignment(image__arch(image), print->thumb);
	const u8 *found;

	while (code.size && (found = memmem(code.bytes, code.size, print->mark.bytes, print->mark.size))) {
		struct function function = { .name = print->name, .thumb = print->thumb };

		code = code__skip(code, found - code.bytes);
		if (!(code.address % alignment) && find_bounds(outline, print, code.address, alignment, &function))
			add_function(image, function);
		code = code__skip(code, 1);
	}
}

/* Only a function that enters landing pads saves the register that passes them the exception. */
static bool enters_landing_pads(const struct image *image, const struct unwind_entry *frame)
{
	return frame__saves(frame, image__arch(image)->exception_register);
}

/* What follows _Unwind_DeleteException(), if that is at or before @next: it may have no entry. */
static const struct unwind_entry *after_deleting(const struct unwind_entry *next)
{
	u64 gap = next->address - (next[-1].address + next[-1].size);

	if (next->size <= MAX_DELETING_BYTES)
		return next + 1;
	return gap >= MIN_DELETING_BYTES && gap <= MAX_DELETING_BYTES ? next : NULL;
}

/* libgcc has four of those in a row, then _Unwind_DeleteException(), and then this function. */
static const struct unwind_entry *find_stack_walker(const struct image *image,
						    const struct frames *frames)
{
	const struct unwind_entry *found = NULL;
	size_t run = 0, matches = 0;

	for (size_t i = 0; i + 1 < frames->count; i++) {
		const struct unwind_entry *frame = &frames->frames[i], *walker;

		if (enters_landing_pads(image, frame)) {
			run++;
			continue;
		}
		walker = run == NR_RAISING_FUNCTIONS ? after_deleting(frame) : NULL;
		if (walker && walker->size > MAX_DELETING_BYTES && !enters_landing_pads(image, walker)) {
			found = walker;
			matches++;
		}
		run = 0;
	}
	return matches == 1 ? found : NULL;
}

static void search_libgcc(struct image *image, const struct outline *outline)
{
	const struct unwind_entry *walker = find_stack_walker(image, &outline->frames);
	u64 lookup = walker && !image__dynamic_value_address(image, DT_NEEDED) ?
		     libgcc__iterate_phdr(outline, walker->address) : 0;

	if (walker)
		add_function(image, (struct function){
			.name = "_Unwind_Backtrace", .address = walker->address,
				.size = walker->size,
		});
	if (lookup)
		add_function(image,
			     (struct function){ .name = "dl_iterate_phdr", .address = lookup });
}

static void search_all(struct image *image)
{
	Elf_Scn *section = NULL;
	struct outline outline;
	GElf_Shdr header;

	outline__init(&outline, image);
	while ((section = image__next_named(image, section, ".text", &header))) {
		struct code code = image__code(image, header.sh_addr, false);

		code.size = min((u64)code.size, (u64)header.sh_size);
		for (const struct fingerprint *print = image__arch(image)->fingerprints;
		     print->name; print++)
			search(image, &outline, code, print);
	}
	search_libgcc(image, &outline);
	outline__free(&outline);
}

struct function *image__recognise(struct image *image, size_t *count)
{
	if (!image__findings(image)->fingerprints_sought)
		search_all(image);
	image__findings(image)->fingerprints_sought = true;
	*count = image__findings(image)->nr_recognised;
	return image__findings(image)->recognised;
}
