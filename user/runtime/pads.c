// SPDX-License-Identifier: GPL-2.0
/* The table that gives each return address its pad. Entries are added, and never change. */
#include "runtime/runtime.h"

/* The tracer seals the pads, and then looks which are used. Either it sees this one, or we the seal. */
static unsigned long unless_sealed(const struct runtime *rt, unsigned long pad)
{
	machine_barrier();
	return READ_ONCE(rt->state->pads_sealed) ? 0 : pad;
}

/*
 * A pad for @return_address from the @i-th on, or 0 if the pads have run out. The entry before the
 * landings stays empty, and a quarter of the rest, so that probes end soon.
 */
static unsigned long pad_from(const struct runtime *rt, unsigned long return_address, unsigned long i)
{
	while (return_address && i < rt->nr_pads - NR_LANDINGS - 1) {
		unsigned long found = READ_ONCE(rt->returns[i]);

		if (found == return_address)
			return unless_sealed(rt, rt->pads + i * PAD_SIZE + PAD_RETURN);
		if (found)
			i++;
		else if (READ_ONCE(rt->state->pads_used) > rt->return_mask / 4 * 3)
			break;
		else if (machine_cas(&rt->returns[i], 0, return_address))
			atomic_increment(&rt->state->pads_used);
	}
	return 0;
}

/* What to return to in place of @return_address, or 0. */
unsigned long pad_for(const struct runtime *rt, unsigned long return_address)
{
	return pad_from(rt, return_address, (return_address >> RETURN_SHIFT) & rt->return_mask);
}

/* A signature is only a few bits, so it may be the same for both keys, or look like none. */
static bool is_distinct(unsigned long pad, unsigned long sp)
{
	unsigned long by_a = machine_sign(pad, sp, 1), by_b = machine_sign(pad, sp, 2);

	return by_a != pad && by_b != pad && by_a != by_b;
}

/* The same for a traced call. One return address may thus come to have several pads. */
unsigned long pad_for_call(const struct runtime *rt, const struct entry *entry)
{
	unsigned long pad = pad_for(rt, *entry->return_slot);

	while (NR_SIGNING_KEYS && pad && (*pad_traits(rt, entry->call) & PAD_DISTINCT) &&
	       !is_distinct(pad, entry->sp))
		pad = pad_from(rt, *entry->return_slot, (pad - rt->pads) / PAD_SIZE + 1);
	return pad;
}

/* The same, among the landings. */
unsigned long landing_for(const struct runtime *rt, unsigned long return_address)
{
	for (unsigned long probes = 0; return_address && probes < NR_LANDINGS; probes++) {
		unsigned long i = rt->nr_pads - 1 - ((return_address >> RETURN_SHIFT) + probes) % NR_LANDINGS;

		if (!READ_ONCE(rt->returns[i]))
			machine_cas(&rt->returns[i], 0, return_address);
		if (READ_ONCE(rt->returns[i]) == return_address)
			return rt->pads + i * PAD_SIZE + PAD_RETURN;
	}
	return 0;
}

/* The return address that @address stands for, or 0 if it is not a pad. */
unsigned long pad_destination(const struct runtime *rt, unsigned long address)
{
	unsigned long i = (address - rt->pads) / PAD_SIZE;

	return i < rt->nr_pads ? rt->returns[i] : 0;
}
