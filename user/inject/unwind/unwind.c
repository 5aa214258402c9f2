// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <string.h>

#include "arch/native.h"
#include "elf/linkage.h"
#include "elf/startup.h"
#include "inject/recall.h"
#include "inject/unwind/guide.h"
#include "inject/unwind/link.h"
#include "inject/unwind/unwind.h"
#include "plan/unwind/hazards.h"
#include "plan/unwind/intercepts.h"
#include "plan/unwind/unwinders.h"
#include "ptrace/launch.h"
#include "util/log.h"

#define LOW_ADDRESSES	(64ULL << 20)
#define EHABI_REACH	(1000ULL << 20)

/* With no .eh_frame_hdr, the compiler's own initialiser has to register the program's frames. */
static bool registers_frames(const struct image *program, u64 initialiser)
{
	u64 crt = image__crt_initialiser(program);

	return !image__segment(program, PT_GNU_EH_FRAME).size &&
	       (crt ? crt == initialiser : !program->has_symtab);
}

unsigned long unwind__earliest_start(const struct process *process, bool *must_return)
{
	const struct object *program = &process->objects[0];
	u64 first = image__first_initialiser(program->image);

	*must_return = false;
	if (program->image->machine != native.machine || native.unwind->ehabi ||
	    !is_static(process) || !first)
		return 0;
	*must_return = registers_frames(program->image, first);
	return first + program->bias;
}

int unwind__prepare_command(const struct process *process)
{
	bool must_return;
	unsigned long start = unwind__earliest_start(process, &must_return);

	if (!start)
		return 0;
	return launch__run_to(process->pid, start) ?: must_return ? launch__finish_call(process->pid) : 0;
}

u64 unwind__lowest_reached(const struct process *process)
{
	const struct object *program = &process->objects[0];

	if (!native.unwind->ehabi || !is_static(process))
		return 0;
	return image__loaded_extent(program->image).address + program->bias;
}

static u64 place_near(const struct space *space, u64 centre, u64 reach, u64 size)
{
	u64 lowest = centre - min(centre, reach);

	return space__find_near(space, lowest, centre + reach, size, false) ?:
	       space__find_near(space, lowest, centre + reach, size, true);
}

/*
 * The program's direct calls must reach the wrappers. So must EHABI's offsets reach: from
 * a static program's table, and from the guide down to the runtime. They reach the program's
 * stubs only from a low address, which is not worth limiting the heap for.
 */
static u64 place_guide(const struct guide_draft *draft, const struct space *space, u64 size)
{
	const struct route *route = draft->route;
	u64 anchor = route->kind == ROUTE_EXIDX ? route->address :
						  draft->instance->runtime.landmark.address;
	u64 reach = native.unwind->call_reach, address = 0;

	if (route->nr_calls) {
		u64 first = route->calls[0].code.address, last = route->calls[route->nr_calls - 1].code.address;

		return last - first < reach ?
		       place_near(space, first + (last - first) / 2, reach - (last - first) / 2, size) : 0;
	}
	if (!native.unwind->ehabi || (route->kind == ROUTE_NONE && !route->nr_wrapped))
		return space__find_far(space, size, space->page_size);
	if (route->kind != ROUTE_EXIDX || anchor < EHABI_REACH)
		address = space__find_near(space, 0, LOW_ADDRESSES, size, false);
	return address ?: place_near(space, anchor, EHABI_REACH, size);
}

static int map_guide(struct guide_draft *draft, struct backend *backend, struct space *space)
{
	struct sledtrace_mapping mapping = { .kind = SLEDTRACE_MAP_CODE };
	int err = guide_draft__compose(draft, ~0UL - SLEDTRACE_MAX_DATA);

	if (err)
		return err;
	mapping.size = ALIGN(draft->bytes.size, space->page_size);
	mapping.address = place_guide(draft, space, mapping.size);
	if (!mapping.address)
		return log_error(ENOMEM, "process %d has no room for %llu KiB of unwind tables\n"
				 "choose fewer functions with -f", backend->pid, mapping.size >> 10);

	space__take(space, mapping.address, mapping.size);
	err = guide_draft__compose(draft, mapping.address);
	mapping.data = (unsigned long)draft->bytes.data;
	mapping.data_size = draft->bytes.size;
	return err ?: backend->ops->map(backend, &mapping, 1);
}

/*
 * With no return diverted, a signal handler may still unwind out of a hook. But a static
 * program's table lies among its code, which is left alone unless there is need.
 */
static bool is_worth_linking(const struct route *route)
{
	return route->kind == ROUTE_EXIDX ? may_unwind(route->object->image) : route->kind != ROUTE_NONE;
}

static bool is_up_to_date(const struct guide_draft *draft)
{
	const struct route *route = draft->route;

	if (is_worth_linking(route) &&
	    ALIGN_DOWN(route->leads_to, STUB_PAGE) != draft->previous.landmark.address)
		return false;
	return !draft->nr_regions && wrappers__find_in(draft->route, &draft->previous);
}

static int link_static(const struct route *route, struct backend *backend, const struct guide *guide,
		       struct space *space)
{
	if (!is_worth_linking(route))
		return 0;
	return route__has_registry(route) ? registry__link(route, backend, guide, space) :
					    static__link(route, backend, guide);
}

/* Only an intercept looks there, and most processes have none. */
static int link_intercepts(const struct guide_draft *draft, struct backend *backend)
{
	const struct route *route = draft->route;
	u64 address = (unsigned long)&draft->instance->runtime.state->guide;

	if (!route->nr_wrapped || !route->wrapped[route->nr_wrapped - 1].wrapper.intercept)
		return 0;
	return replace_word(backend, address, read_word(route->process, address),
			    draft->header.landmark.address);
}

int unwind__install(struct unwind *unwind, struct backend *backend, const struct instance *instance,
		    const struct patches *patches, const struct remnants *remnants,
		    const struct stub_areas *stub_areas)
{
	struct guide_draft draft = {
		.instance = instance, .patches = patches, .route = &unwind->route,
	};
	struct route *route = &unwind->route;
	int err = 0;

	if (!patches->plan->late)
		note_signed_returns(patches->plan->process, &instance->runtime, 0);
	route__find(route, patches->plan->process);
	/* The plan has allowed for any lasting problem. libgcc unlists a record while it sorts it. */
	if (route->problem && plan__needs_route(patches->plan))
		return log_error(EAGAIN, "process %d changed its unwind tables during the attach\n"
				 "try again", backend->pid);
	guide_draft__survey(&draft, remnants, stub_areas);
	route__add_intercepts(route, patches->plan, &draft.previous);

	draft.header = draft.previous;
	if (!is_up_to_date(&draft)) {
		err = map_guide(&draft, backend, stub_areas->space);
		for (size_t i = 0; i < route->nr_wrapped; i++)
			route->wrapped[i].thunk = (unsigned long)&draft.header.wrappers[i];
	}
	err = err ?: link_static(route, backend, &draft.header, stub_areas->space) ?:
	      wrappers__bind_lookups(route, backend) ?: link_intercepts(&draft, backend);
	guide_draft__free(&draft);
	return err;
}

int unwind__settle(const struct unwind *unwind, struct backend *backend)
{
	return wrappers__bind_all(&unwind->route, backend);
}

void unwind__free(struct unwind *unwind)
{
	route__free(&unwind->route);
}

bool unwind__has_work(const struct process *process, size_t first)
{
	for (size_t i = first; i < process->nr_objects; i++) {
		struct image *image = process->objects[i].image;
		u32 unwinders = unwinders_in(image);

		for (const struct unwind_function *function = unwind_functions; function->name; function++) {
			if (has_unwind_function(image, unwinders, function))
				return true;
		}
	}
	return false;
}
