/* SPDX-License-Identifier: GPL-2.0 */
/* What a file's unwind tables say about its code. They outlast stripping. */
#ifndef ELF_FRAMES_H
#define ELF_FRAMES_H

#include "cfi/interpret.h"
#include "elf/linkage.h"

/* The code that one entry of .eh_frame or .ARM.exidx covers. */
struct unwind_entry {
	u64 address;
	u64 size;		/* 0 if it lasts until the next, as in .ARM.exidx */
	struct cursor rules;	/* of an FDE */
	struct cursor source;	/* its CIE, or EHABI's words; empty for EXIDX_CANTUNWIND */
	bool starts_inside;	/* its first instruction already has a frame: nothing calls it */
	bool changes;		/* some later one has */
};

struct frames {
	struct unwind_entry *frames;	/* by address */
	size_t count;
	u64 *landing_pads;	/* where the unwinder resumes a function */
	size_t nr_landing_pads;
};

/* Damaged entries are left out. A function is entered with @pushed_by_call bytes on the stack. */
void frames__read(struct frames *frames, const struct image *image, u8 pushed_by_call);

/* The same from .debug_frame, of the file or of its debug file. There are no landing pads. */
void frames__read_debug(struct frames *frames, const struct image *image);
void frames__free(struct frames *frames);

/* Where .eh_frame is in a file that has no section headers; of size 0 if there is none. */
struct extent frames__locate(const struct image *image);

/* The index of the first frame that starts after @address. */
size_t frames__up_to(const struct frames *frames, u64 address);

/* Visits the code of entry number @index, unless that says nothing about how to unwind. */
void frames__visit_rules(const struct frames *frames, size_t index, const struct image *image,
			 const struct unwind_registers *registers, rule_visitor visit, void *context);

/* Whether @frame saves the register @reg, which is below 64, at an offset from its CFA. */
bool frame__saves(const struct unwind_entry *frame, u8 reg);

#endif
