// SPDX-License-Identifier: GPL-2.0
/*
 * usage: prologues [SEED [COUNT]]
 *
 * Generates prologues, and runs each in place and moved: registers, flags and memory must end
 * the same. Some are then stopped at each instruction of their stub, and unwound from there.
 */
#include <stdlib.h>
#include <string.h>

#include "arena.h"
#include "inject/unwind/frames.h"
#include "plan/stub-areas.h"

#include "kselftest.h"

#define CASES_PER_CLASS	30
#define LEAST_MOVED	8	/* of each class */
#define UNWIND_EVERY	3
#define MAX_CLASSES	80
#define MAX_REPORTS	10
#define FUNCTION_BYTES	64
#define TESTS_PER_ISA	4

/* From the centre: where nothing is mapped, and among the traps. */
#define HOOK_OFFSET	(DATA_OFFSET - 0x800)
#define LANDINGS_OFFSET	0x1800

struct trial {
	const struct isa *isa;
	unsigned long entry;
	u8 code[FUNCTION_BYTES];
	struct stub stub;
	size_t stub_size;
	struct state start;
	struct run in_place;
};

struct tally {
	unsigned int moved[MAX_CLASSES];
	unsigned int compared;
	unsigned int different;
	unsigned int stops;
	unsigned int lost;
};

static u8 *centre;
static u64 random_state;

static u32 random32(void)
{
	random_state = random_state * 6364136223846793005ULL + 1442695040888963407ULL;
	return random_state >> 32;
}

static size_t assemble(const char *text, u8 *code)
{
	struct emitter out = { code, 0 };

	while (*text) {
		char *end;
		u32 value = strtoul(text, &end, 16), size = (end - text) / 2;

		if (*end == '/')
			value |= strtoul(end + 1, &end, 16) & random32();
		emit(&out, value, size);
		text = end + strspn(end, " ");
	}
	return out.here;
}

static void lay_traps(const struct isa *isa, unsigned long from, unsigned long to)
{
	static u8 traps[2 * TRAPS_BYTES];

	for (size_t size = 0; size < to - from;)
		size += assemble(isa->trap, traps + size);
	arena__write(from, traps, to - from);
}

static const char *move_entry(const struct isa *isa, const u8 *bytes, size_t size,
			      unsigned long entry, struct site *site)
{
	*site = (struct site){
		.address = entry,
		.thumb = isa->thumb,
		.frame.base = isa->decoder->stack_pointer,
		.condition = 0xe,
		.size = isa->decoder->branch_size,
	};
	return isa->decoder->move_entry((struct code){ bytes, size, entry, isa->thumb }, site);
}

static bool verdict_holds(const struct isa *isa, const struct verdict *verdict)
{
	unsigned long entry = (unsigned long)centre + isa->skew;
	u8 code[FUNCTION_BYTES];
	struct site site;
	const char *problem = move_entry(isa, code, assemble(verdict->code, code), entry, &site);

	if (problem || verdict->problem ? problem && verdict->problem && !strcmp(problem, verdict->problem) :
	    site.address == entry + verdict->kept && site__length(&site) == verdict->length &&
	    site.inner == verdict->inner && site.final_call == verdict->final_call &&
	    !memcmp(site.bytes, code + verdict->kept, verdict->length))
		return true;
	ksft_print_msg("%s: %s\n", verdict->code, problem ?: "moved");
	return false;
}

static unsigned long random_landing(const struct isa *isa)
{
	return (unsigned long)centre + LANDINGS_OFFSET + random32() % 256 * 4 + isa->thumb;
}

static unsigned long entry_sp(void)
{
	return (unsigned long)centre + DATA_OFFSET + STACK_OFFSET;
}

static unsigned long return_address(const struct state *start)
{
	unsigned long address = start->registers[processor.link_register];

	if (!processor.link_register)
		memcpy(&address, start->data + STACK_OFFSET, sizeof(address));
	return address;
}

/* Small values make comparisons go both ways. Any word of data may be jumped through. */
static void randomise(struct state *state, const struct isa *isa, unsigned long entry)
{
	for (unsigned int i = 0; i < processor.nr_registers; i++)
		state->registers[i] = random32() % 2 ? random32() % 2 :
				      (unsigned long)((u64)random32() << 32 | random32());
	state->registers[native.unwind->sp] = entry_sp();
	state->registers[processor.data_register] = (unsigned long)centre + DATA_OFFSET + 0x400;
	state->registers[processor.code_register] = random_landing(isa);
	if (processor.link_register)
		state->registers[processor.link_register] = random_landing(isa);
	state->pc = entry | isa->thumb;
	state->flags = random32() & processor.flags;
	for (size_t i = 0; i < processor.vector_bytes; i++)
		state->vectors[i] = random32();
	for (size_t i = 0; i < DATA_BYTES; i += sizeof(long))
		memcpy(state->data + i, &(unsigned long){ random_landing(isa) }, sizeof(long));
}

static void report(const struct trial *trial, unsigned int *count, const char *what,
		   unsigned long number)
{
	const struct site *site = &trial->stub.site;

	if ((*count)++ >= MAX_REPORTS)
		return;
	printf("# %s %#lx; role %d, stub %#llx, at %#lx:", what, number, site->role,
	       (unsigned long long)trial->stub.address, trial->entry);
	for (size_t i = 0; i < site->next - trial->entry; i++)
		printf(" %02x", trial->code[i]);
	putchar('\n');
}

/* A stub may leave anything below the red zone, but only where the function writes nothing. */
static long first_different_byte(const struct trial *trial, const struct state *moved)
{
	const struct state *expected = &trial->in_place.end;

	for (size_t i = 0; i < DATA_BYTES; i++) {
		bool is_free = i >= DATA_BYTES / 2 && i < STACK_OFFSET - processor.red_zone &&
			       expected->data[i] == trial->start.data[i];

		if (expected->data[i] != moved->data[i] && !is_free)
			return i;
	}
	return -1;
}

static void compare_runs(const struct trial *trial, const struct run *run, struct tally *tally)
{
	const struct state *expected = &trial->in_place.end, *moved = &run->end;
	long byte = first_different_byte(trial, moved);

	tally->compared++;
	if (run->nr_hooks != 1 || run->hooked_return != return_address(&trial->start))
		report(trial, &tally->different, "the hook saw", run->hooked_return);
	else if (moved->pc != expected->pc)
		report(trial, &tally->different, "it ended at", moved->pc);
	else if (moved->flags != expected->flags)
		report(trial, &tally->different, "flags differ by", moved->flags ^ expected->flags);
	else if (memcmp(moved->vectors, expected->vectors, sizeof(moved->vectors)) != 0)
		report(trial, &tally->different, "vectors differ at", moved->pc);
	else if (byte >= 0)
		report(trial, &tally->different, "data differ at", byte);
	for (unsigned int i = 0; i < processor.nr_registers; i++) {
		if (moved->registers[i] != expected->registers[i])
			report(trial, &tally->different, "wrong register", i);
	}
}

static void write_function(const struct trial *trial, bool hooked)
{
	const struct site *site = &trial->stub.site;
	u8 branch[SITE_MAX_BYTES];

	arena__write(trial->entry, trial->code, site->next - trial->entry);
	if (hooked) {
		native.stubs->branch(site, trial->stub.address, branch);
		arena__write(site->address, branch, site->size);
	}
}

static void run_until(const struct trial *trial, struct run *run, unsigned long stop)
{
	u8 trap[4], saved[4];
	size_t size = assemble(trial->isa->trap, trap);

	memcpy(saved, (void *)stop, size);
	arena__write(stop, trap, size);
	run->stop = stop;
	arena__run(run);
	arena__write(stop, saved, size);
}

/* The frame above a stub's is the caller's, or the function's own as it would be in place. */
static bool is_true_caller(const struct trial *trial, const struct caller *caller)
{
	const struct site *site = &trial->stub.site;
	const struct state *start = &trial->start;
	struct run run = { .start = start, .hook = trial->stub.hook };
	unsigned int sp = native.unwind->sp;

	if (caller->pc == return_address(start))
		return caller->sp == entry_sp() + native.return_pops &&
		       caller->saved_register == start->registers[processor.saved_register];
	if (processor.link_register)
		return site->final_call && caller->pc == (site->next | site->thumb) &&
		       caller->sp == trial->in_place.end.registers[sp];
	if (caller->pc <= site->address || caller->pc > site->next + 1)
		return false;
	write_function(trial, false);
	run_until(trial, &run, caller->pc - 1);
	write_function(trial, true);
	return run.end.pc == run.stop && caller->sp == run.end.registers[sp] &&
	       caller->saved_register == run.end.registers[processor.saved_register];
}

static void unwind_everywhere(const struct trial *trial, struct tally *tally)
{
	struct cfi cfi = { .format = CFI_EH_FRAME, .address_size = sizeof(long) };
	const struct stub *stub = &trial->stub;
	const struct isa *isa = trial->isa;
	unsigned long at = stub->address + isa->first_step[stub->site.role == SITE_ENTRY_ONLY];
	unsigned long end = stub->address + trial->stub_size;

	begin_stubs(&cfi);
	describe_stub(&cfi, stub);
	bytes__number(&cfi.bytes, 0, 4);
	for (; at < end; at += isa->step ? isa->step((u8 *)at, &end) : 4) {
		struct run run = {
			.start = &trial->start,
			.hook = stub->hook,
			.role = stub->site.role,
			.eh_frame = cfi.bytes.data,
		};

		run_until(trial, &run, at);
		if (run.end.pc != at)
			continue;
		tally->stops++;
		if (!run.unwound || !is_true_caller(trial, &run.caller))
			report(trial, &tally->lost, "wrongly unwound from", at - stub->address);
	}
	bytes__free(&cfi.bytes);
}

/* Two stubs in three are as far away as they may be. */
static void place_stub(struct trial *trial)
{
	struct stub_place place = {};
	unsigned int choice = random32() % 3;
	unsigned long address;

	native.stubs->place(&trial->stub.site, 0, &place);
	address = choice == 0 ? ALIGN(place.lowest, place.modulus) :
		  choice == 1 ? place.highest : min(max((u64)trial->entry, place.lowest), place.highest);
	address = ALIGN_DOWN(arena__clamp(address), place.modulus);
	if (address < place.lowest || address > place.highest)
		address = ALIGN(place.lowest / 2 + place.highest / 2, place.modulus);
	trial->stub.address = address + place.residue;
	trial->stub.hook = (unsigned long)centre + HOOK_OFFSET;
	trial->stub_size = place.size;
}

/* False if the function faults by itself, and so has no end to compare. */
static bool try_both_ways(struct trial *trial, struct tally *tally)
{
	const struct stub *stub = &trial->stub;
	struct run run = { .start = &trial->start, .hook = stub->hook, .role = stub->site.role };
	u8 code[2 * STUB_MAX_BYTES];
	size_t size = native.stubs->stub(&stub->site, stub->address, 0, stub->hook, code);

	if (size != trial->stub_size || size > STUB_MAX_BYTES) {
		report(trial, &tally->different, "the stub's size is", size);
		return false;
	}
	arena__clear_stub(stub->address);
	trial->in_place = run;
	write_function(trial, false);
	trial->in_place.hook = ~0UL;
	arena__run(&trial->in_place);
	if ((trial->in_place.end.pc >= trial->entry && trial->in_place.end.pc < stub->site.next) ||
	    trial->in_place.end.pc == stub->hook)
		return false;

	arena__write(stub->address, code, size);
	write_function(trial, true);
	arena__run(&run);
	compare_runs(trial, &run, tally);
	if (tally->compared % UNWIND_EVERY == 0)
		unwind_everywhere(trial, tally);
	arena__clear_stub(stub->address);
	return true;
}

/* A loop that comes about by chance may never end. */
static bool loops_by_chance(const struct isa *isa, const struct site *site,
			    const struct class *first,
			    size_t first_size)
{
	struct moves moves;
	bool loops = false;

	moves__of_site(&moves, site, isa->decoder->decode_move);
	for_each_move(move, &moves)
		loops |= !!moves__target_of(&moves, move);
	return loops && (strncmp(first->name, "loop", 4) != 0 || site__length(site) != first_size);
}

static void try_one(const struct isa *isa, size_t nr_classes, size_t first, struct tally *tally)
{
	static struct trial trial;
	size_t classes[FUNCTION_BYTES], starts[FUNCTION_BYTES], count = 0, size = 0;
	struct site *site = &trial.stub.site;

	trial.isa = isa;
	trial.entry = (unsigned long)centre + random32() % 16 * 4 + isa->skew;
	for (; size < FUNCTION_BYTES / 2; count++) {
		classes[count] = count ? random32() % nr_classes : first;
		starts[count] = size;
		size += assemble(isa->classes[classes[count]].code, trial.code + size);
	}
	if (move_entry(isa, trial.code, size, trial.entry, site) ||
	    loops_by_chance(isa, site, &isa->classes[first], count > 1 ? starts[1] : size))
		return;

	site->role = random32() % 2 ? SITE_ENTRY : SITE_ENTRY_ONLY;
	lay_traps(isa, (unsigned long)centre, (unsigned long)centre + 2 * FUNCTION_BYTES);
	randomise(&trial.start, isa, trial.entry);
	place_stub(&trial);
	if (!try_both_ways(&trial, tally))
		return;
	for (size_t i = 0; i < count && trial.entry + starts[i] < site->next; i++)
		tally->moved[classes[i]]++;
}

static void test_isa(const struct isa *isa, unsigned int cases_per_class)
{
	bool verdicts_hold = true, enough = true;
	struct tally tally = {};
	size_t nr_classes = 0;

	for (const struct verdict *verdict = isa->verdicts; verdict->code; verdict++)
		verdicts_hold &= verdict_holds(isa, verdict);
	ksft_test_result(verdicts_hold, "%s: what is moved and what is refused\n", isa->name);

	while (isa->classes[nr_classes].name)
		nr_classes++;
	if (!nr_classes || nr_classes > MAX_CLASSES)
		ksft_exit_fail_msg("%s has %zu classes\n", isa->name, nr_classes);
	lay_traps(isa, (unsigned long)centre - TRAPS_BYTES, (unsigned long)centre + TRAPS_BYTES);
	for (size_t i = 0; i < nr_classes * cases_per_class; i++)
		try_one(isa, nr_classes, i % nr_classes, &tally);
	for (size_t i = 0; i < nr_classes; i++) {
		if (tally.moved[i] < LEAST_MOVED) {
			ksft_print_msg("%s was moved %u times\n", isa->classes[i].name, tally.moved[i]);
			enough = false;
		}
	}
	ksft_test_result(enough, "%s: each of %zu classes is moved\n", isa->name, nr_classes);
	ksft_test_result(!tally.different, "%s: %u prologues do the same when moved\n", isa->name,
			 tally.compared);
	ksft_test_result(!tally.lost && tally.stops > tally.compared / UNWIND_EVERY,
			 "%s: stubs unwind from %u stops\n", isa->name, tally.stops);
}

int main(int argc, char **argv)
{
	unsigned int nr_isas = 0;

	random_state = argc > 1 ? strtoull(argv[1], NULL, 0) : 1;
	while (processor.isas[nr_isas].name)
		nr_isas++;
	ksft_print_header();
	ksft_set_plan(TESTS_PER_ISA * nr_isas);
	centre = arena__open();
	if (!centre)
		ksft_exit_fail_msg("cannot map the arena: %s\n", strerror(errno));
	for (unsigned int i = 0; i < nr_isas; i++)
		test_isa(&processor.isas[i], argc > 2 ? strtoul(argv[2], NULL, 0) : CASES_PER_CLASS);
	ksft_finished();
}
