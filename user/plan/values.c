// SPDX-License-Identifier: GPL-2.0
#include "elf/clones.h"
#include "elf/linkage.h"
#include "filter/variants.h"
#include "plan/caveats.h"
#include "plan/errno-place.h"
#include "plan/unwind/route.h"
#include "plan/values.h"
#include "sites/sources.h"
#include "util/alloc.h"
#include "util/log.h"

#define WITH_ERRNO	"=errno"

/* How one request has fared. */
struct request_tally {
	size_t matches;
	size_t served;
	size_t refused;		/* the user has to do something about these */
	bool found[MAX_ARGUMENTS];	/* for each name: some function has it */
	char *mistakes[MAX_ARGUMENTS];	/* and why the first did not */
};

static const char *skip_spaces(const char *text)
{
	return text + strspn(text, " ");
}

/* What follows the name at @text and its comma. */
static const char *next_name(const char *text)
{
	text = skip_spaces(text + expression__length(text));
	return *text == ',' ? skip_spaces(text + 1) : text;
}

#define for_each_name(name, list) \
	for (const char *name = skip_spaces(list); expression__length(name); name = next_name(name))

/* No argument can be called by one of C's own words. */
static bool is_keyword(const char *name)
{
	static const char *const words[] = { "int", "unsigned", "long", "float", "double", "char" };
	size_t length = identifier_length(name);

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (length == strlen(words[i]) && !strncmp(name, words[i], length))
			return true;
	}
	return false;
}

/* Returns where it stops being a list of names, or NULL if it is one to the end. */
static const char *check_names(const char *list)
{
	const char *end = list;
	size_t count = 0;

	for_each_name(name, list) {
		if (is_keyword(name) || ++count > MAX_ARGUMENTS || (count > 1 && *end != ','))
			return name;
		end = skip_spaces(name + expression__length(name));
	}
	return count && (!*end || !strcmp(end, WITH_ERRNO)) ? NULL : end;
}

char *value_request__parse(struct value_request *request, const char *text)
{
	const char *at = strchrnul(text, '@'), *suffix = strrchr(text, '='), *flaw;
	struct signature *signature;

	request->has_errno = suffix && !strcmp(suffix, WITH_ERRNO);
	request->glob = str_format("%.*s", (int)((*at || !request->has_errno ? at : suffix) - text),
				   text);
	filter__include(&request->functions, request->glob);
	if (!*at++)
		return NULL;
	signature = signature__parse(at, sizeof(long));
	flaw = check_names(at);
	request->types = signature && signature->nr_arguments <= MAX_ARGUMENTS ? at : NULL;
	request->names = flaw ? NULL : at;
	request->has_errno |= signature && signature->has_errno;
	signature__free(signature);
	if (request->types || request->names)
		return NULL;
	return str_format("'%s' is not a list of types, such as int,ptr=double, or of names, such as request->topic,length\n"
			  "it may have %u of " SIGNATURE_TYPES " (then its length), and end in =errno",
			  at, MAX_ARGUMENTS);
}

void prototype_cache__close(struct prototype_cache *cache)
{
	prototypes__close(cache->prototypes);
	*cache = (struct prototype_cache){};
}

static struct prototypes *prototypes_of(struct prototype_cache *cache, const struct plan *plan,
					const struct hook *hook)
{
	if (cache->object != hook->object) {
		prototype_cache__close(cache);
		cache->object = hook->object;
		cache->prototypes = prototypes__open(hook->object->image,
						     process__hook_list(plan->process));
	}
	return cache->prototypes;
}

/* Sets @undescribed if the function is as good as any, and only its types are missing. */
static struct signature *known_signature(struct prototypes *prototypes, const struct hook *hook,
					 const char **problem, bool *undescribed)
{
	struct signature *signature = prototypes__find_built_in(prototypes, hook->function);

	if (signature)
		return signature;
	if (hook->nr_folded) {
		*problem = "a call may be of another function, with other parameters";
	} else if (symbol__piece(hook->function->name, NULL) >= PIECE_PART) {
		*problem = "it is entered after the function's first statements, which may have changed them";
	} else {
		signature = prototypes__find(prototypes, hook->function, problem);
		*undescribed = !signature;
	}
	return signature;
}

/* "str" and "bytes" may well be the names of arguments. "ptr" has always meant the type. */
static bool means_names(const struct value_request *request, const struct signature *known)
{
	bool has_new_word = false;

	if (!request->names || !known)
		return false;
	for_each_name(name, request->names) {
		if (!signature__argument(known, name, identifier_length(name)))
			return false;
		has_new_word |= named_type(name, sizeof(long))->kind == TYPE_POINTER &&
				named_type(name, sizeof(long)) != named_type("ptr", sizeof(long));
	}
	return has_new_word;
}

/* Types that are meant for lseek() would misplace the wider offset of lseek64(). */
static bool has_wider_types(const struct value_request *request, const struct hook *hook,
			    const struct signature *known)
{
	const char *plain = function__plain_name(hook->function);

	if (!known || !plain || strcmp(plain, request->glob) != 0 ||
	    function__has_name(hook->function, plain))
		return false;
	for (size_t i = 0; i < known->nr_arguments; i++) {
		if (known->arguments[i].type->size > known->word_size)
			return true;
	}
	return false;
}

/* Sets @names to those that are to be recorded, or to NULL for all arguments. */
static struct signature *signature_for(struct prototypes *prototypes, const struct hook *hook,
				       const struct value_request *request, const char **names,
				       const char **problem, bool *undescribed)
{
	bool may_do_without = request->types && !request->names &&
			      !function__plain_name(hook->function);
	struct signature *known = may_do_without ? NULL :
				  known_signature(prototypes, hook, problem, undescribed);

	*names = !request->types || means_names(request, known) ? request->names : NULL;
	if (!request->types || *names || has_wider_types(request, hook, known)) {
		if (known)
			known->has_errno |= request->has_errno;
		return known;
	}
	signature__free(known);
	*undescribed = false;
	return prototypes__from_types(prototypes, hook->function, request->types, problem);
}

struct signature *hook__signature(const struct hook *hook, const struct plan *plan,
				  struct prototype_cache *cache, struct selection_options *options,
				  const char **problem)
{
	const struct value_request none = {}, *request = &none;
	const char *names;

	for (size_t i = options->nr_values; i--;) {
		if (filter__selects(&options->values[i].functions, hook->function))
			request = &options->values[i];
	}
	return signature_for(prototypes_of(cache, plan, hook), hook, request, &names, problem,
			     &(bool){ false });
}

const char *hook__want_values(struct hook *hook)
{
	struct image *image = hook->object->image;
	const char *obstacle;

	if (hook->values)
		return NULL;
	if (hook->uprobe)
		return "it is hooked by a uprobe";
	obstacle = image__hook_at_entry(image, image__function_at(image, hook->function->address));
	if (obstacle)
		return obstacle;
	hook->values = zalloc(1, sizeof(*hook->values));
	hook__rule(hook);
	hook->watch = WATCH_NOTHING;
	return NULL;
}

static size_t count_unread(const struct value_set *set)
{
	size_t count = 0;

	for (u32 i = 0; i < set->nr_arguments; i++)
		count += set->arguments[i].kind == TRACE_VALUE_UNREAD;
	return count;
}

/* NULL if the @doubts have cost it nothing. */
static const char *explain_doubts(u32 doubts, const struct value_set *set)
{
	if (!doubts || (!(doubts & DOUBT_RESULT) && !count_unread(set)))
		return NULL;
	if (doubts & DOUBT_UNPROVEN)
		return "its DWARF does not show its calling convention; if that is the usual one, give the types";
	if (doubts & DOUBT_CONVENTION)
		return "it is not called in the usual way, and its DWARF does not say where every value is";
	if (doubts & DOUBT_ARGUMENT)
		return "Clang's callers omit an unused argument, and its DWARF does not show that all are used";
	return "nothing shows that the compiler has left its result in the usual place";
}

/* Returns the problem with the first name that has one, to be freed. */
static char *add_names(struct value_set *set, const struct signature *signature, const char *names,
		       struct hook *hook, struct request_tally *tally)
{
	char *first = NULL;
	size_t i = 0;

	for_each_name(name, names) {
		char *problem = value_set__add_named(set, signature, name,
						     expression__length(name));

		tally->found[i] |= !problem;
		if (problem && !tally->mistakes[i])
			tally->mistakes[i] = str_format("in '%s', %s", hook__label(hook), problem);
		if (first)
			free(problem);
		else
			first = problem;
		i++;
	}
	return first;
}

/* Returns why it lacks some or all, to be freed; or NULL. */
static char *add_values(struct prototypes *prototypes, struct hook *hook,
			const struct value_request *request, struct request_tally *tally)
{
	const char *names, *problem = hook->uprobe ? hook__want_values(hook) : NULL;
	bool unable = hook->uprobe;
	struct signature *signature = problem ? NULL :
				      signature_for(prototypes, hook, request, &names, &problem,
						    &unable);
	struct value_set *set;
	char *lack = NULL;

	tally->refused += unable;
	if (!signature)
		return str_copy(problem);
	set = zalloc(1, sizeof(*set));
	value_set__add_results(set, signature);
	if (names)
		lack = add_names(set, signature, names, hook, tally);
	else
		value_set__add_arguments(set, signature);
	problem = explain_doubts(signature->doubts, set);
	if (!lack && problem)
		lack = str_copy(problem);
	else if (!lack && request->has_errno && !value_set__has_errno(set))
		lack = str_copy("errno needs a result that tells of a failure");
	signature__free(signature);

	if (!lack || set->nr_results || count_unread(set) < set->nr_arguments) {
		problem = hook__want_values(hook);
		tally->refused += !!problem;
		if (problem) {
			free(lack);
			lack = str_copy(problem);
		} else {
			*hook->values = *set;
			*set = (struct value_set){};
		}
	}
	value_set__free(set);
	return lack;
}

/* A name that none of the functions has is a slip, and not a difference between them. */
static int check_mistakes(struct request_tally *tally, bool must_match)
{
	int err = 0;

	for (size_t i = 0; i < ARRAY_SIZE(tally->mistakes); i++) {
		if (must_match && !err && tally->mistakes[i] && !tally->found[i])
			err = log_error(EINVAL, "--args: %s", tally->mistakes[i]);
		free(tally->mistakes[i]);
	}
	return err;
}

static int serve_request(struct plan *plan, struct value_request *request, bool must_match)
{
	struct prototype_cache cache = {};
	struct request_tally tally = {};
	int err;

	for_each_hook(hook, plan) {
		if ((tally.served > MAX_RULES && !plan->late) ||
		    !filter__selects(&request->functions, hook->function))
			continue;
		if (!hook->values) {
			free(hook->value_problem);
			hook->value_problem = add_values(prototypes_of(&cache, plan, hook), hook,
							 request,
							 &tally);
		}
		tally.matches++;
		tally.served += !!hook->values;
	}
	prototype_cache__close(&cache);
	err = check_mistakes(&tally, must_match);
	if (err || tally.refused < tally.matches || !must_match)
		return err || plan->late ? err : selection__check_room(plan);
	if (!tally.matches)
		return selection__check_pattern(&request->functions, "--args", plan);
	plan__tell_caveats(plan, CAVEAT_NO_VALUES);
	return log_error(ENOENT, "--args: no values can be read for '%s'%s", request->glob,
			 request->types ? "" :
			 "\nbuild with -g, use --sysroot or --hooks, or give the types: --args 'NAME@int,str=double'");
}

int plan__choose_values(struct plan *plan, struct selection_options *options, bool must_match)
{
	int err = 0;

	for (size_t i = 0; i < options->nr_values && !err; i++)
		err = serve_request(plan, &options->values[i], must_match);
	return err;
}

static bool records_errno(const struct hook *hook)
{
	return hook->values && value_set__has_errno(hook->values);
}

void plan__provide_errno(struct plan *plan, const struct selection_options *options)
{
	struct errno_place place = process__errno_place(plan->process);
	/* A program that is being started has yet to load its C library. */
	bool is_missing = !place.function && !place.offset &&
			  (plan->late || is_static(plan->process));
	bool is_wanted = false;

	for (size_t i = 0; i < options->nr_values; i++)
		is_wanted |= options->values[i].has_errno;
	for (size_t i = 0; i < options->nr_conditions; i++)
		is_wanted |= !!strstr(options->conditions[i].condition.body, "errno");
	for_each_hook(hook, plan) {
		is_wanted |= records_errno(hook);
		if (records_errno(hook) && is_missing && !hook->value_problem)
			hook->value_problem = str_copy("errno cannot be read, since no symbol says where it is; use --sysroot or --hooks");
	}
	for_each_hook(hook, plan) {
		if (is_wanted &&
		    hook->function->address + hook->object->bias == (place.function & ~1ULL))
			plan__skip(plan, hook, "hooks call it, to record errno");
	}
}

bool plan__reads_memory(const struct plan *plan)
{
	for_each_hook(hook, plan) {
		const struct value_set *set = hook->values;

		for (u32 i = 0; set && i < NOTE_MAX_ARGUMENTS; i++) {
			if ((i < set->nr_arguments && set->arguments[i].reads_memory) ||
			    (i != ERRNO_INDEX && set->results[i].reads_memory))
				return true;
		}
	}
	return false;
}
