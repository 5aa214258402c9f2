// SPDX-License-Identifier: GPL-2.0
#include "util/alloc.h"
#include "util/log.h"
#include "util/text.h"
#include "view/groups.h"
#include "view/names.h"
#include "view/values.h"

#define NOT_CHOSEN	(~0ULL)
#define LACKS_VALUE	(~1ULL)
#define ERRNO_PARAMETER	(~2ULL)

bool call_groups__is_valid(const char *text)
{
	const char *at = strchr(text, '@');

	return at && at > text && at[1];
}

static bool names_result(const char *value)
{
	const char *name = value + (*value == '*');

	return !strcmp(value, "errno") ||
	       (!strncmp(name, "ret", strlen("ret")) && strchr("-.[", name[strlen("ret")]));
}

void call_groups__init(struct call_groups *groups, const char *text)
{
	const char *at = strchr(text, '@');

	*groups = (struct call_groups){
		.glob = str_format("%.*s", (int)(at - text), text),
		.value = at + 1,
		.is_of_result = names_result(at + 1),
	};
}

void call_groups__free(struct call_groups *groups)
{
	for (u32 i = 0; i < groups->count; i++) {
		free(groups->all[i]->label);
		free(groups->all[i]->json);
		free(groups->all[i]);
	}
	free(groups->all);
	free(groups->glob);
	map__clear(&groups->parameters);
	map__clear(&groups->numbers);
}

/* An argument that a list of types has left nameless goes by its place. To be freed. */
static char *name_of(const struct traced_function *function, u32 parameter)
{
	const char *name = function->parameters[parameter].name;

	if (!parameter)
		return str_copy("ret");
	return *name ? str_copy(name) : str_format("arg%u", parameter);
}

static bool is_recorded(const struct traced_function *function, u32 parameter)
{
	u32 kind = function->parameters[parameter].kind;

	return kind != TRACE_VALUE_NONE && kind != TRACE_VALUE_UNREAD;
}

static u64 find_parameter(const struct call_groups *groups, struct traced_function *function)
{
	u64 found = LACKS_VALUE;

	if (!function__matches(function, groups->glob))
		return NOT_CHOSEN;
	if (!strcmp(groups->value, "errno") && function->has_errno)
		return ERRNO_PARAMETER;
	for (u32 i = 0; i < function->nr_parameters + function->nr_fields && found == LACKS_VALUE;
	     i++) {
		char *name = name_of(function, i);

		if (is_recorded(function, i) && !strcmp(name, groups->value))
			found = i;
		free(name);
	}
	return found;
}

static u64 parameter_of(struct call_groups *groups, struct traced_function *function)
{
	struct map_entry *entry = map__find(&groups->parameters, function->index);

	if (!entry) {
		entry = map__insert(&groups->parameters, function->index);
		entry->number = find_parameter(groups, function);
	}
	return entry->number;
}

static char *text_of(const struct values *values, u64 parameter, bool as_json)
{
	if (parameter == ERRNO_PARAMETER)
		return errno_text(values__words(values), as_json) ?: str_copy("0");
	return parameter_text(values__words(values), parameter, as_json);
}

/* @text is NULL for a call that has no @values, and empty for the rest. */
static u32 add_group(struct call_groups *groups, const struct values *values, u64 parameter,
		     const char *text)
{
	struct call_group *group = zalloc(1, sizeof(*group));
	char *name = text_escape(groups->value);

	group->is_rest = text && !*text;
	if (text && *text) {
		group->label = str_format("%s=%s", name, text);
		group->json = text_of(values, parameter, true);
	} else {
		group->label = str_format(text ? "(any other %s)" : "(no %s)", name);
		group->json = str_copy("null");
	}
	free(name);
	*array_append(groups->all, groups->count) = group;
	return groups->count;
}

static u64 key_of(const struct traced_function *function, const char *text)
{
	return hash_text(hash_text(function->index + 1, "@"), text ?: "(none)");
}

u32 call_groups__number(struct call_groups *groups, const struct thread *thread,
			const struct call *call)
{
	u64 parameter = parameter_of(groups, call->function);
	const struct values *values;
	struct map_entry *entry;
	char *text = NULL;

	if (parameter == NOT_CHOSEN || parameter == LACKS_VALUE)
		return 0;
	values = groups->is_of_result ? call__details(thread, call)->result :
					call__details(thread, call)->arguments;
	/* A clone may have other parameters than the function that its calls count for. */
	if (values && values->function != call->function)
		parameter = parameter_of(groups, thread->trace->functions[values->function->index]);
	if (values && parameter != NOT_CHOSEN && parameter != LACKS_VALUE)
		text = text_of(values, parameter, false);
	if (text && groups->count >= MAX_GROUPS &&
	    !map__find(&groups->numbers, key_of(call->function, text)))
		*text = '\0';
	entry = map__get(&groups->numbers, key_of(call->function, text));
	if (!entry->number)
		entry->number = add_group(groups, values, parameter, text);
	free(text);
	return entry->number;
}

static char *list_values(const struct traced_function *function)
{
	char *list = str_copy(function->has_errno ? "errno" : "");

	for (u32 i = function->nr_parameters + function->nr_fields; i--;) {
		char *name = name_of(function, i), *later = list;

		list = is_recorded(function, i) ?
		       str_format("%s%s%s", name, *later ? ", " : "", later) :
						  str_copy(later);
		free(name);
		free(later);
	}
	return list;
}

int call_groups__check(const struct call_groups *groups, const struct trace *trace)
{
	struct traced_function *lacking = NULL;
	char *list, *names, *name;
	u32 nr_lacking = 0;

	for (u32 i = 0; i < trace->nr_functions; i++) {
		const struct map_entry *entry = map__find(&groups->parameters, i);

		if (!entry || entry->number != LACKS_VALUE || !trace->functions[i]->called)
			continue;
		if (!nr_lacking++ || !lacking->nr_parameters)
			lacking = trace->functions[i];
	}
	if (!lacking)
		return groups->count ? 0 :
		       log_error(ENOENT, "--by: no call in the trace matches '%s'\n"
						     "'sledtrace report' lists the functions",
						     groups->glob);
	list = list_values(lacking);
	names = text_escape(list);
	name = text_escape(function__name(lacking));
	if (groups->count)
		log_info("--by leaves out %u function%s that %s no '%s', such as '%s'", nr_lacking,
			 plural(nr_lacking), nr_lacking == 1 ? "has" : "have", groups->value, name);
	else
		log_failure("--by: the trace has no '%s' for '%s'; it has %s\n"
			    "record the value with --args", groups->value, name, *names ? names :
			    "no values");
	free(list);
	free(names);
	free(name);
	return groups->count ? 0 : -ENOENT;
}
