/* SPDX-License-Identifier: GPL-2.0 */
/* What one architecture knows about the code of Go's compiler. See sites/golang.c. */
#ifndef ARCH_GOLANG_H
#define ARCH_GOLANG_H

#include "arch/site.h"
#include "elf/code.h"

/* No function has more before the branch that ends its stack check. */
#define MAX_STACK_CHECK_BYTES 40

/* The end of a function's check that its goroutine's stack has room. */
struct stack_check {
	u64 compare;		/* x86-64: the instruction before the branch */
	u64 passed;		/* the instruction after it */
	u64 failed;		/* where it leads */
};

/**
 * struct go_decoder - one architecture's part
 * @find_check: whether the function in @code seems to start with a stack check
 * @checked_site: completes @site, whose hook is to run only once @check has passed. Returns
 *	why it cannot, or NULL.
 * @may_fault: whether an instruction that @site moves uses memory other than the stack's
 *	or the file's
 * @hook_problem: set in place of those two if no hook fits on a goroutine's stack
 * @stored_constant: whether the store in @code holds its own value, and which. NULL if none can.
 */
struct go_decoder {
	bool (*find_check)(struct code code, struct stack_check *check);
	const char *(*checked_site)(struct code code, const struct stack_check *check,
				    struct site *site);
	bool (*may_fault)(const struct site *site);
	const char *hook_problem;
	bool (*stored_constant)(struct code code, u32 *value);
};

#endif
