// SPDX-License-Identifier: GPL-2.0
/* Stands in for zydis/ in the builds that do not hook x86-64. */
#include "arch/x86_64/move.h"

size_t x86_64_decode_move(struct move *move __maybe_unused, const struct move *block __maybe_unused)
{
	return 1;
}

const char *x86_64_move_entry(struct code code __maybe_unused, struct site *site __maybe_unused)
{
	return "only an x86-64 build decodes x86-64 code; run sledtrace on an x86-64 machine";
}
