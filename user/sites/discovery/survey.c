// SPDX-License-Identifier: GPL-2.0
/* Keeps the bodies, and brings them up to date until they agree with each other. */
#include "sites/discovery/survey.h"
#include "util/alloc.h"
#include "util/log.h"

/* Each round follows calls one level further. A file that takes more gets no functions. */
#define MAX_ROUNDS 1024

static struct body *body_starting(const struct survey *survey, u64 start)
{
	const struct map_entry *entry = map__find(&survey->bodies, start);

	return entry ? entry->pointer : NULL;
}

struct body *survey__body_at(const struct survey *survey, u64 address)
{
	struct body *body = body_starting(survey, survey__plain(survey, address));

	return body && body->routine.address == address ? body : NULL;
}

struct body *survey__body_from(const struct survey *survey, u64 address)
{
	struct extent text = survey->routines->text;
	u64 offset = min(address - min(address, text.address), text.size);
	const u8 *found = memchr(survey->starts + offset, true, text.size - offset);

	return found ? body_starting(survey, text.address + (found - survey->starts)) : NULL;
}

struct body *survey__body_up_to(const struct survey *survey, u64 address)
{
	struct extent text = survey->routines->text;
	const u8 *found = extent__holds(text, address) ?
			  memrchr(survey->starts, true, address - text.address + 1) : NULL;

	return found ? body_starting(survey, text.address + (found - survey->starts)) : NULL;
}

u64 survey__limit(const struct survey *survey, u64 start)
{
	const struct body *next = survey__body_from(survey, start + 1);
	struct extent text = survey->routines->text;

	return min(outline__start_after(&survey->routines->outline, start),
		   next ? next->start : text.address + text.size);
}

size_t survey__padding_at(const struct survey *survey, u64 start, bool thumb)
{
	struct code code = image__code(survey->image, start, thumb);
	size_t unit = arch__alignment(survey->arch, thumb), size;
	struct effects effects = { .condition = EFFECT_ALWAYS };

	if (code.size < unit)
		return 0;
	if (!memcmp(code.bytes, &(u32){ 0 }, unit) ||
	    (survey->arch->trap_padding && code__u8(code, 0) == survey->arch->trap_padding))
		return unit;
	size = survey->routines->isa->decode(&effects, code);
	return effects.is_padding || effects.passage == PASS_STOP ? size : 0;
}

bool survey__has_room_at(const struct survey *survey, u64 address)
{
	u64 start = survey__plain(survey, address);

	return extent__holds(survey->routines->text, start) &&
	       !(start % arch__alignment(survey->arch, start != address)) &&
	       !(survey__mark(survey, start) & MARK_BANNED) && !body_starting(survey, start) &&
	       !image__function_at(survey->image, start) &&
	       !outline__frame_at(&survey->routines->outline, start);
}

struct body *survey__add(struct survey *survey, u64 address, enum body_origin origin)
{
	struct body *body = zalloc(1, sizeof(*body));

	body->survey = survey;
	body->routine.address = address;
	body->start = survey__plain(survey, address);
	body->origin = origin;
	map__insert(&survey->bodies, body->start)->pointer = body;
	survey->starts[body->start - survey->routines->text.address] = true;
	return body;
}

static void remove_body(struct survey *survey, struct body *body)
{
	u64 offset = body->start - survey->routines->text.address;

	survey->starts[offset] = false;
	for (u64 i = 0; body->start + i < body->limit; i++)
		survey->marks[offset + i] &= ~MARK_BUSY;
	map__remove(&survey->bodies, body->start);
	body__free_walk(body);
	free(body);
}

static void ban(struct survey *survey, struct body *body)
{
	survey->marks[body->start - survey->routines->text.address] |= MARK_BANNED;
	remove_body(survey, body);
}

static void add_given(struct survey *survey, u64 address, u64 size, enum body_origin origin)
{
	u64 start = survey__plain(survey, address);

	if (extent__holds(survey->routines->text, start) && !body_starting(survey, start) &&
	    (origin == BODY_KNOWN || !image__function_at(survey->image, start)))
		survey__add(survey, address, origin)->size = size;
}

/* The runtime watches the functions that have fingerprints, in a way of its own. */
static void add_known(struct survey *survey)
{
	struct image *image = survey->image;
	const struct function *recognised = NULL;
	size_t count = 0;

	for (size_t i = 0; i < image->nr_functions; i++) {
		const struct function *function = &image->functions[i];

		add_given(survey, function->address | function->thumb, function->size, BODY_KNOWN);
	}
	if (!image__dynamic_value_address(image, DT_NEEDED))
		recognised = image__recognise(image, &count);
	for (size_t i = 0; i < count; i++)
		add_given(survey, recognised[i].address | recognised[i].thumb, 0, BODY_KNOWN);
}

static void add_described(struct survey *survey)
{
	const struct frames *frames = &survey->routines->outline.frames;

	/* These tables do not say which instruction set a function is in. */
	for (size_t i = 0; i < frames->count && !image__has_thumb(survey->image); i++) {
		const struct unwind_entry *frame = &frames->frames[i];
		const struct body *next = survey__body_from(survey, frame->address);

		if (!frame->starts_inside && (!next || next->start - frame->address >= frame->size))
			add_given(survey, frame->address, frame->size, BODY_DESCRIBED);
	}
}

static void add_loaders(struct survey *survey)
{
	const struct image *image = survey->image;
	GElf_Ehdr header;
	u64 starts[] = {
		image__dynamic_value(image, DT_INIT), image__dynamic_value(image, DT_FINI),
		gelf_getehdr(image->file->elf, &header) && !image__is_library(image) ?
		header.e_entry : 0,
	};

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++) {
		struct body *body = survey__body_at(survey, starts[i]);

		if (body && body->origin == BODY_DESCRIBED)
			body->origin = BODY_LOADERS;
		else if (starts[i])
			add_given(survey, starts[i], 0, BODY_LOADERS);
	}
}

static bool is_stale(const struct body *body)
{
	u64 limit;

	if (!body->limit || body->size)
		return !body->limit;
	limit = survey__limit(body->survey, body->start);
	return limit > body->limit || (limit < body->limit && limit < body->shape.end) ||
	       body__count_dead_calls(body) != body->shape.nr_dead_calls;
}

static bool walk_stale(struct survey *survey)
{
	bool any = false;

	for_each_body(body, survey) {
		if (is_stale(body)) {
			body__walk(body);
			any = true;
		} else if (!body->size) {
			body->limit = survey__limit(survey, body->start);
		}
	}
	return any;
}

static bool never_returns(const struct body *body)
{
	if (body->shape.has_return)
		return false;
	for_each_transfer(transfer, &body->routine) {
		if (transfer->is_tail &&
		    !survey__never_returns(body->survey, transfer->to, transfer->through_slot))
			return false;
	}
	return true;
}

static bool note_dead_ends(struct survey *survey)
{
	bool any = false;

	for_each_body(body, survey) {
		if (body->limit && !body->never_returns && never_returns(body)) {
			body->never_returns = true;
			any = true;
		}
	}
	return any;
}

/* A new callee is walked at once, so that its callers soon know whether it returns. */
static bool add_callees(struct survey *survey)
{
	struct body **found = NULL;
	size_t count = 0;

	for_each_body(body, survey) {
		for_each_transfer(transfer, &body->routine) {
			if (!transfer->is_tail && !transfer->through_slot &&
			    survey__has_room_at(survey, transfer->to))
				*array_append(found, count) = survey__add(survey, transfer->to,
									  BODY_CALLED);
		}
	}
	for (size_t i = 0; i < count; i++)
		body__walk(found[i]);
	free(found);
	return count;
}

/* What code runs into is a label, unless that code is the lesser claim. */
static struct body *mistaken(const struct survey *survey, struct body *body)
{
	struct body *next = body->shape.falls ? body_starting(survey, body->limit) : NULL;

	if (body->origin == BODY_FILLER && body->shape.use >= RETURN_UNKNOWN)
		return body;
	if (body->shape.falls && body->origin < BODY_CALLED &&
	    (!next || next->origin >= body->origin))
		return body;
	return next && next->origin <= BODY_CALLED ? next : NULL;
}

static bool ban_mistakes(struct survey *survey)
{
	struct body *body, *mistake;
	bool any = false;

	survey__hear_witnesses(survey);
	for (u64 at = 0; (body = survey__body_from(survey, at));) {
		at = body->start + 1;
		if (body->origin <= BODY_CALLED &&
		    survey__witness(survey, body->routine.address).is_called)
			body->origin = BODY_CALLED;
		else if (body->origin == BODY_CALLED)
			body->origin = BODY_FILLER;
		if (body->origin < BODY_CALLED && image__has_thumb(survey->image) &&
		    survey__witness(survey, body->routine.address ^ 1).is_called) {
			remove_body(survey, body);
			any = true;
			continue;
		}
		mistake = mistaken(survey, body);
		if (mistake)
			ban(survey, mistake);
		any |= !!mistake;
	}
	return any;
}

/* Each step waits until the surer ones have nothing more to say. */
static bool advance(struct survey *survey)
{
	return note_dead_ends(survey) || add_callees(survey) || walk_stale(survey) ||
	       ban_mistakes(survey) || survey__hold_trials(survey);
}

static void survey__free(struct survey *survey)
{
	map__for_each(&survey->bodies, entry) {
		body__free_walk(entry->pointer);
		free(entry->pointer);
	}
	survey__forget_witnesses(survey);
	map__clear(&survey->bodies);
	map__clear(&survey->failures);
	free(survey->pointers);
	free(survey->marks);
	free(survey->starts);
}

void image__discover(struct image *image)
{
	struct findings *findings = image__findings(image);
	struct survey survey = { .image = image, .arch = image__arch(image) };
	int rounds = 0;

	/* Once a plan has used them, the functions must stay where they are. */
	if (image->has_symtab || findings->surveyed || findings->moves_planned ||
	    findings->routines ||
	    !survey.arch->effects->decode || image__is_go(image))
		return;
	findings->surveyed = true;
	survey.routines = image__routines(image);
	if (survey.routines->text.size > image->file->size)
		survey.routines->text.size = image__code(image, survey.routines->text.address,
							 false).size;
	survey.marks = zalloc(survey.routines->text.size, 1);
	survey.starts = zalloc(survey.routines->text.size, 1);
	add_known(&survey);
	add_described(&survey);
	add_loaders(&survey);
	survey__read_pointers(&survey);
	while (rounds < MAX_ROUNDS && advance(&survey))
		rounds++;
	if (rounds < MAX_ROUNDS && survey.routines->steps_left)
		survey__conclude(&survey);
	else
		log_warn("gave up the search for functions in %s, whose code is too tangled\n"
			 "give its symbols with --sysroot or --hooks", image->path);
	survey__free(&survey);
	image__forget_routines(image);
	image__find_mcount_calls(image);
}
