/* SPDX-License-Identifier: GPL-2.0 */
/* The uprobes of one process. Their hits come through the rings of backend/perf.h. */
#ifndef BACKEND_UPROBES_H
#define BACKEND_UPROBES_H

#include "arch/probes.h"
#include "backend/perf.h"

struct uprobes;

/* What these point to must last as long as the uprobes do. */
struct probed_function {
	const struct object *object;	/* with no image, the file is mapped as it is */
	u64 address;			/* in its file */
	const struct probing *probing;
	const u32 *id;			/* which is first read once the uprobes are enabled */
	bool entry_only;
};

/* These two return NULL or a reason, unreported. The uprobes start out disabled. */
const char *uprobes__open(struct perf *perf, const struct process *process, struct sink *sink,
			  struct uprobes **uprobes);
const char *uprobes__add(struct uprobes *uprobes, const struct probed_function *function);

/* Takes those of the function with this @id out, while the others go on. */
void uprobes__remove(struct uprobes *uprobes, u32 id);

void uprobes__enable(struct uprobes *uprobes, bool enable);
u64 uprobes__lost(const struct uprobes *uprobes);

/* Once the process is gone: whether any thread has outlived the one that had the uprobes. */
bool uprobes__ended_early(const struct uprobes *uprobes);
void uprobes__close(struct uprobes *uprobes);

#endif
