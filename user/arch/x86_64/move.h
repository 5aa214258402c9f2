/* SPDX-License-Identifier: GPL-2.0 */
/* Moving x86-64 instructions; see arch/moves.h. */
#ifndef ARCH_X86_64_MOVE_H
#define ARCH_X86_64_MOVE_H

#include "arch/moves.h"

/* zydis/move_decode.c */
size_t x86_64_decode_move(struct move *move, const struct move *block);
const char *x86_64_move_entry(struct code code, struct site *site);

/* move_emit.c */
void x86_64_emit_moved(struct moved_code *moved, const struct site *site);

#endif
