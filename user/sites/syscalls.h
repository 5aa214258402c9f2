/* SPDX-License-Identifier: GPL-2.0 */
/* The system call instructions in an image's code, and the places to hook around them. */
#ifndef SITES_SYSCALLS_H
#define SITES_SYSCALLS_H

#include "elf/image.h"

#define ANY_SYSCALL (~0U)

/**
 * struct syscall - one instruction
 * @address: in the file
 * @kinds: those of the calls that it may make, or ANY_SYSCALL if its number cannot be shown
 * @before: has a SITE_BEFORE_SYSCALL, or a move problem that says why it cannot
 * @after: has a SITE_AFTER_SYSCALL, or no site
 * @returns: it has none, but the function returns at once, by the slot that @before names
 * @is_guess: it may be data
 */
struct syscall {
	u64 address;
	u32 kinds;
	struct function before;
	struct function after;
	bool returns;
	bool is_guess;
};

/*
 * Those that matter, by address. @kind_of gives a bit for a number that does, and otherwise 0.
 * It must always be the same, since the image keeps the result. Sets @count.
 */
const struct syscall *image__syscalls(struct image *image, u32 (*kind_of)(u32 number), size_t *count);

/* Whether anything in its code reads as such an instruction, of whatever number. */
bool image__may_call_kernel(struct image *image, u32 (*kind_of)(u32 number));

/* Whether the function in @code makes the calls at which a C library lets threads be cancelled. */
bool image__is_cancellation_routine(const struct image *image, struct code code);

/* Whether @code, read from its start in any of the instruction sets of @image, makes a call. */
bool code__makes_syscall(const struct image *image, struct code code);

/*
 * The kinds of the calls that end past @from in @code, which is in no file and may be of any of the
 * instruction sets of @image. Sets @guessed to the kinds of those that may well be data.
 */
u32 code__syscalls(const struct image *image, struct code code, size_t from,
		   u32 (*kind_of)(u32 number), u32 *guessed);

/* go-syscalls.c: the name of a Go function that may make a call of one of those @kinds, or NULL. */
const char *image__go_caller_of(struct image *image, u32 (*kind_of)(u32 number), u32 kinds);

#endif
