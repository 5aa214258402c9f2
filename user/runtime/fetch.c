// SPDX-License-Identifier: GPL-2.0
/*
 * The floating-point registers are as the program left them. The next recording may be rewriting
 * the steps, so no step can do harm, whatever it says.
 */
#include "runtime/fetch.h"

typedef int *(*errno_locator)(void);

#define FLOAT_IF(n) ({ if (index == (n)) value = machine_float_register(n); })
#define FOUR_FLOATS_IF(a, b, c, d) ({ FLOAT_IF(a); FLOAT_IF(b); FLOAT_IF(c); FLOAT_IF(d); })

static unsigned long float_register(unsigned int index)
{
	unsigned long value = 0;

	FOUR_FLOATS_IF(0, 1, 2, 3);
	FOUR_FLOATS_IF(4, 5, 6, 7);
	FOUR_FLOATS_IF(8, 9, 10, 11);
	FOUR_FLOATS_IF(12, 13, 14, 15);
	return value;
}

/* The hook itself is using that page. */
static bool is_beside_hook(unsigned long sp, unsigned long address)
{
	return ((sp - 1) ^ address) < SMALLEST_PAGE;
}

/* The user may have named more arguments than there are, and the stack may end before them. */
static unsigned long stack_word(unsigned long sp, unsigned int index)
{
	const unsigned long *word = (const unsigned long *)sp + index;
	bool readable = is_beside_hook(sp, (unsigned long)word);
	u64 blocked;

	if (!readable) {
		block_signals(&blocked);
		readable = page_readable((unsigned long)word);
		restore_signals(&blocked);
	}
	return readable ? *word : 0;
}

static unsigned long read_word(const struct fetcher *fetcher, u8 source)
{
	if (source >= SOURCE_STACK)
		return stack_word(fetcher->sp, source - SOURCE_STACK);
	if (source >= SOURCE_FLOAT)
		return float_register(source - SOURCE_FLOAT);
	return source ? fetcher->registers[source - SOURCE_REGISTER] : 0;
}

static u64 read_place(const struct fetcher *fetcher, u32 sources)
{
	u64 bits = read_word(fetcher, (u8)sources);

	if (WORD == 4 && (sources >> 8))
		bits |= (u64)read_word(fetcher, (u8)(sources >> 8)) << 32;
	return bits;
}

/* 0 if it is only half written. */
static unsigned long checked_value(const struct checked_word *word)
{
	unsigned long value = READ_ONCE(word->value);

	return value == ~READ_ONCE(word->inverse) ? value : 0;
}

/* Whether the page of @address is sure to stay readable, and to be no device's. */
static bool is_safe(const struct fetcher *fetcher, unsigned long address)
{
	const struct checked_span *span = fetcher->selection->lasting;

	for (; span < fetcher->selection->lasting + MAX_LASTING_SPANS; span++) {
		unsigned long start = checked_value(&span->start);

		if (start && address >= start && address < checked_value(&span->end))
			return true;
	}
	return address >= fetcher->sp && is_beside_hook(fetcher->sp, address);
}

/* All in one page. With @to_nul, it need not go on past a NUL. */
static bool read_piece(struct fetcher *fetcher, u8 *to, unsigned long from, u32 size, bool to_nul)
{
	if (is_safe(fetcher, from)) {
		for (u32 i = 0; i < size; i++) {
			to[i] = READ_ONCE(((const u8 *)from)[i]);
			if (!to[i] && to_nul)
				break;
		}
		return true;
	}
	if (from < SMALLEST_PAGE)
		return false;
	if (!fetcher->has_asked_kernel)
		fetcher->asked_at = clock_read(fetcher->rt, fetcher->lane);
	fetcher->has_asked_kernel = true;
	return peek(fetcher->rt, fetcher->lane, to, from, size) == size;
}

/* Returns how many bytes come before any NUL that counts, or -1. No page past that is touched. */
static int read_memory(struct fetcher *fetcher, u8 *to, unsigned long from, u32 size, bool to_nul)
{
	u32 done = 0;

	while (done < size) {
		u32 end = min(size, done + (u32)(SMALLEST_PAGE - (from + done) % SMALLEST_PAGE));

		if (!read_piece(fetcher, to + done, from + done, end - done, to_nul))
			return -1;
		for (done = to_nul ? done : end; done < end; done++) {
			if (!to[done])
				return (int)done;
		}
	}
	return (int)size;
}

static void load(struct fetcher *fetcher, struct datum *datum, u32 operand)
{
	unsigned long from = (unsigned long)datum->bits + (operand >> 3);
	u64 bits = 0;

	datum->is_unreadable = datum->is_unreadable || !datum->bits ||
			       read_memory(fetcher, (u8 *)&bits, from, operand % 8 + 1, false) < 0;
	if (!datum->is_unreadable)
		datum->bits = bits;
}

/*
 * The lowest bit of libc++'s string says whether the text is elsewhere. If not, the rest of the
 * first byte is its length, and it follows at once. Returns the length.
 */
static u32 open_small_string(struct fetcher *fetcher, struct datum *datum)
{
	unsigned long words[3];

	datum->is_unreadable = datum->is_unreadable ||
			       read_memory(fetcher, (u8 *)words, datum->bits, sizeof(words),
					   false) < 0;
	if (datum->is_unreadable)
		return 0;
	datum->bits = words[0] & 1 ? words[2] : datum->bits + 1;
	return words[0] & 1 ? min(words[1], (unsigned long)~0U) : (u8)words[0] >> 1;
}

static void read_text(struct fetcher *fetcher, struct datum *datum, u8 *text, u32 limit, u32 length,
		      bool to_nul)
{
	int count = read_memory(fetcher, text, datum->bits, min(length, limit + to_nul), to_nul);

	datum->is_unreadable = count < 0;
	datum->is_cut = (to_nul ? (u32)max(count, 0) : length) > limit;
	datum->length = min((u32)max(count, 0), limit);
}

static void gather(struct datum *datum, u8 *text, u32 room, u32 range)
{
	u64 bits = bits_in_range(datum->bits, range);

	for (u32 left = 8 - (range >> 6 & 63) / 8; left && datum->length < room; left--, bits >>= 8)
		text[datum->length++] = (u8)bits;
}

static void end_at_nul(struct datum *datum, const u8 *text)
{
	for (u32 i = 0; i < datum->length; i++) {
		if (!text[i])
			datum->length = i;
	}
}

static bool is_failure(u64 bits, u32 range)
{
	s64 result = (s64)bits_in_range(bits, range | RANGE_SIGNED);

	return ((range & FAILS_IF_NEGATIVE) && result < 0) ||
	       ((range & FAILS_IF_ZERO) && !result) ||
	       ((range & FAILS_IF_ALL_ONES) && result == -1);
}

/* A thread has no errno before its thread pointer is set, and a twin's may point anywhere. */
static bool has_thread_block(const struct runtime *rt, const struct lane *lane)
{
	return lane->key != NO_KEY ||
	       (machine_thread_pointer() && !READ_ONCE(rt->state->has_twins) &&
		!(READ_ONCE(rt->gate->flags) & GATE_HAS_TWINS));
}

/* In every C library, __errno_location() only adds a constant to the thread pointer. */
static void read_errno(const struct fetcher *fetcher, struct datum *datum, u32 range)
{
	unsigned long locate = checked_value(&fetcher->selection->errno_location);
	unsigned long offset = checked_value(&fetcher->selection->errno_offset);
	bool has_failed = is_failure(datum->bits, range);

	datum->bits = 0;
	if (!has_failed)
		return;
	datum->is_unreadable = !has_thread_block(fetcher->rt, fetcher->lane) || !(locate || offset);
	if (!datum->is_unreadable)
		datum->bits = locate ? *((errno_locator)locate)() :
				       *(int *)(machine_thread_pointer() + offset);
}

static void finish(struct fetcher *fetcher, u32 step, u32 length, u8 *text, u32 room,
		   struct datum *datum)
{
	enum fetch_op op = step_op(step);

	if (datum->is_unreadable)
		return;
	if (op == FETCH_NUMBER) {
		datum->bits = bits_in_range(datum->bits, step_operand(step));
	} else if (op == FETCH_ERRNO) {
		read_errno(fetcher, datum, step_operand(step));
	} else if (!room) {
		datum->is_unreadable = true;
	} else {
		datum->text = text;
		if (op != FETCH_GATHERED)
			read_text(fetcher, datum, text, min(step_operand(step), room - 1), length,
				  op == FETCH_TEXT);
		else if (step_operand(step))
			end_at_nul(datum, text);
	}
}

u32 fetch_interpret(struct fetcher *fetcher, u32 index, u8 *text, u32 room, struct datum *datum)
{
	u32 length = ~0U;

	while (index < MAX_STEPS) {
		u32 step = READ_ONCE(fetcher->selection->steps[index++]);
		u32 operand = step_operand(step);
		enum fetch_op op = step_op(step);

		if (step_is_last(step)) {
			finish(fetcher, step, length, text, room, datum);
			break;
		}
		/* The address that has failed stays in the accumulator. */
		if (datum->is_unreadable)
			continue;
		if (op == FETCH_PLACE) {
			datum->bits = read_place(fetcher, operand);
		} else if (op == FETCH_LOAD) {
			load(fetcher, datum, operand);
		} else if (op == FETCH_ADD) {
			datum->is_unreadable = !datum->bits;
			datum->bits += datum->bits ? operand : 0;
		} else if (op == FETCH_LIMIT) {
			length = operand;
		} else if (op == FETCH_LENGTH) {
			u64 bits = bits_in_range(datum->bits, operand);

			length = (operand & RANGE_SIGNED) && (s64)bits < 0 ? 0 :
				 min(bits, (u64)~0U);
		} else if (op == FETCH_SMALL_STRING) {
			length = open_small_string(fetcher, datum);
		} else {
			gather(datum, text, room, operand);
		}
	}
	return index;
}
