// SPDX-License-Identifier: GPL-2.0
#include "filter/verdict.h"
#include "util/alloc.h"

/* Which of the tests that have no answer are taken to say yes. */
enum benefit { OF_NONE, OF_PENDING, OF_ALL };

static enum test_answer answer_duration(const struct value_test *test,
					const struct call_evidence *evidence)
{
	u64 high = test->low + test->span;

	if (evidence->most_ns < test->low || evidence->least_ns > high)
		return test->is_inverted ? ANSWER_YES : ANSWER_NO;
	if (evidence->least_ns >= test->low && evidence->most_ns <= high)
		return test->is_inverted ? ANSWER_NO : ANSWER_YES;
	return ANSWER_UNKNOWN;
}

static enum test_answer answer(const struct condition_code *code, const struct value_test *test,
			       const struct call_evidence *evidence)
{
	const u16 *note;
	struct datum datum;

	if (test->subject == SUBJECT_DURATION)
		return answer_duration(test, evidence);
	note = evidence->notes[test->subject];
	if (!note || test->index >= note_nr_words(note))
		return ANSWER_UNKNOWN;
	datum = datum_at(note + 4, note_nr_words(note), code->nr_values[test->subject], test->index,
			 test_is_of_text(test));
	return test_answer(test, &datum);
}

static bool run(const struct condition_code *code, const struct call_evidence *evidence,
		enum benefit benefit, bool *has_doubts)
{
	u32 next = code->first;

	while (next >= FIRST_TEST) {
		const struct value_test *test = test_at(code->words, next);
		enum test_answer found = answer(code, test, evidence);
		bool is_pending = evidence->is_open && test->subject != SUBJECT_ARGUMENT;

		if (found == ANSWER_UNKNOWN) {
			*has_doubts = true;
			found = benefit >= (is_pending ? OF_PENDING : OF_ALL);
		}
		next = found ? test->if_yes : test->if_no;
	}
	return next == CONDITION_HOLDS;
}

enum call_verdict condition_code__judge(const struct condition_code *code,
					const struct call_evidence *evidence)
{
	bool has_doubts = false;

	if (run(code, evidence, OF_NONE, &has_doubts))
		return VERDICT_HOLDS;
	if (!has_doubts)
		return VERDICT_FAILS;
	if (run(code, evidence, OF_PENDING, &has_doubts))
		return VERDICT_PENDING;
	return run(code, evidence, OF_ALL, &has_doubts) ? VERDICT_UNKNOWN : VERDICT_FAILS;
}

void condition_code__free(struct condition_code *code)
{
	if (!code)
		return;
	free(code->text);
	free(code->words);
	free(code);
}

void condition_codes__add(struct map *codes, u32 function, const struct condition_code *code)
{
	struct condition_code *copy;

	if (map__find(codes, function))
		return;
	copy = zalloc(1, sizeof(*copy));
	*copy = *code;
	copy->text = str_copy(code->text);
	copy->words = memcpy(zalloc(code->nr_words, sizeof(u32)), code->words,
			     code->nr_words * sizeof(u32));
	map__insert(codes, function)->pointer = copy;
}

void condition_codes__clear(struct map *codes)
{
	map__for_each(codes, entry)
		condition_code__free(entry->pointer);
	map__clear(codes);
}
