// SPDX-License-Identifier: GPL-2.0
/*
 * The bytes of the instruction are searched for, and only the code around each find is decoded.
 * Most finds are parts of other instructions, or calls whose number is a constant of no interest.
 * A number counts as known only once the whole file has been searched for jumps that bring another.
 *
 * The instruction itself never moves: threads sleep in it, the kernel restarts it, and filters
 * may go by its address. The sites are the instructions just before it and just after.
 */
#include "sites/private.h"
#include "sites/stretch.h"
#include "sites/syscalls.h"
#include "util/alloc.h"
#include "util/map.h"

/* Decoding that starts at any byte falls into step well within this. */
#define RUN_UP_BYTES	96
/* As many as a stub has room for, however each has to be rewritten. */
#define MAX_MOVES_BEFORE 5
#define MAX_STEPS_AFTER	8
#define MAX_CANCELLATION_BYTES 64
#define BLOCK_BYTES	256

#define NO_ROOM		"no branch fits just before it"
#define NOT_CODE	"it cannot be told from data"

struct find {
	u64 address;
	size_t stretch;
};

struct syscall_search {
	struct image *image;
	const struct syscall_decoder *decoder;
	u32 (*kind_of)(u32 number);
	struct outline outline;
	struct code_stretch *stretches;
	size_t nr_stretches;
	struct find *finds;
	size_t nr_finds;
	struct map blocks;	/* that those stretches touch */
};

static void visit_code(const struct image *image,
		       void (*visit)(struct syscall_search *search, struct code code),
		       struct syscall_search *search)
{
	Elf_Scn *section = NULL;
	bool has_sections = false;
	GElf_Shdr header;

	while ((section = image__next_section(image, section, &header))) {
		struct code code = image__code(image, header.sh_addr, false);

		code.size = header.sh_flags & SHF_EXECINSTR ? min((u64)code.size, (u64)header.sh_size) : 0;
		has_sections |= code.size;
		visit(search, code);
	}
	for (size_t i = 0; !has_sections && i < image->file->nr_segments; i++)
		visit(search, image__code(image, image->file->segments[i].address, false));
}

/* Quick, and needs no unwind table. @code starts where an instruction does. */
static bool may_be_instruction(const struct syscall_search *search, struct code code, u64 address)
{
	const struct function *function = image__function_at(search->image, address);
	char mapping = image__mapping_at(search->image, address);
	u64 start = max(address - min(address - code.address, (u64)RUN_UP_BYTES),
			function ? function->address : 0);

	if (mapping ? mapping != (code.thumb ? 't' : 'a') :
		      function && function->size && function->thumb != code.thumb)
		return false;
	if (!search->decoder->length)
		return true;
	for (code = code__skip(code, start - code.address); code.address < address;)
		code = code__skip(code, search->decoder->length(code));
	return code.address == address;
}

static bool comes_after(const struct instructions *before, struct code code, size_t at)
{
	return before->size && at >= before->size &&
	       !memcmp(code.bytes + at - before->size, before->bytes, before->size);
}

static bool has_preamble(const struct code_stretch *stretch, size_t index)
{
	return comes_after(&stretch->arch->syscalls->preamble, stretch->code,
			   stretch->moves[index].code.address - stretch->code.address);
}

/* It is therefore code, and no jump table leads into what comes just before it. */
static bool ends_idiom(const struct code_stretch *stretch, size_t index)
{
	return has_preamble(stretch, index) ||
	       stretch__offset_in_lead_in(stretch, stretch->moves[index].code.address) > 0;
}

/* For code that has no bounds, and whose number is not known. */
static bool looks_like_call(const struct code_stretch *stretch, size_t index)
{
	return ends_idiom(stretch, index) || stretch__shuffles_registers(stretch, index);
}

static u32 kinds_of(const struct syscall_search *search, const struct origins *origins)
{
	u32 kinds = 0;

	for (size_t i = 0; i < origins->nr_constants; i++)
		kinds |= search->kind_of(origins->constants[i]);
	return origins->is_open ? ANY_SYSCALL : kinds;
}

static bool is_wanted(const struct syscall_search *search, size_t stretch)
{
	return search->nr_finds && search->finds[search->nr_finds - 1].stretch == stretch;
}

/* Neighbours share that of their function. One that has had no find is not kept. */
static struct code_stretch *stretch_around(struct syscall_search *search, u64 address, bool thumb)
{
	struct code_stretch stretch, *last;

	if (!search->outline.image)
		outline__init(&search->outline, search->image);
	stretch__init(&stretch, &search->outline, address, thumb);
	if (search->nr_stretches) {
		last = &search->stretches[search->nr_stretches - 1];
		if (stretch.is_function && last->is_function && last->code.thumb == thumb &&
		    last->code.address == stretch.code.address)
			return last;
		if (!is_wanted(search, search->nr_stretches - 1))
			stretch__free(&search->stretches[--search->nr_stretches]);
	}
	last = array_append(search->stretches, search->nr_stretches);
	*last = stretch;
	stretch__decode(last, &search->outline);
	return last;
}

static void consider(struct syscall_search *search, u64 address, bool thumb)
{
	struct code_stretch *stretch = stretch_around(search, address, thumb);
	long index = stretch__index_of(stretch, address);
	struct origins origins;

	if (index < 0 || stretch__settle_literal(stretch, index))
		return;
	origins = stretch__trace(stretch, index, search->decoder->number);
	if (!stretch->is_function && !looks_like_call(stretch, index) &&
	    !(search->decoder->is_ambiguous ? origins.is_plain : origins.is_written))
		return;
	*array_append(search->finds, search->nr_finds) = (struct find){
		address, stretch - search->stretches
	};
	for (u64 block = stretch->code.address / BLOCK_BYTES;
	     block <= (stretch->code.address + stretch->code.size) / BLOCK_BYTES; block++)
		map__get(&search->blocks, block);
}

/* memchr() is far quicker than memmem(), and the last byte is the rarest. */
static void search_code(struct syscall_search *search, struct code code)
{
	const struct syscall_encoding *encoding = search->decoder->encodings;

	for (; encoding < search->decoder->encodings + ARRAY_SIZE(search->decoder->encodings); encoding++) {
		size_t last = encoding->size - 1 - !encoding->bytes[(encoding->size - 1) & 3];
		const u8 *found;

		code.thumb = encoding->thumb;
		for (size_t at = 0; encoding->size && at + encoding->size <= code.size; at++) {
			found = memchr(code.bytes + at + last, encoding->bytes[last],
				       code.size - at - encoding->size + 1);
			if (!found)
				break;
			at = found - last - code.bytes;
			if (code.bytes[at] == encoding->bytes[0] && !((code.address + at) % encoding->alignment) &&
			    !memcmp(code.bytes + at, encoding->bytes, encoding->size) &&
			    !comes_after(&search->decoder->before_sigreturn, code, at) &&
			    may_be_instruction(search, code, code.address + at))
				consider(search, code.address + at, encoding->thumb);
		}
	}
}

/* The scan has tried every place where an instruction could start. */
static bool is_real(const struct syscall_search *search, const struct branch *branch)
{
	u64 start = branch->from - min(branch->from, (u64)RUN_UP_BYTES);
	struct code code = image__code(search->image, start, branch->from_thumb);

	return code.size <= branch->from - start || may_be_instruction(search, code, branch->from);
}

static void meet_branch(const struct branch *branch, void *context)
{
	struct syscall_search *search = context;

	if ((branch->kind != BRANCH_CALL && branch->kind != BRANCH_JUMP) ||
	    !map__find(&search->blocks, branch->to / BLOCK_BYTES))
		return;
	for (size_t i = 0; i < search->nr_stretches; i++) {
		struct code_stretch *stretch = &search->stretches[i];
		u64 offset = branch->to - stretch->code.address;

		/* Most lead to a function's entry, which is no news. */
		if (offset < stretch->code.size && (offset > 1 || !(*stretch->marks & MARK_ENTRY)) &&
		    is_real(search, branch))
			stretch__meet(stretch, branch);
	}
}

static void scan_far(struct syscall_search *search, struct code code)
{
	search->decoder->scan_far(code, meet_branch, search);
}

/*
 * glibc and musl cancel a thread only if the signal finds it between the test of its flag and
 * the call, which a stub is not. That routine takes the flag and then the number, and never
 * makes a call that matters here.
 */
static bool is_cancellation_point(const struct code_stretch *stretch, size_t index,
				  const struct origins *origins)
{
	size_t tests = 0;

	if (origins->arguments != BIT(stretch->arch->syscalls->second_argument) ||
	    origins->nr_constants)
		return false;
	for (size_t i = stretch__entry_before(stretch, index); i < index; i++)
		tests += stretch->moves[i].kind == MOVE_BRANCH;
	return tests == 1;
}

static bool has_syscall_at(const struct syscall_decoder *decoder, struct code code)
{
	for (size_t i = 0; i < ARRAY_SIZE(decoder->encodings); i++) {
		const struct syscall_encoding *encoding = &decoder->encodings[i];

		if (encoding->size && encoding->thumb == code.thumb &&
		    code.size >= encoding->size &&
		    code.bytes[0] == encoding->bytes[0] &&
		    !memcmp(code.bytes, encoding->bytes, encoding->size))
			return true;
	}
	return false;
}

bool code__makes_syscall(const struct image *image, struct code code)
{
	const struct syscall_decoder *decoder = image__arch(image)->syscalls;

	for (size_t i = 0; decoder && i < ARRAY_SIZE(decoder->encodings); i++) {
		const struct syscall_encoding *encoding = &decoder->encodings[i];
		struct code rest = code;

		if (!encoding->size ||
		    !memmem(code.bytes, code.size, encoding->bytes, encoding->size))
			continue;
		rest.thumb = encoding->thumb;
		while (rest.size && !has_syscall_at(decoder, rest))
			rest = code__skip(rest, decoder->length ? decoder->length(rest) :
					  encoding->size);
		if (rest.size)
			return true;
	}
	return false;
}

/* Adds the kinds of the call at @address, if decoding all of @code comes to one there. */
static void trace_loose_call(const struct syscall_search *search, struct code code, u64 address,
			     u32 *kinds, u32 *guessed)
{
	struct code_stretch stretch = { .image = search->image, .arch = image__arch(search->image),
					.code = code, .is_function = true };
	struct origins origins;
	long index;

	stretch__decode(&stretch, NULL);
	index = stretch__index_of(&stretch, address);
	if (index >= 0) {
		origins = stretch__trace(&stretch, index, search->decoder->number);
		if (!(search->decoder->is_ambiguous ? origins.is_plain : origins.is_written))
			kinds = guessed;
		*kinds |= kinds_of(search, &origins);
	}
	stretch__free(&stretch);
}

u32 code__syscalls(const struct image *image, struct code code, size_t from,
		   u32 (*kind_of)(u32 number), u32 *guessed)
{
	const struct syscall_decoder *decoder = image__arch(image)->syscalls;
	struct syscall_search search = { .image = (struct image *)image, .decoder = decoder,
					 .kind_of = kind_of };
	u32 kinds = 0;

	*guessed = 0;
	for (size_t i = 0; decoder && i < ARRAY_SIZE(decoder->encodings); i++) {
		const struct syscall_encoding *encoding = &decoder->encodings[i];
		const u8 *found = code.bytes + from - min(from, (size_t)encoding->size - 1);

		code.thumb = encoding->thumb;
		for (; encoding->size && (found = memmem(found, code.bytes + code.size - found,
							 encoding->bytes,
							 encoding->size)); found++) {
			size_t at = found - code.bytes, first = at - min(at, (size_t)RUN_UP_BYTES);

			/* Padding may keep the decoding out of step, so it has two starts. */
			for (size_t start = first; !(at % encoding->alignment) &&
			     start <= min(at, first + (first ? encoding->alignment : 0));
			     start += encoding->alignment) {
				struct code piece = code__skip(code, start);

				piece.size = min(piece.size, at - start + RUN_UP_BYTES);
				trace_loose_call(&search, piece, code.address + at, &kinds,
						 guessed);
			}
		}
	}
	return kinds;
}

bool image__is_cancellation_routine(const struct image *image, struct code code)
{
	struct code_stretch stretch = { .image = image, .arch = image__arch(image),
					.is_function = true };
	u8 alignment = arch__alignment(stretch.arch, code.thumb);
	struct origins origins;
	bool found = false;
	long index;

	code.size = min(code.size, (size_t)MAX_CANCELLATION_BYTES);
	stretch.code = code;
	while (code.size && !has_syscall_at(stretch.arch->syscalls, code))
		code = code__skip(code, alignment);
	if (!code.size)
		return false;
	stretch__decode(&stretch, NULL);
	index = stretch__index_of(&stretch, code.address);
	if (index >= 0) {
		origins = stretch__trace(&stretch, index, stretch.arch->syscalls->number);
		found = is_cancellation_point(&stretch, index, &origins);
	}
	stretch__free(&stretch);
	return found;
}

/* Whether something may lead between the first instruction of @site and @end. */
static bool is_entered_inside(const struct code_stretch *stretch, size_t first, size_t end)
{
	for (size_t i = first + 1; i < end; i++) {
		if (stretch->marks[i])
			return true;
	}
	return false;
}

static bool can_run_first(const struct move *move)
{
	return !move->jumps && !move->in_block &&
	       (move->kind == MOVE_COPY || move->kind == MOVE_NOP || move->kind == MOVE_ADDRESS ||
		move->kind == MOVE_RELATIVE);
}

/* A branch that replaces just one instruction can have nothing land inside it, so that is sought. */
static bool site_before(const struct code_stretch *stretch, size_t index, struct site *site)
{
	const struct move *call = &stretch->moves[index], *first = call;
	size_t branch_size = image__arch(stretch->image)->branch_size;
	bool needs_single = branch_size > call->code.size && !ends_idiom(stretch, index) &&
			    stretch__computes_jump(stretch, index);

	do {
		if (first == stretch->moves || !can_run_first(--first) || call - first > MAX_MOVES_BEFORE ||
		    call->code.address - first->code.address > SITE_MAX_BYTES)
			return false;
	} while ((needs_single ? first->code.size : call->code.address - first->code.address) < branch_size);

	*site = image__site_at(stretch->image, first->code.address, first->code.thumb);
	site->role = SITE_BEFORE_SYSCALL;
	site->resume = RESUME_MOVED;
	site->next = call->code.address;
	memcpy(site->bytes, first->code.bytes, site__length(site));
	for (const struct move *move = first + 1; move->code.address < site->address + site->size; move++)
		site->inner |= BIT(move->code.address - site->address);
	return has_preamble(stretch, index) ||
	       !is_entered_inside(stretch, first - stretch->moves, index + 1);
}

/* If the function ends there, the branch takes some of its padding. */
static bool site_at(const struct code_stretch *stretch, size_t index, struct site *site)
{
	const struct image *image = stretch->image;
	const struct move *first = &stretch->moves[index];
	struct code code = image__code(image, first->code.address, first->code.thumb);
	u64 end = ALIGN(stretch->code.address + stretch->code.size, image->is_64bit ? 16 : 4);
	size_t last = index;

	code.size = min((u64)code.size, end - code.address);
	*site = image__site_at(image, code.address, code.thumb);
	if (first->in_block || moves__choose(code, 0, stretch->arch->decode_move, site) ||
	    site->final_call)
		return false;
	site->role = SITE_AFTER_SYSCALL;
	while (last < stretch->count && stretch->moves[last].code.address < site->next)
		last++;
	return image__functions_up_to(image, site->next - 1) == image__functions_up_to(image, code.address - 1) &&
	       !is_entered_inside(stretch, index, last) &&
	       !(site->inner && stretch__computes_jump(stretch, index));
}

/* Anywhere will do that the thread is sure to come to, before it makes a call. */
static bool site_after(const struct code_stretch *stretch, size_t call, struct site *site)
{
	long index = (long)call + 1;

	for (int steps = 0; steps < MAX_STEPS_AFTER && index > 0 && (size_t)index < stretch->count; steps++) {
		const struct move *move = &stretch->moves[index];

		if (site_at(stretch, index, site))
			return true;
		if (move->kind == MOVE_BRANCH && !move->conditional)
			index = stretch__index_of(stretch, move->target & ~(u64)move->code.thumb);
		else
			index = can_run_first(move) ? index + 1 : -1;
	}
	return false;
}

static bool returns_at_once(const struct code_stretch *stretch, size_t index, struct site *before)
{
	const struct code *call = &stretch->moves[index].code;
	const struct syscall_decoder *decoder = stretch->arch->syscalls;
	struct code after = image__code(stretch->image, call->address + call->size, call->thumb);

	return decoder->return_slot && decoder->return_slot(after, &before->frame.return_slot);
}

static void set_site(struct function *function, const struct site *site)
{
	struct site_info *info = edit_site_info(function);

	function->address = site->address;
	function->thumb = site->thumb;
	info->moved = true;
	info->sites = memcpy(zalloc(1, sizeof(*site)), site, sizeof(*site));
	info->nr_sites = 1;
}

/* Data is not patched, however much it looks like code. */
static bool is_code(const struct code_stretch *stretch, size_t index, const struct origins *origins)
{
	return !stretch->arch->syscalls->is_ambiguous || !origins->is_open ||
	       looks_like_call(stretch, index) || stretch__reaches(stretch, index);
}

static void conclude(const struct syscall_search *search, const struct find *find)
{
	const struct code_stretch *stretch = &search->stretches[find->stretch];
	size_t index = stretch__index_of(stretch, find->address);
	struct origins origins = stretch__trace(stretch, index, search->decoder->number);
	struct findings *findings = image__findings(search->image);
	bool certain = is_code(stretch, index, &origins);
	struct syscall *syscall;
	struct site site;

	if (!kinds_of(search, &origins) || (!certain && !origins.is_plain) ||
	    is_cancellation_point(stretch, index, &origins))
		return;
	syscall = array_append(findings->syscalls, findings->nr_syscalls);
	*syscall = (struct syscall){ .address = find->address, .kinds = kinds_of(search, &origins) };
	syscall->is_guess = !certain;
	if (certain && site_before(stretch, index, &site))
		set_site(&syscall->before, &site);
	else
		edit_site_info(&syscall->before)->move_problem = certain ? NO_ROOM : NOT_CODE;
	if (certain && site_after(stretch, index, &site))
		set_site(&syscall->after, &site);
	else if (site_info(&syscall->before)->nr_sites)
		syscall->returns = returns_at_once(stretch, index,
						   site_info(&syscall->before)->sites);
}

static int compare_finds(const void *a, const void *b)
{
	return compare(((const struct find *)a)->address, ((const struct find *)b)->address);
}

static void search_all(struct syscall_search *search)
{
	visit_code(search->image, search_code, search);
	image__findings(search->image)->may_call_kernel = search->nr_finds;
	if (search->nr_finds) {
		qsort(search->finds, search->nr_finds, sizeof(*search->finds), compare_finds);
		visit_code(search->image, scan_far, search);
	}
	for (size_t i = 0; i < search->nr_finds; i++)
		conclude(search, &search->finds[i]);
	for (size_t i = 0; i < search->nr_stretches; i++)
		stretch__free(&search->stretches[i]);
	free(search->stretches);
	free(search->finds);
	map__clear(&search->blocks);
	outline__free(&search->outline);
}

const struct syscall *image__syscalls(struct image *image, u32 (*kind_of)(u32 number), size_t *count)
{
	struct syscall_search search = {
		.image = image, .decoder = image__arch(image)->syscalls, .kind_of = kind_of,
	};

	if (!image__findings(image)->syscalls_sought)
		search_all(&search);
	image__findings(image)->syscalls_sought = true;
	*count = image__findings(image)->nr_syscalls;
	return image__findings(image)->syscalls;
}

bool image__may_call_kernel(struct image *image, u32 (*kind_of)(u32 number))
{
	image__syscalls(image, kind_of, &(size_t){ 0 });
	return image__findings(image)->may_call_kernel;
}
