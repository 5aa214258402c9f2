// SPDX-License-Identifier: GPL-2.0
/* Writes the notes of arguments and results. Each is composed in the ring, to spare the stack. */
#include "runtime/fetch.h"

/* ring_make_room() leaves this much for a note before an exit. */
#define SHORT_NOTE_BYTES	16

static void put_note(struct fetcher *fetcher, u32 type, u32 id, const struct fetches *fetches,
		     u32 bytes)
{
	u32 count = READ_ONCE(fetches->count), index = READ_ONCE(fetches->first);
	u32 nr_words = count + READ_ONCE(fetches->may_fail), unreadable = 0, used = 0;
	u16 *note = (u16 *)ring_scratch(fetcher->rt, fetcher->lane), *next = note + 4;
	u8 *texts = (u8 *)(next + 4 * nr_words);
	u32 room = bytes - VALUES_NOTE_BYTES(nr_words, 0);

	if (count > MAX_ARGUMENTS || bytes < VALUES_NOTE_BYTES(nr_words, 0))
		return;
	for (u32 i = 0; i < count; i++) {
		struct datum datum;

		index = fetch_run(fetcher, index, texts + used, room - used, &datum);
		if (datum.is_unreadable) {
			unreadable |= BIT(i);
		} else if (datum.text) {
			datum.bits = text_word(used, datum.length, datum.is_cut);
			used += datum.length;
		}
		next = put_quarters(next, datum.bits);
	}
	if (nr_words > count)
		put_quarters(next, unreadable);
	/* What has been read past the end of a text is none of the trace's business. */
	while (used % sizeof(u64))
		texts[used++] = 0;
	put_values_note(note, type, id, nr_words + used / sizeof(u64));
	ring_put_scratch(fetcher->lane, VALUES_NOTE_BYTES(nr_words, used));
	/* No average would do for this: the kernel may have had to fault a page in. */
	if (fetcher->has_asked_kernel)
		ring_put_time_since(fetcher->rt, fetcher->lane, fetcher->asked_at);
}

void values_put_arguments(const struct runtime *rt, struct lane *lane, const struct rule *rule,
			  const struct entry *entry, const unsigned long *registers, u32 bytes)
{
	struct fetcher fetcher;

	fetcher_init(&fetcher, rt, lane, selection_place(rt), registers, entry->sp);
	put_note(&fetcher, NOTE_ARGUMENTS, rule->id, &rule->arguments, bytes);
}

bool values_put_result(const struct runtime *rt, struct lane *lane, const unsigned long *registers)
{
	const struct selection *selection = selection_of(rt);
	const struct rule *rule = selection ? selection_rule(selection, lane->top->call) : NULL;
	u32 bytes = rule ? values_bytes(&rule->results) : 0;
	struct fetcher fetcher;

	if (bytes && ((bytes <= SHORT_NOTE_BYTES && !lane->dropping) ||
		      ring_make_room_for(rt, lane, bytes + OVERHEAD_NOTE_BYTES))) {
		fetcher_init(&fetcher, rt, lane, selection, registers, lane->top->sp);
		put_note(&fetcher, NOTE_RESULT, rule->id, &rule->results, bytes);
	}
	return rule && READ_ONCE(rule->arguments.bytes);
}
