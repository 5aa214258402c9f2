// SPDX-License-Identifier: GPL-2.0
#include "elf/clones.h"
#include "elf/data.h"
#include "elf/debuginfod.h"
#include "elf/file.h"
#include "elf/linkage.h"
#include "elf/twin.h"
#include "plan/caveats.h"
#include "plan/clone-groups.h"
#include "util/alloc.h"
#include "util/demangle.h"
#include "util/log.h"
#include "util/text.h"
#include "view/names.h"
#include "view/naming.h"

/* The hook on a sled may lie this far into its function. */
#define MAX_SLED_BYTES 64

struct naming {
	struct trace_namer namer;
	const char *sysroot;
	struct map twins;	/* by object: its image, or NULL */
	struct map data_twins;	/* the same, of those that have locks */
	struct map variables;	/* by object and address: a struct data_symbol */
	struct map names;	/* by the hash of a name that has been replaced: the function */
	u32 nr_functions, nr_caveats;	/* that have been seen */
	int err;
};

/* A plan that has a hook for each of a twin's functions, and skips those that the trace lacks. */
struct replica {
	struct plan plan;
	struct object object;
};

static bool is_unnamed(const struct trace *trace, const struct traced_function *function)
{
	const char *name = function->record.name, *plus = strrchr(name, '+');
	const char *file = object_name(&trace->objects[function->record.object]);

	return plus && plus == name + strlen(file) && !strncmp(name, file, plus - name) &&
	       !strncmp(plus, "+0x", strlen("+0x"));
}

static bool is_verifiable(const struct trace_object *object)
{
	return object->build_id_size || object->checksum;
}

static struct image *twin_of(struct naming *naming, const struct trace *trace, u32 index)
{
	const struct trace_object *object = &trace->objects[index];
	struct build build = { object->build_id, object->build_id_size, object->checksum };
	const struct map_entry *known = map__find(&naming->twins, index);
	struct image *twin = NULL;
	int err = 0;

	if (known)
		return known->pointer;
	if (is_verifiable(object))
		err = image__open_twin(object->path, &build, naming->sysroot, &twin);
	if (twin && image__check_arch(twin)) {
		image__close(twin);
		twin = NULL;
	}
	if (twin)
		twin->file->sysroot = naming->sysroot;
	naming->err = naming->err ?: err;
	map__insert(&naming->twins, index)->pointer = twin;
	return twin;
}

/* Takes over @name. */
static void rename_function(struct naming *naming, struct traced_function *function, char *name)
{
	map__get(&naming->names, hash_text(0, function->record.name))->pointer = function;
	free((char *)function->record.name);
	function->record.name = name;
}

/* What has no symbol of its own, such as a subroutine in assembly, is named after what holds it. */
static const struct function *name_function(struct naming *naming, const struct trace *trace,
					    const struct image *twin,
					    struct traced_function *function)
{
	struct trace_function *record = &function->record;
	const struct function *symbol = image__function_at(twin, record->address);
	u64 offset = symbol ? record->address - symbol->address : 0;
	bool is_new = function->index >= naming->nr_functions && is_unnamed(trace, function);

	if (symbol && offset > (record->size ? 0 : MAX_SLED_BYTES)) {
		if (is_new)
			rename_function(naming, function,
					str_format("%s+%#llx", symbol->name, offset));
		return NULL;
	}
	if (symbol && is_new) {
		rename_function(naming, function, str_copy(symbol->name));
		record->address = symbol->address;
		record->size = symbol->size ?: record->size;
	}
	return symbol;
}

static void replica__init(struct replica *replica, struct image *twin)
{
	struct plan *plan = &replica->plan;

	replica->object.image = twin;
	plan->hooks = zalloc(twin->nr_functions, sizeof(*plan->hooks));
	plan->nr_hooks = twin->nr_functions;
	for (size_t i = 0; i < twin->nr_functions; i++) {
		struct hook *hook = &plan->hooks[i];

		/* It is called a uprobe since it has no site. */
		*hook = (struct hook){
			.function = &twin->functions[i], .object = &replica->object,
			.name = twin->functions[i].name, .by_source_name = true, .uprobe = true,
			.skipped = true,
		};
		hook->folded = function__folded_names(hook->function, &hook->nr_folded);
	}
}

/* Without the code, nothing shows how a function goes on in its part, which then stays apart. */
static void replica__add(struct replica *replica, const struct function *symbol,
			 const struct traced_function *function)
{
	const struct image *twin = replica->object.image;
	struct hook *hook = &replica->plan.hooks[symbol - twin->functions];

	if (!hook->skipped)
		return;
	hook->skipped = false;
	hook->id = function->record.id;
	hook->entry_only = !(function->record.flags & TRACE_HAS_EXITS);
	if (function__has_name(symbol, function->record.name))
		hook->name = function->record.name;
	if (twin->file->only_symbols && symbol__piece(symbol->name, NULL) == PIECE_PART)
		hook->by_source_name = false;
}

/* Takes over @name. */
static void note_folded(struct trace *trace, const struct hook *hook, const char *reason,
			char *name)
{
	const struct traced_function *function = trace__function(trace, hook->id);
	struct trace_caveat *caveat = array_append(trace->caveats, trace->nr_caveats);

	caveat->kind = CAVEAT_FOLDED;
	caveat->file = str_copy(object_name(&trace->objects[function->record.object]));
	caveat->reason = str_copy(reason);
	*array_append(caveat->names, caveat->nr_names) = name;
}

static void apply_hook(struct trace *trace, const struct hook *hook)
{
	struct traced_function *function = trace__function(trace, hook->id);
	struct trace_source source = hook__source(hook);

	if (hook->nr_folded && function->nr_source_names <= 1)
		note_folded(trace, hook, FOLDED_REASON,
			    demangle_all(hook->folded, hook->nr_folded, false));
	if (hook->fold_problem)
		note_folded(trace, hook, hook->fold_problem, str_copy(hook->name));
	while (function->nr_source_names)
		free(function->source_names[--function->nr_source_names]);
	free(function->source_names);
	function->source_names = source.names;
	function->nr_source_names = source.nr_names;
	function->source_flags = source.flags;
	function->principal = trace__function(trace, source.principal);
	function->principal->lacks_pieces |= hook->lacks_kin;
}

static void name_object(struct naming *naming, struct trace *trace, u32 object, struct image *twin)
{
	struct replica replica = {};

	replica__init(&replica, twin);
	for (u32 i = 0; i < trace->nr_functions; i++) {
		struct traced_function *function = trace->functions[i];
		const struct function *symbol = function->record.object == object ?
						name_function(naming, trace, twin, function) : NULL;

		if (symbol)
			replica__add(&replica, symbol, function);
	}
	plan__note_vanished(&replica.plan, &replica.object, 0);
	plan__group_clones(&replica.plan);
	for_each_hook(hook, &replica.plan) {
		if (trace__function(trace, hook->id)->index >= naming->nr_functions)
			apply_hook(trace, hook);
	}
	plan__free(&replica.plan);
}

static void name_in_caveat(const struct naming *naming, struct trace_caveat *caveat)
{
	for (u32 i = 0; i < caveat->nr_names; i++) {
		const struct map_entry *entry = map__find(&naming->names,
							  hash_text(0, caveat->names[i]));
		const struct traced_function *function = entry ? entry->pointer : NULL;

		if (function) {
			free((char *)caveat->names[i]);
			caveat->names[i] = str_copy(function->record.name);
		}
	}
}

static void catch_up(struct trace_namer *namer, struct trace *trace)
{
	struct naming *naming = container_of(namer, struct naming, namer);
	struct map done = {};

	for (u32 i = naming->nr_functions; i < trace->nr_functions; i++) {
		u32 object = trace->functions[i]->record.object;
		struct image *twin = is_unnamed(trace, trace->functions[i]) &&
				     !map__get(&done, object)->number++ ?
				     twin_of(naming, trace, object) : NULL;

		if (twin)
			name_object(naming, trace, object, twin);
	}
	map__clear(&done);
	naming->nr_functions = trace->nr_functions;
	while (naming->nr_caveats < trace->nr_caveats)
		name_in_caveat(naming, &trace->caveats[naming->nr_caveats++]);
}

/* A lock can go by its address, so a file of another build is passed over in silence. */
static const struct image *data_twin_of(struct naming *naming, const struct trace *trace, u32 index)
{
	const struct trace_object *object = &trace->objects[index];
	struct build build = { object->build_id, object->build_id_size, object->checksum };
	struct held_messages messages;
	struct image *twin = NULL;

	if (!map__find(&naming->data_twins, index)) {
		log_hold_back(&messages);
		if (is_verifiable(object))
			image__open_twin(object->path, &build, naming->sysroot, &twin);
		log_let_go(&messages, false);
		map__insert(&naming->data_twins, index)->pointer = twin;
	}
	return map__find(&naming->data_twins, index)->pointer;
}

static const char *name_data(struct trace_namer *namer, struct trace *trace, u32 object, u64 address,
			     u32 *offset)
{
	struct naming *naming = container_of(namer, struct naming, namer);
	const struct image *twin = data_twin_of(naming, trace, object);
	struct map_entry *entry = map__get(&naming->variables, (u64)object << 40 ^ address);
	struct data_symbol *symbol = entry->pointer;

	if (!symbol) {
		symbol = zalloc(1, sizeof(*symbol));
		entry->pointer = symbol;
		if (twin)
			*symbol = image__data_symbol(twin, address);
	}
	if (!symbol->name)
		return NULL;
	*offset = address - symbol->address;
	return kernel__keep_string(&trace->kernel, symbol->name);
}

void naming__begin(struct trace *trace, const char *sysroot)
{
	struct naming *naming;

	if (!sysroot && !debuginfod__is_wanted())
		return;
	naming = zalloc(1, sizeof(*naming));
	naming->namer.catch_up = catch_up;
	naming->namer.name_data = name_data;
	naming->sysroot = sysroot;
	trace->namer = &naming->namer;
}

const struct image *naming__twin(const struct trace *trace, u32 index)
{
	return trace->namer ? twin_of(container_of(trace->namer, struct naming, namer), trace, index) :
			      NULL;
}

static void warn_of_nameless(const struct naming *naming, const struct trace *trace, u32 index)
{
	const struct trace_object *object = &trace->objects[index];
	bool is_missed = false;

	for (u32 i = 0; i < trace->nr_functions; i++) {
		const struct traced_function *function = trace->functions[i];

		is_missed |= function->record.object == index && function->called &&
			     is_unnamed(trace, function);
	}
	if (is_missed && !is_verifiable(object))
		log_warn("no names for %s: the trace has nothing to tell its build by\n"
			 "record it again with this sledtrace", object->path);
	else if (is_missed && naming->sysroot && !naming->err)
		log_warn("no names for %s: %s has no unstripped copy or debug file of it",
			 object->path,
			 naming->sysroot);
}

int naming__end(struct trace *trace)
{
	struct naming *naming = trace->namer ? container_of(trace->namer, struct naming, namer) :
				NULL;
	int err;

	if (!naming)
		return 0;
	map__for_each(&naming->twins, entry) {
		if (!entry->pointer)
			warn_of_nameless(naming, trace, entry->key);
		image__close(entry->pointer);
	}
	map__for_each(&naming->data_twins, entry)
		image__close(entry->pointer);
	map__for_each(&naming->variables, entry)
		free(entry->pointer);
	err = naming->err;
	map__clear(&naming->data_twins);
	map__clear(&naming->variables);
	map__clear(&naming->twins);
	map__clear(&naming->names);
	free(naming);
	trace->namer = NULL;
	return err;
}
