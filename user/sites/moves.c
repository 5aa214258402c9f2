// SPDX-License-Identifier: GPL-2.0
/*
 * Makes a site for each function that has no sled. The architecture chooses the
 * instructions to move. This file proves that nothing else in the image leads
 * between them, and that every arrival at the first is a call.
 */
#include "sites/outline.h"
#include "sites/private.h"
#include "sites/readings.h"
#include "sites/syscalls.h"
#include "util/alloc.h"

#define LITERAL_REACH	4096

#define FOR_A_SLED	"; rebuild it with a sled"
#define BRANCH_INSIDE	"something branches into the instructions that would move" FOR_A_SLED
#define PAD_INSIDE	"an exception lands among the instructions that would move" FOR_A_SLED
#define SYMBOL_INSIDE	"another symbol lies among the instructions that would move" FOR_A_SLED
#define LOOP		"it loops back to its entry, so each turn would count as a call" FOR_A_SLED
#define CANCELS_BY_ADDRESS \
	"pthread_cancel() would miss a thread in its moved instructions; trace its callers"
#define NOT_CALLED	"it starts inside a frame, so it is jumped to, never called; trace its caller for durations"

/* Nothing says where a table ends, so this bounds the work for each. */
#define MAX_TABLE_ENTRIES 4096

#define MAX_STEPS_TO_PUSH 4

/* Assembly gives one routine several entries, which jump into each other. */
#define NEIGHBOURS 2

struct facts {
	u64 end;
	bool takes_label;	/* it works out the address of a place in itself */
	bool computes_jump;
	const char *suspicion;	/* its problem, if some bytes that read as a branch are one */
};

struct proof {
	struct image *image;
	struct outline outline;
	struct facts *facts;	/* for each function */
	bool fixed_address;	/* any word or immediate may be a pointer */
	bool is_whole;		/* it is of every function */
	u64 last_pointer;	/* the word before the one that is being checked */
};

static struct facts *facts_of(const struct proof *proof, const struct function *function)
{
	return &proof->facts[function - proof->image->functions];
}

static void refuse(struct function *function, const char *problem)
{
	struct site_info *info = edit_site_info(function);

	if (!info->moved)
		return;
	info->moved = false;
	info->nr_sites = 0;
	info->move_problem = problem;
}

static bool holds(const struct proof *proof, const struct function *function, u64 address)
{
	return address >= function->address && address < facts_of(proof, function)->end;
}

static struct function *holder_of(const struct proof *proof, u64 address)
{
	size_t count = image__functions_up_to(proof->image, address);
	struct function *function = count ? &proof->image->functions[count - 1] : NULL;

	return function && holds(proof, function, address) ? function : NULL;
}

static u64 without_thumb_bit(const struct function *function, u64 address)
{
	return address & ~(u64)function->thumb;
}

static bool is_entry(const struct function *function, u64 address)
{
	address = without_thumb_bit(function, address);
	return address == function->address ||
	       (site_info(function)->moved && address == site_info(function)->sites->address);
}

static struct code own_code(const struct proof *proof, const struct function *function)
{
	struct code code = image__code(proof->image, function->address, function->thumb);

	code.size = min((u64)code.size, facts_of(proof, function)->end - code.address);
	return code;
}

/* Something may come in at @address. A branch may still do, if it can leave the rest as it is. */
static void keep_clear(const struct proof *proof, struct function *function, u64 address)
{
	struct site_info *info = edit_site_info(function);
	const struct arch *arch = image__arch(proof->image);
	struct site site;
	u64 offset;

	if (!info->moved)
		return;
	offset = without_thumb_bit(function, address) - info->sites->address;
	/* What seems to lead into the middle of an instruction is data, if those are aligned. */
	if (arch->alignment > 1 ? !site__is_inner(info->sites, info->sites->address + offset) :
				  !offset || offset >= info->sites->size)
		return;

	site = image__site_at(proof->image, function->address, function->thumb);
	site.size = offset;
	if (arch->move_fewer &&
	    arch->move_fewer(own_code(proof, function), proof->fixed_address, &site))
		*info->sites = site;
	else
		refuse(function, BRANCH_INSIDE);
}

/* Then no loop can start at its entry: what jumps there has left the frame, and is a tail call. */
static bool starts_by_pushing(const struct proof *proof, const struct function *function)
{
	const struct arch *arch = image__arch(proof->image);
	struct code code = own_code(proof, function);
	struct prologue prologue;
	const struct value *sp = &prologue.registers[arch->stack_pointer];

	prologue__start(&prologue, proof->image, arch);
	for (int i = 0; arch->step && i < MAX_STEPS_TO_PUSH; i++) {
		if (!prologue__step(&prologue, &code) || prologue.flow != FLOW_NEXT || prologue.join)
			break;
		if (sp->kind == VALUE_STACK && (s64)sp->number < 0)
			return true;
	}
	return false;
}

static void refuse_loop(const struct proof *proof, struct function *function)
{
	if (site_info(function)->loops || starts_by_pushing(proof, function))
		return;
	edit_site_info(function)->loops = true;
	refuse(function, LOOP);
}

static struct function *target_of(const struct proof *proof, const struct branch *branch)
{
	struct function *function = holder_of(proof, branch->to);

	return function && function->thumb == image__thumb_bit(proof->image, branch->to) ?
	       function : NULL;
}

static bool loops_to_entry(const struct proof *proof, const struct function *function,
			   const struct branch *branch)
{
	return branch->kind == BRANCH_JUMP && is_entry(function, branch->to) &&
	       branch->from_thumb == function->thumb && holds(proof, function, branch->from);
}

static void suspect(const struct proof *proof, const struct function *function,
		    const struct branch *branch, const char *problem)
{
	struct findings *findings = image__findings(proof->image);

	facts_of(proof, function)->suspicion = problem;
	*array_append(findings->suspects, findings->nr_suspects) = (struct suspect){
		function - proof->image->functions, branch->from | branch->from_thumb,
	};
}

/*
 * The architecture has dealt with the direct branches among the moved instructions. Any other
 * may be data or half of an instruction, which image__clear_suspects() finds out if the
 * function is wanted.
 */
static void check_jump(const struct proof *proof, const struct branch *branch, bool is_direct)
{
	struct function *function = target_of(proof, branch);
	const struct site *site;
	bool may_be_data;

	if (!function)
		return;
	site = site_info(function)->sites;
	may_be_data = is_direct && site_info(function)->moved &&
		      image__arch(proof->image)->has_data_in_code;
	if (may_be_data && branch->from >= site->address && branch->from < site->next)
		return;
	if (!may_be_data || !proof->is_whole) {
		keep_clear(proof, function, branch->to);
		if (loops_to_entry(proof, function, branch))
			refuse_loop(proof, function);
	} else if (site__is_inner(site, without_thumb_bit(function, branch->to))) {
		suspect(proof, function, branch, BRANCH_INSIDE);
	} else if (loops_to_entry(proof, function, branch) && !starts_by_pushing(proof, function)) {
		suspect(proof, function, branch, LOOP);
	}
}

static void check_table(const struct proof *proof, struct function *function,
			const struct jump_table *table)
{
	struct code entries = {};

	entries.bytes = image__bytes(proof->image, table->address, &entries.size);
	for (size_t i = 0; i < min(entries.size / table->width, (size_t)table->count); i++) {
		s32 entry = insn_signed(code__u32(entries, table->width * i), 8 * table->width);
		struct branch jump = {
			.from = function->address,
			.to = table->base + (s64)entry * table->scale,
			.from_thumb = function->thumb,
		};

		if (!image__code(proof->image, jump.to, false).size ||
		    (function->thumb && !(jump.to & 1)))
			return;
		if (holds(proof, function, jump.to))
			check_jump(proof, &jump, false);
	}
}

static void check_address(const struct proof *proof, struct function *source,
			  const struct branch *branch)
{
	struct function *target = holder_of(proof, branch->to);
	bool own = source && source->thumb == branch->from_thumb;

	if (target && branch->kind == BRANCH_ADDRESS) {
		keep_clear(proof, target, branch->to);
		facts_of(proof, target)->takes_label |= own && target == source;
	}
	/* A switch in position-independent code adds an entry of its table to the table's address. */
	if (own && site_info(source)->moved && !(branch->to % 4))
		check_table(proof, source, &(struct jump_table){
			branch->to, branch->to, MAX_TABLE_ENTRIES, sizeof(s32), 1,
		});
}

static void check_branch(const struct branch *branch, void *context)
{
	const struct proof *proof = context;
	struct function *source = holder_of(proof, branch->from);

	if (branch->kind == BRANCH_ADDRESS || branch->kind == BRANCH_POOL_ADDRESS) {
		check_address(proof, source, branch);
		return;
	}
	if (branch->kind == BRANCH_JUMP || branch->kind == BRANCH_CALL)
		check_jump(proof, branch, true);
	if (!source)
		return;
	if (branch->kind == BRANCH_COMPUTED && branch->table.width)
		check_table(proof, source, &branch->table);
	facts_of(proof, source)->computes_jump |= branch->kind == BRANCH_COMPUTED;
	edit_site_info(source)->leaf &= branch->kind == BRANCH_JUMP &&
					holds(proof, source, branch->to);
}

/* A pointer to an entry that lies beside one into the same function is a case of its switch. */
static void check_pointer(struct proof *proof, u64 pointer, bool in_pool)
{
	struct function *function = holder_of(proof, pointer);
	u64 last = proof->last_pointer;

	proof->last_pointer = pointer;
	if (!function)
		return;
	keep_clear(proof, function, pointer);
	if (holds(proof, function, last) && is_entry(function, last) != is_entry(function, pointer))
		refuse_loop(proof, function);
	/* Thumb's switch has odd addresses, and its labels even ones. */
	facts_of(proof, function)->takes_label |= in_pool && function->thumb && !(pointer & 1);
}

/*
 * An even address is of use in Thumb code only as a label, to the function that has it. Further off
 * than a load can reach, such a word among the code is two instructions.
 */
static bool is_stray_label(const struct proof *proof, u64 place, u64 word)
{
	const struct function *function = word & 1 ? NULL : holder_of(proof, word);

	return function && function->thumb &&
	       (place + LITERAL_REACH < function->address ||
		place > facts_of(proof, function)->end + LITERAL_REACH);
}

static void check_words(struct proof *proof, const GElf_Shdr *header)
{
	const struct image *image = proof->image;
	struct code data = { image->file->data + header->sh_offset, header->sh_size, 0, false };
	size_t width = image->is_64bit ? 8 : 4;
	bool is_code = header->sh_flags & SHF_EXECINSTR;

	for (size_t at = -header->sh_addr % width; at + width <= data.size; at += width) {
		u64 word = image->is_64bit ? code__u64(data, at) : code__u32(data, at);

		if (is_code && is_stray_label(proof, header->sh_addr + at, word))
			word = 0;
		check_pointer(proof, word, is_code);
	}
}

static void check_addend(const struct relocation *relocation, void *context)
{
	if (relocation->has_addend && !relocation->symbol)
		check_pointer(context, relocation->addend, false);
}

/* In a file that the loader may move, a pointer is either an addend or in writable data. */
static void check_pointers(struct proof *proof)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = image__next_section(proof->image, section, &header))) {
		if (header.sh_type == SHT_PROGBITS && (header.sh_flags & SHF_ALLOC) &&
		    (proof->fixed_address || (header.sh_flags & SHF_WRITE)))
			check_words(proof, &header);
	}
	image__visit_relocations(proof->image, check_addend, proof);
}

static void check_moved_bytes(const struct proof *proof, u64 address, const char *problem)
{
	struct function *function = holder_of(proof, address - 1);

	if (function && site_info(function)->moved &&
	    address > site_info(function)->sites->address &&
	    address < site_info(function)->sites->next + site_info(function)->sites->shared)
		refuse(function, problem);
}

static void check_label(u64 address, void *context)
{
	check_moved_bytes(context, address, SYMBOL_INSIDE);
}

static const char *problem_by_symbol(const struct image *image, const struct function *function)
{
	if (function->unnamed && !function->discovered)
		return NO_SYMBOL_PROBLEM;
	if (function->ifunc)
		return IFUNC_PROBLEM;
	if (function->thumb && image__findings(image)->thumb_problem)
		return image__findings(image)->thumb_problem;
	return NULL;
}

/* A function of one short instruction has a nop after it, if the next one is to be aligned. */
static void claim_padding(const struct proof *proof, const struct function *function)
{
	const struct arch *arch = image__arch(proof->image);
	struct facts *facts = facts_of(proof, function);
	u64 end = function->address + arch->branch_size;

	if (facts->end < end && end == ALIGN(facts->end, sizeof(u32)) &&
	    outline__start_after(&proof->outline, function->address) >= end &&
	    arch->nop_size(image__code(proof->image, facts->end,
				       function->thumb)) == end - facts->end)
		facts->end = end;
}

static void propose(const struct proof *proof, struct function *function)
{
	struct site_info *info = edit_site_info(function);
	const struct image *image = proof->image;
	struct site site = image__site_at(image, function->address, function->thumb);
	const struct function *next = function + 1;

	info->move_problem = problem_by_symbol(image, function) ?:
				 image__arch(image)->move_entry(own_code(proof, function), &site);
	if (!info->move_problem && next < image->functions + image->nr_functions &&
	    next->address < site.next)
		info->move_problem = SYMBOL_INSIDE;
	if (!info->move_problem && image__is_cancellation_routine(image, own_code(proof, function)))
		info->move_problem = CANCELS_BY_ADDRESS;
	if (info->move_problem)
		return;

	info->sites = resize(info->sites, 1, sizeof(site));
	info->sites[0] = site;
	info->nr_sites = 1;
	info->moved = true;
}

static void conclude(const struct proof *proof, struct function *function)
{
	struct site_info *info = edit_site_info(function);
	const struct facts *facts = facts_of(proof, function);
	const char *problem = image__return_problem(proof->image, function);

	/* A computed goto may add anything to its label, and so reach any instruction. */
	if (info->moved && info->sites->inner && facts->takes_label && facts->computes_jump)
		keep_clear(proof, function,
			   info->sites->address + __builtin_ctz(info->sites->inner));

	if (!problem && outline__starts_inside_frame(&proof->outline, function))
		problem = NOT_CALLED;
	info->leaf &= !problem;
	if (problem && info->moved) {
		info->sites->role = SITE_ENTRY_ONLY;
		info->problem = problem;
	}
	if (facts->suspicion && info->moved) {
		refuse(function, facts->suspicion);
		/* The cases of its own switch may not be followed, and they may loop. */
		info->is_suspected = !facts->computes_jump && !image__is_go(proof->image);
	}
}

void image__plan_moves(struct image *image)
{
	struct proof proof = { .image = image, .is_whole = true };
	const struct frames *frames = &proof.outline.frames;
	GElf_Ehdr header;

	if (image__findings(image)->moves_planned || !image->nr_functions)
		return;
	image__findings(image)->moves_planned = true;
	proof.fixed_address = gelf_getehdr(image->file->elf, &header) && header.e_type == ET_EXEC;
	proof.facts = zalloc(image->nr_functions, sizeof(*proof.facts));
	outline__init(&proof.outline, image);

	for (size_t i = 0; i < image->nr_functions; i++) {
		proof.facts[i].end = outline__end_of(&proof.outline, &image->functions[i]);
		edit_site_info(&image->functions[i])->leaf = true;
		if (site_info(&image->functions[i])->nr_sites)
			continue;
		claim_padding(&proof, &image->functions[i]);
		propose(&proof, &image->functions[i]);
	}
	image__visit_labels(image, check_label, &proof);
	for (size_t i = 0; i < frames->nr_landing_pads; i++)
		check_moved_bytes(&proof, frames->landing_pads[i], PAD_INSIDE);
	outline__scan(&proof.outline, check_branch, &proof);
	check_pointers(&proof);
	for (size_t i = 0; i < image->nr_functions; i++)
		conclude(&proof, &image->functions[i]);
	image__plan_go_moves(image, &proof.outline);

	outline__free(&proof.outline);
	free(proof.facts);
}

void image__clear_suspects(struct image *image, struct function *function)
{
	struct findings *findings = image__findings(image);
	struct site_info *info = edit_site_info(function);

	info->is_suspected = false;
	if (!findings->readings)
		findings->readings = image__read_code(image);
	for (size_t i = 0; i < findings->nr_suspects; i++) {
		if (&image->functions[findings->suspects[i].function] == function &&
		    !readings__rule_out(findings->readings, findings->suspects[i].from))
			return;
	}
	info->moved = true;
	info->nr_sites = 1;
	info->move_problem = NULL;
}

void image__plan_own_move(struct image *image, struct function *function)
{
	struct proof proof = { .image = image, .outline.image = image };
	size_t index = function - image->functions;
	size_t first = index - min(index, (size_t)NEIGHBOURS);
	size_t end = min(index + NEIGHBOURS + 1, image->nr_functions);

	if (site_info(function)->nr_sites || site_info(function)->move_problem)
		return;
	proof.facts = zalloc(image->nr_functions, sizeof(*proof.facts));
	for (size_t i = first; i < end; i++)
		proof.facts[i].end = outline__end_of(&proof.outline, &image->functions[i]);
	propose(&proof, function);
	for (size_t i = first; i < end; i++)
		image__arch(image)->scan_branches(own_code(&proof, &image->functions[i]),
						    check_branch, &proof);
	free(proof.facts);
}

void image__plan_move_despite_loop(struct image *image, struct function *function)
{
	struct site_info *info = edit_site_info(function);

	if (info->nr_sites || strcmp(info->move_problem ?: "", LOOP) != 0)
		return;
	info->loops = true;
	info->move_problem = NULL;
	image__plan_own_move(image, function);
	info->move_problem = info->move_problem ?: LOOP;
}
