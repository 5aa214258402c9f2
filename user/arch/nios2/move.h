/* SPDX-License-Identifier: GPL-2.0 */
/* Moving Nios II instructions; see arch/moves.h. */
#ifndef ARCH_NIOS2_MOVE_H
#define ARCH_NIOS2_MOVE_H

#include "arch/moves.h"

/* move_decode.c */
size_t nios2_decode_move(struct move *move, const struct move *block);
const char *nios2_move_entry(struct code code, struct site *site);

/* move_emit.c */
void nios2_emit_moved(struct moved_code *moved, const struct site *site);

#endif
