// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "abi/overhead.h"
#include "record/costs.h"
#include "util/alloc.h"
#include "util/now.h"

#define ASKING_ROUNDS		3
#define ASKINGS_PER_ROUND	8

struct measured_shape {
	struct hook_shape shape;
	struct call_cost cost;
	size_t nr_functions;
	u32 *ids;		/* those that the trace has yet to be told of */
	size_t nr_ids;
};

static u32 total_ps(const struct measured_shape *measured)
{
	return measured->cost.inside_ps + measured->cost.outside_ps;
}

static struct measured_shape *find_shape(struct costs *costs, const struct hook_shape *shape)
{
	struct measured_shape *measured;

	for (size_t i = 0; i < costs->nr_shapes; i++) {
		/* hook_shape__init() clears the padding. */
		/* NOLINTNEXTLINE(*-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c) */
		if (!memcmp(&costs->shapes[i].shape, shape, sizeof(*shape)))
			return &costs->shapes[i];
	}
	measured = array_append(costs->shapes, costs->nr_shapes);
	memcpy(&measured->shape, shape, sizeof(*shape));
	measured->cost = shape->uprobe ? measure_uprobe(shape, costs->clock, costs->perf) :
					 measure_hooks(shape, costs->clock);
	return measured;
}

static struct measured_shape *shape_of(struct costs *costs, const struct hook *hook)
{
	struct hook_shape shape;

	hook_shape__init(&shape, hook, costs->gate_flags);
	return find_shape(costs, &shape);
}

static bool may_have_budget(const struct record_options *options)
{
	return record_options__budget(options, !options->filter.nr_include);
}

/* A wildcard of -f only chooses. In the other options, it says that these calls are the point. */
static bool is_named(const struct hook *hook, const struct record_options *options)
{
	return hook->rule || hook->value_problem || hook->condition_problem ||
	       (may_have_budget(options) && filter__names(&options->filter, hook->function));
}

static void add_function(struct costs *costs, const struct hook *hook,
			 const struct record_options *options)
{
	struct measured_shape *measured = shape_of(costs, hook);
	struct map_entry *entry = map__get(&costs->functions, hook->id);
	struct function_cost *cost = entry->pointer ?: zalloc(1, sizeof(*cost));

	free(cost->name);
	*cost = (struct function_cost){
		.name = may_have_budget(options) ? str_copy(hook->name) : NULL,
		.ps = total_ps(measured),
		.is_named = is_named(hook, options),
		.is_probed = hook->uprobe,
	};
	entry->pointer = cost;
	measured->nr_functions++;
	*array_append(measured->ids, measured->nr_ids) = hook->id;
}

int costs__describe(struct costs *costs, const struct plan *plan,
		    const struct record_options *options, struct trace_writer *writer)
{
	size_t most = 0;
	int err = 0;

	for_each_hook(hook, plan) {
		if (hook->has_id && !hook->described)
			add_function(costs, hook, options);
	}
	for (size_t i = 0; i < costs->nr_shapes; i++) {
		struct measured_shape *measured = &costs->shapes[i];

		if (total_ps(measured) && !err)
			err = trace_writer__costs(writer, measured->cost, measured->ids,
						  measured->nr_ids);
		measured->nr_ids = 0;
		if (measured->nr_functions > most) {
			most = measured->nr_functions;
			costs->usual_ps = total_ps(measured);
		}
	}
	costs->usual_overhead = overhead_from_ps(costs->clock->hz, costs->usual_ps);
	return err;
}

static u32 price(const struct costs *costs, u32 ps)
{
	return min(overhead_from_ps(costs->clock->hz, ps) >> PRICE_SHIFT, (u64)MAX_PRICE);
}

/* Both events of a root's call go through the C code. */
u32 costs__detour_price(struct costs *costs)
{
	u32 plain_ps = total_ps(shape_of(costs, NULL)), slow_ps;
	struct hook_shape shape;

	hook_shape__init(&shape, NULL, costs->gate_flags);
	shape.rule.is_root = true;
	slow_ps = total_ps(find_shape(costs, &shape));
	return price(costs, (slow_ps - min(slow_ps, plain_ps)) / 2);
}

/* The system calls of a hook that asks which thread it is in, and keeps signals out meanwhile. */
static u64 time_askings(void)
{
	u64 start = now_ns(), none = 0, old;

	for (int i = 0; i < ASKINGS_PER_ROUND; i++) {
		syscall(__NR_rt_sigprocmask, SIG_BLOCK, &none, &old, sizeof(old));
		syscall(__NR_gettid);
		syscall(__NR_rt_sigprocmask, SIG_SETMASK, &old, NULL, sizeof(old));
	}
	return now_ns() - start;
}

u32 costs__asking_price(const struct costs *costs, u32 detour_price)
{
	u64 ns = NSEC_PER_MSEC;

	if (costs->gate_flags & GATE_DEFERS_SIGNALS)
		return 0;
	for (int i = 0; i < ASKING_ROUNDS; i++)
		ns = min(ns, time_askings());
	return price(costs, ns * 1000 / ASKINGS_PER_ROUND) + detour_price;
}

void costs__price_selection(struct costs *costs, const struct plan *plan)
{
	const struct hook *typical = NULL;
	struct hook_shape shape;

	if (!plan->selection)
		return;
	for_each_hook(hook, plan) {
		if (!typical && !hook->watch && !hook->rule && !hook->uprobe)
			typical = hook;
	}
	hook_shape__init(&shape, typical, costs->gate_flags);
	shape.left_out = true;
	costs->left_out_ps = total_ps(find_shape(costs, &shape));
	plan->selection->left_out_price = price(costs, costs->left_out_ps);
}

u32 costs__usual_ps(struct costs *costs)
{
	return costs->usual_ps ?: total_ps(shape_of(costs, NULL));
}

const struct function_cost *costs__of(const struct costs *costs, u32 id)
{
	const struct map_entry *entry = map__find(&costs->functions, id);

	return entry ? entry->pointer : NULL;
}

void costs__free(struct costs *costs)
{
	for (size_t i = 0; i < costs->nr_shapes; i++)
		free(costs->shapes[i].ids);
	free(costs->shapes);
	map__for_each(&costs->functions, entry) {
		free(((struct function_cost *)entry->pointer)->name);
		free(entry->pointer);
	}
	map__clear(&costs->functions);
}
