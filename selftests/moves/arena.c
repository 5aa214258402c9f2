// SPDX-License-Identifier: GPL-2.0
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "arena.h"

/* Beyond the reach of any branch from the centre. With 32 bits, just one segment of Nios II's. */
#define ARENA_BYTES	((unsigned long)(sizeof(long) == 8 ? 1ULL << 33 : 1ULL << 28))
#define ARENA_ADDRESS	(4 * ARENA_BYTES)
#define PAGE_BYTES	((unsigned long)STUB_PAGE)
#define CLEARANCE	0x20000
#define PROT_ALL	(PROT_READ | PROT_WRITE | PROT_EXEC)

static u8 *centre;
static struct run *current;
static sigjmp_buf finished;

static void start(int signal __maybe_unused, siginfo_t *info __maybe_unused, void *context)
{
	const struct state *state = current->start;

	for (unsigned int i = 0; i < processor.nr_registers; i++) {
		if (!(processor.reserved & BIT(i)))
			*register_of(context, i) = state->registers[i];
	}
	if (processor.flags)
		*flags_of(context) = (*flags_of(context) & ~processor.flags) | state->flags;
	if (processor.vector_bytes)
		memcpy(vectors_of(context), state->vectors, processor.vector_bytes);
	go_to(context, state->pc);
}

static void stop(int signal __maybe_unused, siginfo_t *info __maybe_unused, void *context)
{
	struct state *state = &current->end;

	state->pc = *register_of(context, native.unwind->pc);
	if (state->pc == current->hook) {
		current->nr_hooks++;
		current->hooked_return = leave_hook(context, current->role);
		return;
	}
	for (unsigned int i = 0; i < processor.nr_registers; i++)
		state->registers[i] = processor.reserved & BIT(i) ? 0 : *register_of(context, i);
	if (processor.flags)
		state->flags = *flags_of(context) & processor.flags;
	if (processor.vector_bytes)
		memcpy(state->vectors, vectors_of(context), processor.vector_bytes);
	if (current->eh_frame && state->pc == current->stop)
		current->unwound = unwind_once(context, current->eh_frame, &current->caller);
	siglongjmp(finished, 1);
}

u8 *arena__open(void)
{
	static const int endings[] = { SIGILL, SIGTRAP, SIGSEGV, SIGBUS, SIGFPE };
	static u8 handler_stack[1 << 17];
	struct sigaction action = { .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER };
	u8 *arena = mmap((void *)ARENA_ADDRESS, ARENA_BYTES, PROT_NONE,
			 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);

	if (arena == MAP_FAILED)
		return NULL;
	centre = arena + ARENA_BYTES / 2;
	if ((mprotect(centre - TRAPS_BYTES, 2 * TRAPS_BYTES, PROT_ALL | processor.guard) &&
	     mprotect(centre - TRAPS_BYTES, 2 * TRAPS_BYTES, PROT_ALL)) ||
	    mprotect(centre + DATA_OFFSET, DATA_BYTES, PROT_READ | PROT_WRITE))
		return NULL;

	sigaltstack(&(stack_t){ .ss_sp = handler_stack, .ss_size = sizeof(handler_stack) }, NULL);
	action.sa_sigaction = start;
	sigaction(SIGUSR1, &action, NULL);
	action.sa_sigaction = stop;
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++)
		sigaction(endings[i], &action, NULL);
	return centre;
}

unsigned long arena__clamp(unsigned long address)
{
	unsigned long middle = (unsigned long)centre;

	if (address > middle - CLEARANCE && address < middle + CLEARANCE)
		return address < middle ? middle + CLEARANCE : middle - CLEARANCE;
	return min(max(address, ARENA_ADDRESS), ARENA_ADDRESS + ARENA_BYTES - STUB_MAX_BYTES);
}

/* Pages stay, since changing a mapping is slow on an emulated board. */
void arena__clear_stub(unsigned long address)
{
	const u8 *traps = centre - TRAPS_BYTES;

	for (unsigned long page = ALIGN_DOWN(address, PAGE_BYTES); page < address + STUB_MAX_BYTES;
	     page += PAGE_BYTES) {
		if (mprotect((void *)page, PAGE_BYTES, PROT_ALL))
			abort();
		if (*(u32 *)page == 0)
			arena__write(page, traps, PAGE_BYTES);
	}
	arena__write(address, traps + address % 4, STUB_MAX_BYTES);
}

void arena__write(unsigned long address, const void *code, size_t size)
{
	memcpy((void *)address, code, size);
	__builtin___clear_cache((char *)address, (char *)address + size);
}

void arena__run(struct run *run)
{
	current = run;
	memcpy(centre + DATA_OFFSET, run->start->data, DATA_BYTES);
	if (!sigsetjmp(finished, 0))
		raise(SIGUSR1);
	memcpy(current->end.data, centre + DATA_OFFSET, DATA_BYTES);
	current = NULL;
}
