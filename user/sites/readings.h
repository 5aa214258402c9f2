/* SPDX-License-Identifier: GPL-2.0 */
/* Which bytes of a file are instructions, where data and two instruction sets lie among them. */
#ifndef SITES_READINGS_H
#define SITES_READINGS_H

#include "elf/image.h"

struct readings;

/* Follows the code from each function. The result is one block, for free(). */
struct readings *image__read_code(const struct image *image);

/*
 * Whether the bytes at @address, which has any Thumb bit, have been seen to be something other than
 * an instruction that starts there, and never that.
 */
bool readings__rule_out(const struct readings *readings, u64 address);

#endif
