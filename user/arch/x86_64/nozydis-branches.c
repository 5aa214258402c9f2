// SPDX-License-Identifier: GPL-2.0
#include "arch/branches.h"

/* Without a decoder no instruction moves, and no function is known to be a leaf. */
void x86_64_scan_branches(struct code code, branch_visitor visit, void *context)
{
	visit(&(struct branch){ .kind = BRANCH_UNKNOWN, .from = code.address }, context);
}
