/* SPDX-License-Identifier: GPL-2.0 */
/* Moving A64 instructions; see arch/moves.h. */
#ifndef ARCH_ARM64_MOVE_H
#define ARCH_ARM64_MOVE_H

#include "arch/moves.h"

/* move_decode.c. A MOVE_RELATIVE is a literal load. */
size_t arm64_decode_move(struct move *move, const struct move *block);
const char *arm64_move_entry(struct code code, struct site *site);

/* move_emit.c. It puts at most one 64-bit constant into @constants. */
void arm64_emit_moved(struct moved_code *moved, struct emitter *constants, const struct site *site);

/* The function has signed x30 before the site. Its stub undoes that for as long as the hook runs. */
static inline bool arm64_is_signed_at(const struct site *site)
{
	return site->resume == RESUME_MOVED && site->frame.signing;
}

#endif
