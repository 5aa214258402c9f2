// SPDX-License-Identifier: GPL-2.0
/*
 * Go's check ends in "cmp guard(%r14), %rsp; jbe failed", or the same with other registers.
 * The hook's jump replaces these two and nothing later: Go never preempts a goroutine between
 * them, so none can be waiting inside the jump, where no search of the threads would find it.
 */
#include <string.h>

#include "arch/golang.h"
#include "arch/x86_64/encode.h"
#include "arch/x86_64/flow.h"
#include "arch/x86_64/move.h"
#include "arch/x86_64/parts.h"

#define GUARD		0x10
#define SYSTEM_GUARD	0x18

static bool compares_with_guard(struct code code)
{
	u8 offset = code__u8(code, 3);

	return code__u8(code, 0) >> 3 == 9 && code__u8(code, 1) == 0x3b &&
	       code__u8(code, 2) >> 6 == 1 && (offset == GUARD || offset == SYSTEM_GUARD);
}

static bool find_check(struct code code, struct stack_check *check)
{
	for (size_t at = 0; at < MAX_STACK_CHECK_BYTES; at++) {
		struct insn_flow flow;

		if (!compares_with_guard(code__skip(code, at)))
			continue;
		flow = x86_64_flow(code, at + X86_CHECK_BYTES);
		if (!insn_flow__jumps_if(flow, X86_BELOW_OR_EQUAL))
			continue;
		check->compare = code.address + at;
		check->passed = check->compare + X86_CHECK_BYTES + flow.size;
		check->failed = flow.target;
		return true;
	}
	return false;
}

static const char *checked_site(struct code code, const struct stack_check *check, struct site *site)
{
	site->resume = RESUME_CHECK_FIRST;
	site->address = check->compare;
	site->next = check->passed;
	site->callee = check->failed;
	site->inner = BIT(X86_CHECK_BYTES);
	memcpy(site->bytes, code.bytes + (check->compare - code.address), site->size);
	return NULL;
}

static bool may_fault(const struct site *site)
{
	struct moves moves;
	bool found = false;

	moves__of_site(&moves, site, x86_64_decode_move);
	for_each_move(move, &moves)
		found |= move->follows_pointer;
	return found;
}

/* movq $value, (%rsp) */
static bool stored_constant(struct code code, u32 *value)
{
	*value = code__u32(code, 4);
	return code__u32(code, 0) == 0x2404c748;
}

const struct go_decoder x86_64_go_decoder = {
	.find_check = find_check,
	.checked_site = checked_site,
	.may_fault = may_fault,
	.stored_constant = stored_constant,
};
