// SPDX-License-Identifier: GPL-2.0
/*
 * glibc's mempcpy() jumps three bytes into its memcpy(), and loops often start as early.
 * The instruction there can stay if it is also the upper bytes of the hook's jump. That
 * leaves the stub a small window, which is nearly always far away and free.
 */
#include <string.h>

#include "arch/x86_64/encode.h"
#include "arch/x86_64/move.h"
#include "arch/x86_64/overlap.h"

/* With fewer, there is only one address that the stub could have. */
#define MIN_OWN_BYTES	2

/* Nearer than this are the process's own files. */
#define MIN_DISTANCE	(64LL << 20)

void x86_64_shared_distances(const struct site *site, s64 *from, s64 *to)
{
	struct code jump = { .bytes = site->bytes, .size = X86_JUMP_BYTES };
	u32 chosen = (1U << 8 * (site->size - 1)) - 1;

	*from = (s32)(code__u32(jump, 1) & ~chosen);
	*to = *from + chosen;
}

bool x86_64_move_fewer(struct code code, bool fixed_address, struct site *site)
{
	s64 from, to;

	if (site->size < MIN_OWN_BYTES || x86_64_move_entry(code, site) ||
	    site->next != site->address + site->size)
		return false;
	code = code__skip(code, site->next - code.address);
	site->shared = X86_JUMP_BYTES - site->size;
	if (code.size < site->shared)
		return false;
	memcpy(site->bytes + site->size, code.bytes, site->shared);
	x86_64_shared_distances(site, &from, &to);
	if (fixed_address && (s64)site->address + from < MIN_DISTANCE)
		return false;
	return from >= MIN_DISTANCE || to <= -MIN_DISTANCE;
}
