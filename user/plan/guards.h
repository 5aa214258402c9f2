/* SPDX-License-Identifier: GPL-2.0 */
/* Watches that give the true return address to code which would otherwise be handed a pad. */
#ifndef PLAN_GUARDS_H
#define PLAN_GUARDS_H

#include "elf/linkage.h"
#include "plan/callgraph.h"
#include "plan/plan.h"

/**
 * struct diversions - what the plans of one process have done so far, for those that follow
 * @readers: the entry-only and the guarded functions, by address; with 1 for the guarded
 * @in_records: the functions whose pads may lie in frame records, by address and Thumb bit
 * @guards: the patches that are to outlast the recording, once a pad has a risk
 * @nr_guards: how many
 * @no_exits: by address, the old and the new byte that make a stub with PAD_JUMPS entry-only
 * @risks: the PAD_RISKS of all its pads
 * @jump_anywhere: a pad may be handed on through a pointer
 * @has_new_code: the process has begun to generate code during the recording
 * @has_looked: for code that was generated before the hooks were on
 * @guards_profiler: see plan__guard_profiler()
 */
struct diversions {
	struct map readers;
	struct map in_records;
	struct extent *guards;
	size_t nr_guards;
	struct map no_exits;
	u8 risks;
	bool jump_anywhere;
	bool has_new_code;
	bool has_looked;
	bool guards_profiler;
};

/* Whether @hook keeps pads from code that must not see them. Some do that for new code. */
bool hook__is_guard(const struct hook *hook);

/* Watches each reader in the complete @graph that a pointer may lead to. False if one cannot be. */
bool plan__guard_readers(struct plan *plan, const struct callgraph *graph);

/* Whether the process is linked to write a gmon.out. */
bool keeps_profile(const struct process *process);

/* Watches the function that counts the calls for that, once. False if it cannot. */
bool plan__guard_profiler(struct plan *plan);

/* Call this once the hooks and watches of @plan are in place. */
void plan__note_guards(const struct plan *plan);

void diversions__free(struct diversions *diversions);

#endif
