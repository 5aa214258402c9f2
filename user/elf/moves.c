// SPDX-License-Identifier: GPL-2.0
/*
 * Makes a site for each function that has no sled. The architecture chooses the
 * instructions to move. This file proves that nothing else in the image leads
 * between them, and that every arrival at the first is a call.
 */
#include "elf/file.h"
#include "elf/frames.h"
#include "util/alloc.h"

#define FOR_A_SLED	"; rebuild it with a sled"
#define BRANCH_INSIDE	"something branches into the instructions that would move" FOR_A_SLED
#define PAD_INSIDE	"an exception lands among the instructions that would move" FOR_A_SLED
#define SYMBOL_INSIDE	"another symbol lies among the instructions that would move" FOR_A_SLED
#define LOOP		"it loops back to its entry, so each turn would count as a call" FOR_A_SLED
#define NOT_CALLED	"it starts inside a frame, so it is jumped to, never called; trace its caller for durations"

/* Nothing says where a table ends, so this bounds the work for each. */
#define MAX_TABLE_ENTRIES 4096

struct proof {
	struct image *image;
	struct frames frames;
	u64 *ends;		/* of each function's code */
	bool fixed_address;	/* any word or immediate may be a pointer */
};

static void refuse(struct function *function, const char *problem)
{
	if (!function || !function->moved)
		return;
	function->moved = false;
	function->nr_sites = 0;
	function->move_problem = problem;
}

/* The last function that starts at or before @address, or NULL. */
static struct function *function_before(const struct image *image, u64 address)
{
	size_t count = image__functions_up_to(image, address);

	return count ? &image->functions[count - 1] : NULL;
}

static bool holds(const struct proof *proof, const struct function *function, u64 address)
{
	return function && address >= function->address &&
	       address < proof->ends[function - proof->image->functions];
}

/* A Thumb branch that seems to go into the middle of an instruction is data. */
static bool is_inside_patch(const struct function *function, u64 address)
{
	const struct site *site = function->sites;
	u64 offset = address - site->address;

	return offset && offset < site->size && (!site->thumb || (site->inner & BIT(offset)));
}

/* The function whose site an arrival at @target, which has the Thumb bit, could concern. */
static struct function *moved_near(const struct image *image, u64 target)
{
	bool thumb = image->machine == EM_ARM && (target & 1);
	struct function *function = function_before(image, target - thumb);

	return function && function->moved && function->thumb == thumb ? function : NULL;
}

static struct code own_code(const struct proof *proof, const struct function *function)
{
	struct code code = image__code(proof->image, function->address, function->thumb);
	u64 end = proof->ends[function - proof->image->functions];

	code.size = min((u64)code.size, end - code.address);
	return code;
}

/* Something comes in at @address. A branch may still do, if it can leave the rest as it is. */
static void keep_clear(const struct proof *proof, struct function *function, u64 address)
{
	const struct sled_decoder *decoder = proof->image->file->decoder;
	struct site site = image__site_at(proof->image, function->address, function->thumb);

	site.size = address - function->sites->address;
	if (decoder->move_fewer &&
	    decoder->move_fewer(own_code(proof, function), proof->fixed_address, &site))
		*function->sites = site;
	else
		refuse(function, BRANCH_INSIDE);
}

static void check_pointer(const struct proof *proof, u64 target)
{
	struct function *function = moved_near(proof->image, target);

	if (function && is_inside_patch(function, target - function->thumb))
		keep_clear(proof, function, target - function->thumb);
}

static void check_jump(const struct proof *proof, const struct branch *branch)
{
	struct function *function = moved_near(proof->image, branch->to);
	u64 to = branch->to - (function && function->thumb);

	if (!function)
		return;
	if (is_inside_patch(function, to)) {
		keep_clear(proof, function, to);
	} else if (branch->kind == BRANCH_JUMP && to <= function->sites->address &&
		   branch->from_thumb == function->thumb && holds(proof, function, branch->from)) {
		function->loops = true;
		refuse(function, LOOP);
	}
}

/* A switch in position-independent code adds an entry of its table to the table's address. */
static void check_table(const struct proof *proof, struct function *function, u64 table)
{
	struct code entries = {};

	entries.bytes = image__bytes(proof->image, table, &entries.size);
	for (size_t i = 0; i < min(entries.size / 4, (size_t)MAX_TABLE_ENTRIES); i++) {
		struct branch jump = {
			.from = function->address,
			.to = table + (s32)code__u32(entries, 4 * i),
			.from_thumb = function->thumb,
		};

		if (!image__code(proof->image, jump.to, false).size ||
		    (function->thumb && !(jump.to & 1)))
			return;
		if (holds(proof, function, jump.to))
			check_jump(proof, &jump);
	}
}

static void check_branch(const struct branch *branch, void *context)
{
	const struct proof *proof = context;
	struct function *source = function_before(proof->image, branch->from);
	char mapping = proof->image->machine == EM_ARM ?
		       image__mapping_at(proof->image, branch->from) : 0;

	if (mapping && mapping != (branch->from_thumb ? 't' : 'a'))
		return;
	if (!holds(proof, source, branch->from))
		source = NULL;

	if (branch->kind == BRANCH_ADDRESS) {
		/* Only its own function can take a label's address. */
		if (!source || !source->moved || source->thumb != branch->from_thumb)
			return;
		if (holds(proof, source, branch->to))
			check_pointer(proof, branch->to);
		if (!(branch->to % 4))
			check_table(proof, source, branch->to);
		return;
	}
	if (branch->kind == BRANCH_JUMP || branch->kind == BRANCH_CALL)
		check_jump(proof, branch);
	if (source && (branch->kind != BRANCH_JUMP || !holds(proof, source, branch->to)))
		source->leaf = false;
}

/* The first address after @address at which a function or a frame starts, or ~0. */
static u64 next_start(const struct proof *proof, u64 address)
{
	const struct image *image = proof->image;
	size_t function = image__functions_up_to(image, address);
	size_t frame = frames__up_to(&proof->frames, address);

	return min(function < image->nr_functions ? image->functions[function].address : ~0ULL,
		   frame < proof->frames.count ? proof->frames.frames[frame].address : ~0ULL);
}

/* Decoding starts afresh at each function, so that data cannot put it out of step for long. */
static void check_code(struct proof *proof, const GElf_Shdr *header)
{
	struct code rest = image__code(proof->image, header->sh_addr, false);

	rest.size = min((u64)rest.size, (u64)header->sh_size);
	while (rest.size) {
		struct code part = rest;

		part.size = min((u64)rest.size, next_start(proof, rest.address) - rest.address);
		proof->image->file->decoder->scan_branches(part, check_branch, proof);
		rest = code__skip(rest, part.size);
	}
}

static void check_words(const struct proof *proof, const GElf_Shdr *header)
{
	const struct image *image = proof->image;
	struct code data = { image->file->data + header->sh_offset, header->sh_size, 0, false };
	size_t width = image->is_64bit ? 8 : 4;
	u64 lowest = image->functions[0].address;

	for (size_t at = -header->sh_addr % width; at + width <= data.size; at += width) {
		u64 word = image->is_64bit ? code__u64(data, at) : code__u32(data, at);

		if (word > lowest)
			check_pointer(proof, word);
	}
}

static void check_addend(const struct relocation *relocation, void *context)
{
	if (relocation->has_addend && !relocation->symbol)
		check_pointer(context, relocation->addend);
}

/* In a file that the loader may move, a pointer is either an addend or in writable data. */
static void check_sections(struct proof *proof)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = image__next_section(proof->image, section, &header))) {
		if (header.sh_type != SHT_PROGBITS || !(header.sh_flags & SHF_ALLOC))
			continue;
		if (header.sh_flags & SHF_EXECINSTR)
			check_code(proof, &header);
		if (proof->fixed_address || (header.sh_flags & SHF_WRITE))
			check_words(proof, &header);
	}
	image__visit_relocations(proof->image, check_addend, proof);
}

static void check_moved_bytes(const struct image *image, u64 address, const char *problem)
{
	struct function *function = address ? function_before(image, address - 1) : NULL;

	if (function && function->moved && address > function->sites->address &&
	    address < function->sites->next)
		refuse(function, problem);
}

static void check_label(u64 address, void *context)
{
	check_moved_bytes(context, address, SYMBOL_INSIDE);
}

/* A symbol's size may take in other entry points, and a stripped function has none. */
static u64 end_of(const struct proof *proof, const struct function *function)
{
	size_t index = frames__up_to(&proof->frames, function->address);
	const struct frame *frame = index ? &proof->frames.frames[index - 1] : NULL;
	u64 next = next_start(proof, function->address);

	if (function->size)
		return function->address + function->size;
	if (frame && function->address - frame->address < frame->size)
		return min(next, frame->address + frame->size);
	return next;
}

static bool starts_inside_frame(const struct proof *proof, const struct function *function)
{
	size_t index = frames__up_to(&proof->frames, function->address);
	const struct frame *frame = index ? &proof->frames.frames[index - 1] : NULL;

	if (!frame || function->address - frame->address >= frame->size)
		return false;
	return frame->address == function->address ? frame->starts_inside : frame->changes;
}

static const char *problem_by_symbol(const struct image *image, const struct function *function)
{
	if (function->unnamed)
		return NO_SYMBOL_PROBLEM;
	if (function->ifunc)
		return IFUNC_PROBLEM;
	if (function->thumb && image->file->thumb_problem)
		return image->file->thumb_problem;
	return NULL;
}

static void propose(const struct proof *proof, struct function *function)
{
	const struct image *image = proof->image;
	struct code code = own_code(proof, function);
	struct site site = image__site_at(image, function->address, function->thumb);
	const struct function *next = function + 1;

	function->move_problem = problem_by_symbol(image, function) ?:
				 image->file->decoder->move_entry(code, &site);
	if (!function->move_problem && next < image->functions + image->nr_functions &&
	    next->address < site.next)
		function->move_problem = SYMBOL_INSIDE;
	if (function->move_problem)
		return;

	function->sites = resize(function->sites, 1, sizeof(site));
	function->sites[0] = site;
	function->nr_sites = 1;
	function->moved = true;
}

static void spare_return_address(const struct proof *proof, struct function *function)
{
	const char *problem = image__return_problem(proof->image, function);

	if (!problem && starts_inside_frame(proof, function))
		problem = NOT_CALLED;
	if (!problem)
		return;
	function->leaf = false;
	if (function->moved) {
		function->sites->role = SITE_ENTRY_ONLY;
		function->problem = problem;
	}
}

void image__plan_moves(struct image *image)
{
	struct proof proof = { .image = image };
	GElf_Ehdr header;

	if (image->file->moves_planned || !image->nr_functions)
		return;
	image->file->moves_planned = true;
	proof.fixed_address = gelf_getehdr(image->file->elf, &header) && header.e_type == ET_EXEC;
	proof.ends = zalloc(image->nr_functions, sizeof(*proof.ends));
	frames__read(&proof.frames, image);

	for (size_t i = 0; i < image->nr_functions; i++) {
		proof.ends[i] = end_of(&proof, &image->functions[i]);
		image->functions[i].leaf = true;
		if (!image->functions[i].nr_sites)
			propose(&proof, &image->functions[i]);
	}
	image__visit_labels(image, check_label, image);
	for (size_t i = 0; i < proof.frames.nr_landing_pads; i++)
		check_moved_bytes(image, proof.frames.landing_pads[i], PAD_INSIDE);
	check_sections(&proof);
	for (size_t i = 0; i < image->nr_functions; i++)
		spare_return_address(&proof, &image->functions[i]);

	frames__free(&proof.frames);
	free(proof.ends);
}
