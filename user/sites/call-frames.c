// SPDX-License-Identifier: GPL-2.0
/*
 * Not every address that is tried is a routine's start, and a walk may run on past a call that
 * never returns. So one call may be met by several walks. It belongs to the routine that starts
 * nearest before it, of those that have saved a return address by then.
 */
#include "abi/heap.h"
#include "elf/file.h"
#include "elf/machine.h"
#include "sites/call-frames.h"
#include "sites/walk.h"
#include "util/alloc.h"
#include "util/search.h"

/* From the entry point to its first call. */
#define MAX_START_BYTES			256

/* Marks a frame pointer's value as the caller's, and tells ARM's two apart. */
#define FRAME_POINTER_TAG(index)	((s64)((index) + 1) << 24)

/* What a path knows at a call. Either rule may be UNWIND_UNKNOWN. */
struct frame_at_call {
	u64 address;		/* the return address, with no Thumb bit */
	u64 routine;		/* likewise */
	struct unwind_rule by_sp;
	struct unwind_rule by_fp;
};

struct frame_search {
	const struct image *image;
	coverage_test is_described;
	void *context;
	struct map seen;
	u64 *pending;
	size_t nr_pending;
	struct frame_at_call *calls;
	size_t nr_calls;
	struct extent *framed;	/* the starts of the routines that have frames; with no sizes */
	size_t nr_framed;
	u64 *unfinished;	/* the routines with a switch and no known end */
	size_t nr_unfinished;
};

static u64 plain(const struct image *image, u64 address)
{
	return address - image__thumb_bit(image, address);
}

void call_frames__begin(struct walk *walk, struct tracker *tracker)
{
	struct extent *part = walk->parts;
	u64 most = image__code(walk->tracking.image, part->address, false).size;
	unsigned int index = 0;

	walk->frames->nr_calls = 0;
	if (walk->frames->end && !walk->has_bounds) {
		part->size = min(min(part->size, walk->frames->end - part->address), most);
		walk->has_bounds = true;
	}
	for (u32 left = walk->tracking.isa->frame_pointers; left; left &= left - 1)
		tracker->registers[__builtin_ctz(left)].number = FRAME_POINTER_TAG(index++);
}

static bool is_like(struct tracked value, enum tracked_kind kind, s64 number)
{
	return value.kind == kind && value.number == number;
}

/* From the caller's stack pointer, which was @pushed bytes above the routine's first. */
static s32 slot_of(const struct tracker *tracker, enum tracked_kind kind, s64 number, u8 pushed)
{
	for (size_t i = 0; i < tracker->nr_slots; i++) {
		if (is_like(tracker->slots[i].value, kind, number) &&
		    is_exact_depth(tracker->slots[i].offset))
			return (s32)(tracker->slots[i].offset - pushed);
	}
	return UNWIND_LOST;
}

/* A call on x86-64 needs an aligned stack. Code that has pushed nothing began at some label. */
static struct unwind_rule based_on(struct unwind_rule rule, u16 base, struct tracked value,
				   u8 pushed)
{
	if (value.kind != TRACKED_STACK || !is_exact_depth(value.number) || !value.number ||
	    rule.return_at == UNWIND_LOST)
		return (struct unwind_rule){};
	rule.base = base;
	rule.cfa = (s32)(pushed - value.number);
	return rule;
}

/* GCC realigns a frame on x86-64 with the caller's stack pointer in a word beneath the new one. */
static struct unwind_rule realigned(const struct tracker *tracker, struct unwind_rule rule,
				    struct tracked fp, u8 pushed)
{
	if (fp.kind != TRACKED_STACK || rule.return_at == UNWIND_LOST ||
	    !is_like(tracker__slot(tracker, fp.number), TRACKED_RECORD, FRAME_POINTER_TAG(0)))
		return (struct unwind_rule){};
	for (size_t i = 0; i < tracker->nr_slots; i++) {
		s64 distance = tracker->slots[i].offset - fp.number;

		if (is_like(tracker->slots[i].value, TRACKED_STACK, pushed))
			return (struct unwind_rule){
				UNWIND_FROM_FP, true, (s32)distance, rule.return_at,
				{ 0, UNWIND_SAME }
			};
	}
	return (struct unwind_rule){};
}

void call_frames__add(struct walk *walk, const struct walk_path *path)
{
	const struct image *image = walk->tracking.image;
	const struct effects_decoder *isa = walk->tracking.isa;
	struct frame_at_call *call = array_append(walk->frames->calls, walk->frames->nr_calls);
	const struct tracker *tracker = &path->tracker;
	u8 pushed = arch__pushed_by_call(image__arch(image)), pointers[NR_FRAME_POINTERS];
	struct unwind_rule rule = {
		.return_at = slot_of(tracker, TRACKED_RETURN, 0, pushed),
		.saved_at = { UNWIND_SAME, UNWIND_SAME },
	};
	unsigned int count = 0;

	for (u32 left = isa->frame_pointers; left; left &= left - 1, count++) {
		pointers[count] = __builtin_ctz(left);
		rule.saved_at[count] = slot_of(tracker, TRACKED_RECORD, FRAME_POINTER_TAG(count),
					       pushed);
		if (rule.saved_at[count] == UNWIND_LOST &&
		    is_like(tracker->registers[pointers[count]], TRACKED_RECORD,
			    FRAME_POINTER_TAG(count)))
			rule.saved_at[count] = UNWIND_SAME;
	}
	call->address = plain(image, path->address);
	call->routine = plain(image, walk->tracking.routine->address);
	call->by_sp = based_on(rule, UNWIND_FROM_SP, tracker->registers[isa->sp], pushed);
	for (unsigned int i = 0; i < count && !call->by_fp.base; i++) {
		/* ARM code has its frame pointer in the second, and Thumb code in the first. */
		unsigned int index = image__thumb_bit(image, path->address) ? i : count - 1 - i;

		call->by_fp = based_on(rule, UNWIND_FROM_FP + index,
				       tracker->registers[pointers[index]],
				       pushed);
	}
	if (!call->by_fp.base && count == 1)
		call->by_fp = realigned(tracker, rule, tracker->registers[pointers[0]], pushed);
}

static void offer(struct frame_search *search, u64 address)
{
	if (!map__get(&search->seen, address)->number++ &&
	    !search->is_described(plain(search->image, address), search->context) &&
	    image__may_start_routine(search->image, address))
		*array_append(search->pending, search->nr_pending) = address;
}

static void offer_known(u64 address, bool is_exposed __maybe_unused, void *search)
{
	offer(search, address);
}

static void offer_target(const struct branch *branch, void *context)
{
	struct frame_search *search = context;

	if (branch->kind <= BRANCH_ADDRESS &&
	    !search->is_described(plain(search->image, branch->to), search->context))
		offer(search, branch->to);
}

/* The walks find what the rest of the code leads to. */
static void scan_described(struct frame_search *search, const struct frames *frames)
{
	for (size_t i = 0; i < frames->count; i++) {
		const struct unwind_entry *frame = &frames->frames[i];
		struct code code = image__code(search->image, frame->address, false);
		u64 to_next = i + 1 < frames->count ? frame[1].address - frame->address : code.size;

		code.size = min((u64)code.size, frame->size ?: to_next);
		if (search->is_described(code.address, search->context))
			image__arch(search->image)->scan_branches(code, offer_target, search);
	}
}

static bool has_frame(const struct frame_at_call *call)
{
	return call->by_sp.base || call->by_fp.base;
}

/* A system call of its own has given it a new stack. */
static bool starts_thread(const struct image *image, u64 start)
{
	const struct function *function = image__function_at(image, start);

	return function && function->address == start && strstr(function->name, "clone");
}

/* A walk ends early at an entry point that pops what the kernel has pushed. */
static void add_first_call(struct frame_search *search, u64 entry)
{
	const struct image *image = search->image;
	struct effects effects = {};
	u64 address = plain(image, entry);
	size_t size = 1;

	while (size && effects.passage == PASS_ON && address - image->entry < MAX_START_BYTES) {
		size = effects__decode(&effects, image__routines(image)->isa,
				       image__code(image, address, entry != image->entry),
				       effects.if_then);
		address += size;
	}
	if (size && effects.passage == PASS_CALL)
		*array_append(search->calls, search->nr_calls) = (struct frame_at_call){
			address, image->entry, .by_sp.base = UNWIND_OUTERMOST
		};
}

static void follow(struct frame_search *search, u64 address, u64 end)
{
	const struct image *image = search->image;
	struct frame_walk frames = { .end = end };
	struct routine routine = { .address = address };
	bool is_framed = false;

	routine__walk_frames(&routine, image__routines(image), &frames);
	for (struct frame_at_call *call = frames.calls; call < frames.calls + frames.nr_calls;
	     call++) {
		if (!has_frame(call) && starts_thread(image, call->routine))
			call->by_sp = (struct unwind_rule){ .base = UNWIND_OUTERMOST };
		if (has_frame(call))
			*array_append(search->calls, search->nr_calls) = *call;
		is_framed |= has_frame(call);
	}
	if (is_framed && !end)
		array_append(search->framed, search->nr_framed)->address = plain(image, address);
	/* All its calls may be in its cases. A call with no frame shows a label, and no routine. */
	if (frames.lacks_cases && !end && (is_framed || !frames.nr_calls))
		*array_append(search->unfinished, search->nr_unfinished) = address;
	for_each_transfer(transfer, &routine) {
		if (!transfer->through_slot)
			offer(search, transfer->to);
	}
	for (size_t i = 0; i < routine.nr_taken; i++)
		offer(search, routine.taken[i]);
	free(routine.transfers);
	free(routine.taken);
	free(frames.calls);
}

/* Cases are sought among the code of their function, which ends where the next frame is made. */
static void follow_all(struct frame_search *search)
{
	while (search->nr_pending) {
		while (search->nr_pending)
			follow(search, search->pending[--search->nr_pending], 0);
		if (search->nr_framed)
			qsort(search->framed, search->nr_framed, sizeof(*search->framed),
			      compare_u64s);
		while (search->nr_unfinished) {
			u64 start = search->unfinished[--search->nr_unfinished];
			size_t next = count_up_to(search->framed, search->nr_framed, address,
						  start);

			follow(search, start, next < search->nr_framed ?
			       search->framed[next].address : ~0ULL);
		}
	}
}

/* The nearest routine before a call comes first, and those that start after it last. */
static int compare_calls(const void *left, const void *right)
{
	const struct frame_at_call *a = left, *b = right;

	return compare(a->address, b->address) ?:
	       compare(a->address - a->routine, b->address - b->routine);
}

static bool is_same(const struct unwind_rule *a, const struct unwind_rule *b)
{
	return !memcmp(a, b, sizeof(*a));
}

/* Takes all that was found for one call. Paths that disagree about the stack have used alloca(). */
static struct unwind_rule settle(const struct frame_at_call **next, const struct frame_at_call *end)
{
	const struct frame_at_call *first = *next, *call;
	bool by_sp = first->by_sp.base, by_fp = true;

	for (call = first; call < end && call->address == first->address; call++) {
		by_sp &= call->routine != first->routine || is_same(&call->by_sp, &first->by_sp);
		by_fp &= call->routine != first->routine || is_same(&call->by_fp, &first->by_fp);
	}
	*next = call;
	return by_sp ? first->by_sp : by_fp ? first->by_fp : (struct unwind_rule){};
}

static void visit_calls(const struct frame_search *search, rule_visitor visit)
{
	const struct frame_at_call *next = search->calls, *end = next + search->nr_calls,
					   *last = NULL;

	while (next < end) {
		const struct frame_at_call *call = next;
		struct unwind_rule rule = settle(&next, end);
		bool goes_on = last && last->routine == call->routine &&
			       !search->is_described(last->address, search->context);

		if (!search->is_described(call->address - PLACE_BEFORE_RETURN, search->context))
			visit(goes_on ? last->address : call->address - PLACE_BEFORE_RETURN,
			      call->address,
			      &rule, search->context);
		last = call;
	}
}

void image__visit_call_frames(const struct image *image, bool scans, coverage_test is_described,
			      rule_visitor visit, void *context)
{
	struct frame_search search = { .image = image, .is_described = is_described,
				       .context = context };
	struct routines *routines = image__routines(image);
	const struct frames *frames = &routines->outline.frames;
	u64 steps_left = routines->steps_left;
	GElf_Ehdr header;

	if (!routines->isa->decode || !gelf_getehdr(image->file->elf, &header))
		return;
	if (header.e_entry && !is_described(image->entry, context)) {
		add_first_call(&search, header.e_entry);
		/* Nothing else may lead to main(). */
		*array_append(search.pending, search.nr_pending) = header.e_entry;
	}
	image__visit_routines(image, offer_known, &search);
	/* .ARM.exidx does not say which instruction set a function is in. */
	for (size_t i = 0; i < frames->count && image__has_thumb(image); i++)
		offer(&search, frames->frames[i].address |
			       !image__may_start_routine(image, frames->frames[i].address));
	if (scans)
		scan_described(&search, frames);
	follow_all(&search);
	/* What decides where hooks are safe must not run short for this. */
	routines->steps_left = steps_left;

	if (search.nr_calls)
		qsort(search.calls, search.nr_calls, sizeof(*search.calls), compare_calls);
	visit_calls(&search, visit);
	map__clear(&search.seen);
	free(search.pending);
	free(search.calls);
	free(search.framed);
	free(search.unfinished);
}
