/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How to know a few of a C library's functions where no symbol names them. They are assembly, so
 * the version, the compiler and its options matter little. System calls are found without these.
 */
#ifndef ARCH_FINGERPRINTS_H
#define ARCH_FINGERPRINTS_H

#include "util/base.h"

struct instructions {
	const void *bytes;
	size_t size;
};

#define INSTRUCTIONS(unit, ...) { (const unit[]) { __VA_ARGS__ }, sizeof((unit[]) { __VA_ARGS__ }) }

/**
 * struct fingerprint - a table of these ends with one that has no name
 * @name: of the function
 * @mark: instructions that it has near its start, and little else has
 * @first: the function starts at the nearest of these, at or before @mark. Without them, it
 *	starts with the entry of .eh_frame that covers @mark.
 * @thumb: they are Thumb code
 */
struct fingerprint {
	const char *name;
	struct instructions mark;
	struct instructions first;
	bool thumb;
};

enum libc_kind {
	LIBC_UNKNOWN,
	LIBC_NONE,		/* Go needs none */
	LIBC_GLIBC,
	LIBC_MUSL,
	LIBC_UCLIBC,
};

/* Instructions near the entry point of that library's programs. A table ends with LIBC_UNKNOWN. */
struct start_mark {
	enum libc_kind libc;
	struct instructions mark;
};

#endif
