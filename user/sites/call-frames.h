/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds the frames of code that has no unwind tables, as plain C often has none on ARM and Nios II.
 * It follows each routine from its start, and needs no symbols.
 */
#ifndef SITES_CALL_FRAMES_H
#define SITES_CALL_FRAMES_H

#include "cfi/interpret.h"
#include "elf/image.h"

/* Whether a table describes the code at @address. */
typedef bool (*coverage_test)(u64 address, void *context);

/*
 * Visits stretches of the other code, in order. A rule holds at each call in its stretch. With
 * @scans, it also searches the described code for calls of routines that nothing else leads to.
 */
void image__visit_call_frames(const struct image *image, bool scans, coverage_test is_described,
			      rule_visitor visit, void *context);

#endif
