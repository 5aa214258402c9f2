// SPDX-License-Identifier: GPL-2.0
/*
 * Leaves out the calls for which --when cannot hold, by what is known at their entries. Only the
 * values that a test comes to are fetched. The next recording may be rewriting all of this.
 */
#include "abi/condition.h"
#include "runtime/fetch.h"

static enum test_answer ask(struct fetcher *fetcher, const struct rule *rule,
			    const struct value_test *test)
{
	u32 room = test_is_of_text(test) ? TEXT_ROOM : 0;
	struct datum datum;

	if (test->subject != SUBJECT_ARGUMENT || !fetcher->registers ||
	    (room && !ring_make_room_for(fetcher->rt, fetcher->lane, ALIGN(room, 8))))
		return ANSWER_UNKNOWN;
	fetch_run(fetcher, rule->arguments.first + test->fetch,
		  room ? ring_scratch(fetcher->rt, fetcher->lane) : NULL, room, &datum);
	return test_answer(test, &datum);
}

bool condition_may_hold(const struct runtime *rt, struct lane *lane, const struct rule *rule,
			const struct entry *entry, const unsigned long *registers)
{
	const struct selection *selection = selection_place(rt);
	u32 code = READ_ONCE(rule->condition), next = READ_ONCE(rule->first_test);
	struct fetcher fetcher;

	if (code + next > MAX_STEPS || !READ_ONCE(rule->arguments.count))
		return true;
	/* Until its ring names the thread, each hook would ask the kernel which clock it may read. */
	if (!lane->announced)
		ring_make_room(rt, lane);
	fetcher_init(&fetcher, rt, lane, selection, registers, entry->sp);
	while (next >= FIRST_TEST) {
		const struct value_test *test = test_at(selection->steps + code, next);

		next = min(ask(&fetcher, rule, test) == ANSWER_NO ? (u32)test->if_no : test->if_yes,
			   next - 1);
	}
	/* The call that --beneath has named pays for the reading, if there is one. */
	if (fetcher.has_asked_kernel && lane->top != lane->frames && ring_make_room(rt, lane)) {
		ring_put_time_since(rt, lane, fetcher.asked_at);
		ring_make_room(rt, lane);
	}
	return next == CONDITION_HOLDS;
}
