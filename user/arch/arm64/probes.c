// SPDX-License-Identifier: GPL-2.0
/* What keeps a uprobe off an arm64 function. */
#include "arch/arm64/decode.h"

struct search {
	u64 entry;
	bool loops;
};

static void check_branch(const struct branch *branch, void *context)
{
	struct search *search = context;

	search->loops |= branch->kind == BRANCH_JUMP && branch->to == search->entry;
}

void arm64_plan_probes(const struct image *image __maybe_unused, struct code code,
		       struct probing *probing)
{
	struct search search = { code.address, false };

	arm64_scan_branches(code, check_branch, &search);
	if (search.loops)
		probing->problem = PROBE_LOOP_PROBLEM;
}
