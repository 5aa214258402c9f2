/* SPDX-License-Identifier: GPL-2.0 */
/* What a call of each hooked function costs on this machine. */
#ifndef RECORD_COSTS_H
#define RECORD_COSTS_H

#include "backend/perf.h"
#include "inject/overhead.h"
#include "record/options.h"
#include "trace/writer.h"

struct function_cost {
	char *name;		/* for messages, if there may be a budget */
	u32 ps;
	bool is_named;		/* by the user, who would not want it dropped */
	bool is_probed;
};

/* Set @clock, and zero the rest. */
struct costs {
	const struct clock *clock;
	struct perf *perf;		/* once there are uprobes */
	u32 gate_flags;			/* those of any process so far */
	struct measured_shape *shapes;
	size_t nr_shapes;
	struct map functions;		/* by ID */
	u32 usual_ps;			/* of the shape that most functions have */
	u64 usual_overhead;		/* the same, as in abi/overhead.h */
	u32 left_out_ps;		/* of a call that the selection leaves out */
};

/* For the functions of @plan that are new to the trace. Measures each shape when it first comes. */
int costs__describe(struct costs *costs, const struct plan *plan,
		    const struct record_options *options, struct trace_writer *writer);

/* For &gate.detour_price. */
u32 costs__detour_price(struct costs *costs);

/* For &gate.asking_price. */
u32 costs__asking_price(const struct costs *costs, u32 detour_price);

/* Tells the hooks of @plan what the calls cost that its selection leaves out. */
void costs__price_selection(struct costs *costs, const struct plan *plan);

/* That of a plain sled, if no function is hooked yet. */
u32 costs__usual_ps(struct costs *costs);

/* NULL if the trace has no such function. */
const struct function_cost *costs__of(const struct costs *costs, u32 id);
void costs__free(struct costs *costs);

#endif
