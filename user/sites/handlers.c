// SPDX-License-Identifier: GPL-2.0
/*
 * A routine that calls sigaction() or its kin, for a signal that may be a fault's, may install any
 * function whose address it takes. One that takes none, or is told the signal, may be given the
 * handler by its callers, which are then read in the same way. If that leads to no handler, it may
 * have one from memory: any function that a pointer may lead to, and that acts like a handler.
 */
#include <elf.h>

#include "abi/contexts.h"
#include "arch/syscalls.h"
#include "sites/context-uses.h"
#include "sites/handlers.h"
#include "sites/stretch.h"
#include "sites/syscalls.h"
#include "sites/walk.h"
#include "util/alloc.h"

/* SA_SIGINFO, SA_ONSTACK, SA_RESTART, SA_NODEFER and SA_RESETHAND, on every architecture. */
#define HANDLER_FLAGS		0xd8000004U
#define SIGSET_BYTES		128

#define NO_REGISTER_KNOWN	0xff
/* How many functions of the program's own, and of the C library, may hand a handler on. */
#define MAX_OWN_LEVELS		2
#define LIBRARY_LEVELS		2
#define MAX_ROUTINE_BYTES	0x4000
#define MAX_PLT_ENTRY_BYTES	16
#define MAX_BYTES_TO_SYSCALL	512

/* A routine, or the slot of an import, that installs a handler which it is given. */
struct setter {
	u64 address;
	bool is_slot;
	u8 signal;	/* the register that has the signal's number, or NO_REGISTER_KNOWN */
	u8 levels_left;
};

struct handler_search {
	const struct image *image;
	const struct routine **routines;
	size_t nr_routines;
	struct setter *setters;
	size_t nr_setters;
	u64 *handlers;
	size_t nr_handlers;
	u32 pc_offset;
	bool has_loose_end;	/* a routine may install one whose address it has not taken */
};

static void add_setter(struct handler_search *search, struct setter setter)
{
	for (size_t i = 0; i < search->nr_setters; i++) {
		if (search->setters[i].address == setter.address)
			return;
	}
	*array_append(search->setters, search->nr_setters) = setter;
}

/* What cannot be followed may be data. A signal's restorer neither returns nor calls anything. */
static bool add_handler(struct handler_search *search, u64 address)
{
	const struct routine *routine = image__routine(search->image, address, NOTHING_LENT);

	if (routine->use > RETURN_READ || !(routine->has_exit || routine->nr_transfers ||
					    routine->jumps_anywhere || routine->calls_anywhere))
		return false;
	for (size_t i = 0; i < search->nr_handlers; i++) {
		if (search->handlers[i] == address)
			return true;
	}
	*array_append(search->handlers, search->nr_handlers) = address;
	return true;
}

/* With nothing else to go by, it ends where the next routine starts that may be a function. */
static struct code code_of(const struct handler_search *search, size_t index)
{
	u64 address = search->routines[index]->address;
	bool thumb = image__thumb_bit(search->image, address);
	struct code code = image__code(search->image, address - thumb, thumb);

	code.size = min(code.size, (size_t)MAX_ROUTINE_BYTES);
	while (++index < search->nr_routines && search->routines[index]->use > RETURN_READ)
		continue;
	if (index < search->nr_routines)
		code.size = min((u64)code.size, search->routines[index]->address - address);
	return code;
}

static void read_code(struct code_stretch *stretch, const struct image *image, struct code code)
{
	*stretch = (struct code_stretch){
		.image = image, .arch = image__arch(image), .code = code, .is_function = true,
	};
	stretch__decode(stretch, NULL);
}

static bool leads_to(const struct routine *routine, const struct move *move, u64 address)
{
	for_each_transfer(transfer, routine) {
		if (transfer->from == move->code.address && transfer->to == address)
			return true;
	}
	return false;
}

static bool transfers_to(const struct routine *routine, u64 address, bool is_slot)
{
	for_each_transfer(transfer, routine) {
		if (transfer->to == address && transfer->through_slot == is_slot)
			return true;
	}
	return false;
}

/* Whether routine @index may give @setter a fault's signal. Sets @from to where it got that. */
static bool may_pass_fault(const struct handler_search *search, size_t index,
			   const struct setter *setter, u8 *from)
{
	struct code_stretch stretch;
	bool is_seen = false, may = false;
	u32 arguments = 0;

	*from = NO_REGISTER_KNOWN;
	if (setter->signal == NO_REGISTER_KNOWN)
		return true;
	read_code(&stretch, search->image, code_of(search, index));
	for (size_t i = 0; i < stretch.count; i++) {
		struct origins origins;

		if (!leads_to(search->routines[index], &stretch.moves[i], setter->address))
			continue;
		origins = stretch__trace(&stretch, i, setter->signal);
		is_seen = true;
		may |= origins.is_open;
		arguments |= origins.arguments;
		for (size_t j = 0; j < origins.nr_constants; j++)
			may |= is_fault_signal(origins.constants[j]);
	}
	stretch__free(&stretch);
	if (__builtin_popcount(arguments) == 1)
		*from = __builtin_ctz(arguments);
	return may || !is_seen;
}

static void read_caller(struct handler_search *search, size_t index, struct setter setter)
{
	const struct routine *routine = search->routines[index];
	bool takes_one = false;
	u8 signal;

	/* An entry of the PLT is the import itself. On ARM, it takes its own address on the way. */
	if (setter.is_slot && routine->nr_transfers == 1 && routine->transfers->is_tail &&
	    !image__function_at(search->image, routine->address) &&
	    (!routine->nr_taken || routine->taken[0] - routine->address <= MAX_PLT_ENTRY_BYTES)) {
		add_setter(search, (struct setter){ routine->address, false, setter.signal,
						    setter.levels_left });
		return;
	}
	if (!may_pass_fault(search, index, &setter, &signal))
		return;
	/* Nios II takes the address of each function that it calls. */
	for (size_t i = 0; i < routine->nr_taken; i++) {
		if (!transfers_to(routine, routine->taken[i], false))
			takes_one |= add_handler(search, routine->taken[i]);
	}
	search->has_loose_end |= !takes_one;
	if (setter.levels_left && (!takes_one || signal != NO_REGISTER_KNOWN))
		add_setter(search, (struct setter){ routine->address, false, signal,
						    setter.levels_left - 1 });
}

static void add_named_setters(struct handler_search *search)
{
	static const char *const names[] = {
		"sigaction", "__sigaction", "signal", "bsd_signal", "sysv_signal", "__sysv_signal",
		"sigset",
	};
	const struct image *image = search->image;
	u8 signal = image__arch(image)->syscalls->first_argument;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const struct function *own = image__function_named(image, names[i]);
		size_t count;
		u64 *slots = image__import_slots(image, names[i], &count);

		for (size_t j = 0; j < count && !own; j++)
			add_setter(search,
				   (struct setter){ slots[j], true, signal, MAX_OWN_LEVELS });
		if (own && image__uses(image, names[i]) && !count)
			add_setter(search, (struct setter){ own->address | own->thumb, false,
							    signal, MAX_OWN_LEVELS });
		free(slots);
	}
}

/*
 * Whether routine @index has @number in @reg at a call of @callee, or with none at a system call.
 * Adds the registers that it may have been given that value in to @arguments.
 */
static bool passes_number(const struct handler_search *search, size_t index, u64 callee, u8 reg,
			  u32 number, u32 *arguments)
{
	struct code code = code_of(search, index);
	struct code_stretch stretch;
	bool found = false;

	code.size = min(code.size, (size_t)MAX_BYTES_TO_SYSCALL);
	if (!callee && !code__makes_syscall(search->image, code))
		return false;
	read_code(&stretch, search->image, code);
	for (size_t i = 0; i < stretch.count; i++) {
		struct origins origins;

		if (callee ? !leads_to(search->routines[index], &stretch.moves[i], callee) :
			     stretch.moves[i].kind != MOVE_TRAP)
			continue;
		origins = stretch__trace(&stretch, i, reg);
		found |= origins.nr_constants == 1 && origins.constants[0] == number;
		*arguments |= origins.arguments;
	}
	stretch__free(&stretch);
	return found;
}

/* With no bounds, a routine that jumps to a later one takes in that one's code. */
static void add_with_takers(struct handler_search *search, const struct routine *maker,
			    struct setter setter)
{
	add_setter(search, setter);
	for (size_t i = 0; i < search->nr_routines && maker->nr_transfers; i++) {
		const struct routine *routine = search->routines[i];

		setter.address = routine->address;
		for_each_transfer(transfer, routine) {
			if (transfer->from == maker->transfers->from)
				add_setter(search, setter);
		}
	}
}

/* Thumb code leaves its system calls to a routine that is given the number. */
static void add_nameless_setters(struct handler_search *search, u32 number)
{
	const struct syscall_decoder *decoder = image__arch(search->image)->syscalls;
	struct setter setter = { 0, false, decoder->first_argument,
				 MAX_OWN_LEVELS + LIBRARY_LEVELS };

	for (size_t i = 0; i < search->nr_routines; i++) {
		u64 maker = search->routines[i]->address;
		u32 given = 0, unused = 0;

		setter.address = maker;
		if (passes_number(search, i, 0, decoder->number, number, &given))
			add_with_takers(search, search->routines[i], setter);
		for (size_t j = 0; given && j < search->nr_routines; j++) {
			setter.address = search->routines[j]->address;
			if (transfers_to(search->routines[j], maker, false) &&
			    passes_number(search, j, maker, __builtin_ctz(given), number, &unused))
				add_with_takers(search, search->routines[j], setter);
		}
	}
}

/* A struct sigaction that the compiler has filled in: the handler, an empty mask and the flags. */
static void search_data(struct handler_search *search, const GElf_Shdr *header)
{
	static const u8 empty_mask[SIGSET_BYTES];
	size_t word = search->image->is_64bit ? 8 : 4;
	struct code data = { image__relocated_copy(search->image, header), header->sh_size, 0,
			     false };

	for (size_t at = -header->sh_addr % word;
	     at + word + SIGSET_BYTES + sizeof(u32) <= data.size; at += word) {
		u64 handler = word == 8 ? code__u64(data, at) : code__u32(data, at);
		u32 flags = code__u32(data, at + word + SIGSET_BYTES);

		if (handler && flags && !(flags & ~HANDLER_FLAGS) &&
		    !memcmp(data.bytes + at + word, empty_mask, SIGSET_BYTES) &&
		    image__may_start_routine(search->image, handler))
			add_handler(search, handler);
	}
	free((void *)data.bytes);
}

/* A mere guess must not keep instructions from moving, as one that reads code would. */
static void add_if_alike(u64 address, bool is_exposed, void *context)
{
	struct handler_search *search = context;

	if (is_exposed && image__context_uses(search->image, address, search->pc_offset) == READS_PC)
		add_handler(search, address);
}

u64 *image__fault_handlers(const struct image *image, u32 rt_sigaction, u32 pc_offset, size_t *count)
{
	bool is_nameless = !image->has_symtab && !image__dynamic_value_address(image, DT_NEEDED) &&
			   !image__soname(image);
	struct handler_search search = { .image = image, .pc_offset = pc_offset };
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	*count = 0;
	if (!image__arch(image)->effects->decode)
		return NULL;
	add_named_setters(&search);
	if (!search.nr_setters && !is_nameless)
		return NULL;
	search.routines = image__all_routines(image, &search.nr_routines);
	if (is_nameless)
		add_nameless_setters(&search, rt_sigaction);
	for (size_t i = 0; i < search.nr_setters; i++) {
		for (size_t j = 0; j < search.nr_routines; j++) {
			if (transfers_to(search.routines[j], search.setters[i].address,
					 search.setters[i].is_slot))
				read_caller(&search, j, search.setters[i]);
		}
	}
	while ((section = image__next_section(image, section, &header))) {
		if (header.sh_type == SHT_PROGBITS && (header.sh_flags & SHF_ALLOC) &&
		    !(header.sh_flags & SHF_EXECINSTR) &&
		    ((header.sh_flags & SHF_WRITE) || image__routines(image)->is_fixed))
			search_data(&search, &header);
	}
	if (search.has_loose_end)
		image__visit_routines(image, add_if_alike, &search);
	free(search.routines);
	free(search.setters);
	*count = search.nr_handlers;
	return search.handlers;
}

/* The hook has used more of the stack by then, and a literal lies among the code. */
static bool is_safe_base(const struct arch *arch, const struct effects *effects, u8 base)
{
	if (base == EFFECT_ADDRESS)
		base = effects->actions[0].base;
	return base == arch->effects->sp || (base == EFFECT_ORIGIN && arch->has_data_in_code);
}

bool site__may_fault(const struct site *site, const struct arch *arch)
{
	struct moves moves;

	if (site->resume != RESUME_MOVED || site__is_at_syscall(site))
		return false;
	moves__of_site(&moves, site, arch->decode_move);
	for_each_move(move, &moves) {
		struct effects effects;

		if (move->may_trap || !effects__decode(&effects, arch->effects, move->code, 0))
			return true;
		for (size_t i = 0; i < effects.nr_actions; i++) {
			if (effects.actions[i].kind >= ACTION_LOAD &&
			    !is_safe_base(arch, &effects, effects.actions[i].base))
				return true;
		}
	}
	return false;
}
