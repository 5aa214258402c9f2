// SPDX-License-Identifier: GPL-2.0
/* Where an image's routines start, and what its slots are bound to. Each is walked only once. */
#include "sites/walk.h"
#include "util/alloc.h"
#include "util/search.h"

/* Debian's libraries take less than one. */
#define STEPS_PER_BYTE 32

/* How much of a function with no known end is searched for branches back to its start. */
#define MAX_UNKNOWN_BYTES 4096ULL

static struct extent find_text(const struct image *image)
{
	Elf_Scn *section = NULL;
	u64 start = ~0ULL, end = 0;
	GElf_Shdr header;

	while ((section = image__next_section(image, section, &header))) {
		if (!(header.sh_flags & SHF_EXECINSTR))
			continue;
		start = min(start, (u64)header.sh_addr);
		end = max(end, (u64)(header.sh_addr + header.sh_size));
	}
	return (struct extent){ start, end ? end - start : 0 };
}

static u64 relocated_word(const struct image *image, const struct relocation *relocation)
{
	return relocation->has_addend ? relocation->addend :
	       image__word(image, relocation->address);
}

/* A variable may start as a pointer to a function, and be changed. */
static void note_binding(const struct relocation *relocation, void *context)
{
	struct routines *routines = context;
	const struct image *image = routines->outline.image;
	const struct arch *arch = image__arch(image);
	bool is_chosen = arch->ifunc_reloc && relocation->type == arch->ifunc_reloc;
	struct map_entry *entry;
	GElf_Sym symbol = {};
	struct binding binding = {
		.name = image__relocation_symbol(image, relocation, &symbol),
		.is_pointer = relocation->type != arch->call_reloc,
		.is_variable = !is_chosen && relocation->type != arch->call_reloc &&
			       relocation->type != arch->got_reloc,
	};

	if (relocation->type == arch->relative_reloc && extent__holds(routines->got, relocation->address))
		map__get(&routines->locals, relocation->address)->number = relocated_word(image, relocation);
	if (!binding.name && !is_chosen)
		return;
	if (symbol.st_shndx != SHN_UNDEF && GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
		binding.own = symbol.st_value;
	/* A program at a fixed address uses its PLT entry for the address of an import. */
	binding.is_pointer |= symbol.st_shndx == SHN_UNDEF && symbol.st_value;
	entry = map__get(&routines->bindings, relocation->address);
	entry->pointer = memcpy(entry->pointer ?: zalloc(1, sizeof(binding)), &binding, sizeof(binding));
}

/* In a program at a fixed address, the linker has filled in the slots that have no relocation. */
static void note_fixed_slots(struct routines *routines)
{
	const struct image *image = routines->outline.image;
	size_t size;

	image__bytes(image, routines->got.address, &size);
	for (u64 at = 0; at < min(routines->got.size, (u64)size); at += image->is_64bit ? 8 : 4) {
		u64 slot = routines->got.address + at, target = image__word(image, slot);

		if (!map__find(&routines->bindings, slot) && extent__holds(routines->text, target))
			map__get(&routines->locals, slot)->number = target;
	}
}

struct routines *image__routines(const struct image *image)
{
	struct routines *routines = image__findings(image)->routines;
	struct frames *frames;
	GElf_Ehdr header;

	if (routines)
		return routines;
	routines = zalloc(1, sizeof(*routines));
	image__findings(image)->routines = routines;
	outline__init(&routines->outline, image);
	frames = &routines->outline.frames;
	if (frames->nr_landing_pads)
		qsort(frames->landing_pads, frames->nr_landing_pads, sizeof(u64), compare_u64s);
	routines->isa = image__arch(image)->effects;
	routines->got = image__named_extent(image, ".got");
	routines->text = find_text(image);
	routines->steps_left = STEPS_PER_BYTE * (u64)image->file->size;
	routines->is_fixed = gelf_getehdr(image->file->elf, &header) && header.e_type == ET_EXEC;
	image__visit_relocations(image, note_binding, routines);
	if (routines->is_fixed)
		note_fixed_slots(routines);
	return routines;
}

void image__forget_routines(struct image *image)
{
	struct routines *routines = image__findings(image)->routines;

	if (!routines)
		return;
	map__for_each(&routines->found, entry) {
		struct routine *routine = entry->pointer;

		free(routine->transfers);
		free(routine->taken);
		free(routine);
	}
	map__for_each(&routines->bindings, entry)
		free(entry->pointer);
	map__for_each(&routines->made_up, entry) {
		function__forget_sites(entry->pointer);
		free(entry->pointer);
	}
	map__clear(&routines->made_up);
	map__clear(&routines->locals);
	map__clear(&routines->found);
	map__clear(&routines->bindings);
	walk_room__free(routines->room);
	outline__free(&routines->outline);
	free(routines);
	image__findings(image)->routines = NULL;
}

static struct function *function_from(const struct image *image, u64 address)
{
	struct function *function = image__function_at(image, address - image__thumb_bit(image, address));

	return function && (function->address | function->thumb) == address ? function : NULL;
}

static void keep_only_calls(struct routine *routine)
{
	size_t count = 0;

	for_each_transfer(transfer, routine) {
		if (!transfer->is_tail && transfer->lent == NOTHING_LENT)
			routine->transfers[count++] = *transfer;
	}
	*routine = (struct routine){
		routine->address, routine->transfers, count, routine->taken, .nr_taken = routine->nr_taken,
	};
}

/* A stripped static program has no name for it, and schedulers often end by jumping to it. */
static bool is_nameless_swapcontext(const struct image *image, u64 address)
{
	struct image searched = *image;
	const struct function *recognised = NULL;
	size_t count = 0;

	if (!image->has_symtab)
		recognised = image__recognise(&searched, &count);
	for (size_t i = 0; i < count; i++) {
		if ((recognised[i].address | recognised[i].thumb) == address)
			return !strcmp(recognised[i].name, "swapcontext");
	}
	return false;
}

const struct routine *image__routine(const struct image *image, u64 address, u8 lent)
{
	struct routines *routines = image__routines(image);
	struct map_entry *entry = map__get(&routines->found, routine_key(address, lent));
	const struct function *function;
	struct routine *routine;

	if (entry->pointer)
		return entry->pointer;
	routine = zalloc(1, sizeof(*routine));
	routine->address = address;
	entry->pointer = routine;

	function = function_from(image, address);
	if (function && function__acts_for_caller(function))
		routine->use = RETURN_READ;
	else if (routines->isa->decode)
		routine__walk(routine, routines, lent);
	if (function ? function__bears_pads(function) :
		       routine->use == RETURN_READ && is_nameless_swapcontext(image, address))
		keep_only_calls(routine);
	return routine;
}

/* In a file with no sections, nothing marks where the code ends and the constants begin. */
static bool may_be_constant(const struct image *image, u64 address)
{
	const struct outline *outline = &image__routines(image)->outline;

	return image->file->rebuilt && !image__function_at(image, address) &&
	       !outline__frame_at(outline, address) && outline__start_after(outline, address) == ~0ULL;
}

struct function *image__function_of(struct image *image, const struct routine *routine, const char *name)
{
	struct routines *routines = image__routines(image);
	struct function *function = function_from(image, routine->address);
	u64 thumb = image__thumb_bit(image, routine->address), start = routine->address - thumb;
	struct map_entry *entry;
	struct image alone = *image;

	if (function && (site_info(function)->nr_sites || !function->unnamed))
		return function;
	entry = map__get(&routines->made_up, start);
	if (entry->pointer)
		return entry->pointer;
	function = zalloc(1, sizeof(*function));
	*function = (struct function){ .name = name, .address = start, .thumb = thumb };
	function->size = min(outline__end_of(&routines->outline, function) - start, MAX_UNKNOWN_BYTES);
	entry->pointer = function;
	if (may_be_constant(image, start)) {
		edit_site_info(function)->move_problem = "it cannot be told from data";
		return function;
	}

	/* The planner takes only a function that is among its image's. */
	alone.functions = function;
	alone.nr_functions = 1;
	image__plan_own_move(&alone, function);
	return function;
}

const struct binding *image__binding(const struct image *image, u64 slot)
{
	const struct map_entry *entry = map__find(&image__routines(image)->bindings, slot);

	return entry ? entry->pointer : NULL;
}

bool image__may_start_routine(const struct image *image, u64 address)
{
	const struct routines *routines = image__routines(image);
	const struct arch *arch = image__arch(image);
	u64 start = address - image__thumb_bit(image, address);
	const struct function *function;
	const struct unwind_entry *frame;

	if (!extent__holds(routines->text, start) ||
	    start & (arch__alignment(arch, start != address) - 1))
		return false;
	function = image__function_at(image, start);
	if (function)
		return (function->address | function->thumb) == address && !strstr(function->name, ".cold");
	frame = outline__frame_at(&routines->outline, start);
	if (frame)
		return frame->address == start && !frame->starts_inside;
	return !arch->may_be_code || arch->may_be_code(image, address);
}

struct reference_search {
	const struct image *image;
	void (*visit)(u64 address, bool is_exposed, void *context);
	void *context;
};

static void offer(const struct reference_search *search, u64 address, bool is_exposed)
{
	if (image__may_start_routine(search->image, address))
		search->visit(address, is_exposed, search->context);
}

static void offer_relocated(const struct relocation *relocation, void *context)
{
	const struct reference_search *search = context;

	if (relocation->type == image__arch(search->image)->relative_reloc)
		offer(search, relocated_word(search->image, relocation), true);
}

/* Without a relocation of its own, any word may be a pointer. */
static void offer_words(const struct reference_search *search, bool is_fixed)
{
	const struct image *image = search->image;
	u64 word = image->is_64bit ? 8 : 4;
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = image__next_section(image, section, &header))) {
		if (header.sh_type != SHT_PROGBITS || !(header.sh_flags & SHF_ALLOC) ||
		    header.sh_flags & SHF_EXECINSTR || !(is_fixed || header.sh_flags & SHF_WRITE))
			continue;
		for (u64 at = -header.sh_addr % word; at + word <= header.sh_size; at += word)
			offer(search, image__word(image, header.sh_addr + at), true);
	}
}

void image__visit_routines(const struct image *image,
			   void (*visit)(u64 address, bool is_exposed, void *context), void *context)
{
	const struct routines *routines = image__routines(image);
	const struct frames *frames = &routines->outline.frames;
	struct reference_search search = { image, visit, context };

	for (size_t i = 0; i < image->nr_functions; i++)
		offer(&search, image->functions[i].address | image->functions[i].thumb, false);
	/* ARM's tables do not say which instruction set a function is in. */
	for (size_t i = 0; i < frames->count && !image__has_thumb(image); i++)
		offer(&search, frames->frames[i].address, false);
	image__visit_relocations(image, offer_relocated, &search);
	if (routines->is_fixed || image__dynamic_value_address(image, DT_RELR))
		offer_words(&search, routines->is_fixed);
}

struct routine_list {
	const struct image *image;
	const struct routine **all;
	size_t count;
	struct map listed;
};

static void list_routine(u64 address, bool is_exposed __maybe_unused, void *context)
{
	struct routine_list *list = context;

	if (address && !map__get(&list->listed, address)->number++)
		*array_append(list->all, list->count) = image__routine(list->image, address,
								       NOTHING_LENT);
}

static int compare_routines(const void *a, const void *b)
{
	return compare((*(const struct routine *const *)a)->address,
		       (*(const struct routine *const *)b)->address);
}

const struct routine **image__all_routines(const struct image *image, size_t *count)
{
	struct routine_list list = { .image = image };

	list_routine(image->entry, false, &list);
	image__visit_routines(image, list_routine, &list);
	for (size_t i = 0; i < list.count; i++) {
		const struct routine *routine = list.all[i];

		for_each_transfer(transfer, routine)
			list_routine(transfer->through_slot ? 0 : transfer->to, false, &list);
		for (size_t j = 0; j < routine->nr_taken; j++)
			list_routine(routine->taken[j], true, &list);
	}
	map__clear(&list.listed);
	if (list.count)
		qsort(list.all, list.count, sizeof(const struct routine *), compare_routines);
	*count = list.count;
	return list.all;
}

u64 image__slot_target(const struct image *image, u64 slot)
{
	const struct map_entry *local = map__find(&image__routines(image)->locals, slot);
	const struct binding *binding = image__binding(image, slot);

	return local ? local->number : binding && binding->is_pointer ? binding->own : 0;
}

struct referent {
	u64 address;
	bool is_found;
};

static void match_branch(const struct branch *branch, void *context)
{
	struct referent *referent = context;

	referent->is_found |= branch->to == referent->address;
}

static void match_pointer(u64 address, bool is_exposed, void *context)
{
	struct referent *referent = context;

	referent->is_found |= is_exposed && address == referent->address;
}

bool image__refers_to(const struct image *image, const struct function *function)
{
	const struct routines *routines = image__routines(image);
	struct referent referent = { .address = function->address | function->thumb };
	struct code text = image__code(image, image__named_extent(image, ".text").address, false);
	u32 literal = referent.address;

	outline__scan(&routines->outline, match_branch, &referent);
	image__visit_routines(image, match_pointer, &referent);
	return referent.is_found ||
	       (routines->is_fixed && text.size && memmem(text.bytes, text.size, &literal, sizeof(literal)));
}

void image__visit_pointer_imports(const struct image *image,
				  void (*visit)(const char *name, void *context), void *context)
{
	map__for_each(&image__routines(image)->bindings, entry) {
		const struct binding *binding = entry->pointer;

		if (binding->name && binding->is_pointer)
			visit(binding->name, context);
	}
}
