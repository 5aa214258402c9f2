// SPDX-License-Identifier: GPL-2.0
/*
 * Random conditions, whole and damaged, under ASan and UBSan. The whole ones are judged by C's own
 * operators too. FUZZ_SEED and FUZZ_SCALE make it another run, or a longer one.
 */
#include <fnmatch.h>
#include <math.h>

#include "compile.h"
#include "view/thresholds.h"

#include "kselftest_harness.h"

#define TYPES		"s64,u64,double,str=int"
#define NR_ARGUMENTS	4
#define TIMEOUT		86400

#define ONE_OF(array)	((array)[pick(ARRAY_SIZE(array))])

/* In this order, && is the least of two and || the greatest. */
enum truth { NO, MAYBE, YES };

struct made_call {
	s64 number;
	u64 size;
	double share;
	char text[8];
	int result;
	u64 ns;
	bool is_unreadable, has_result;
};

static const s64 numbers[] = { INT64_MIN, -5, -1, 0, 1, 4, 5, 6, 1LL << 32, INT64_MAX };
static const u64 sizes[] = { 1, 5, 1ULL << 63, ~0ULL };
static const double shares[] = { -1e300, -0.5, -0.0, 0, 1e-320, 0.1, 0.5, 2 };
static const char *const signs[] = { "==", "!=", "<", "<=", ">", ">=" };

static unsigned int rounds(unsigned int count)
{
	srandom(strtoul(getenv("FUZZ_SEED") ?: "1", NULL, 10));
	return count * strtoul(getenv("FUZZ_SCALE") ?: "1", NULL, 10);
}

static void make_word(char *word, const char *letters, unsigned int most)
{
	for (unsigned int left = pick(most + 1); left; left--)
		*word++ = letters[pick(strlen(letters))];
	*word = '\0';
}

static enum truth relate(unsigned int sign, bool is_below, bool is_equal, bool is_above)
{
	bool answers[] = {
		is_equal, !is_equal, is_below, is_below || is_equal, is_above, is_above || is_equal,
	};

	return answers[sign] ? YES : NO;
}

#define RELATE(a, sign, b)	relate(sign, (a) < (b), (a) == (b), (a) > (b))

static enum truth make_term(FILE *out, const struct made_call *call)
{
	unsigned int sign = pick(ARRAY_SIZE(signs));
	double share = ONE_OF(shares);
	s64 number = ONE_OF(numbers);
	u64 size = ONE_OF(sizes);
	char glob[8];

	switch (pick(7)) {
	case 0:
		fprintf(out, "arg1%s%lld", signs[sign], number);
		return RELATE(call->number, sign, number);
	case 1:
		fprintf(out, "arg2 %s %#llx", signs[sign], size);
		return RELATE(call->size, sign, size);
	case 2:
		fprintf(out, "arg3%s%.17g", signs[sign], share);
		return RELATE(call->share, sign, share);
	case 3:
		fprintf(out, "(arg1 & 5)%s%llu", signs[sign], size);
		return RELATE((u64)(call->number & 5), sign, size);
	case 4:
		fprintf(out, "ret%s%d", signs[sign], (int)number);
		return call->has_result ? RELATE(call->result, sign, (int)number) : MAYBE;
	case 5:
		fprintf(out, "duration%s%lluns", signs[sign], size % 8);
		return RELATE(call->ns, sign, size % 8);
	default:
		make_word(glob, "ab*?", 4);
		fprintf(out, "arg4%s\"%s\"", signs[sign % 2], glob);
		return call->is_unreadable ? MAYBE :
		       RELATE(fnmatch(glob, call->text, 0), sign % 2, 0);
	}
}

/* Parentheses come only where precedence needs them, or by chance. */
static enum truth make_condition(FILE *out, const struct made_call *call, int depth, bool is_tight)
{
	bool is_negated = !pick(4), is_and = pick(2), is_term = !depth || !pick(4);
	bool is_grouped = is_negated || (is_tight && !is_and) || !pick(5);
	enum truth left, right;

	fprintf(out, "%s%s", is_negated ? "!" : "", is_grouped ? "(" : "");
	left = is_term ? make_term(out, call) : make_condition(out, call, depth - 1, is_and);
	if (!is_term) {
		fputs(is_and ? "&&" : " || ", out);
		right = make_condition(out, call, depth - 1, is_and);
		left = is_and ? min(left, right) : max(left, right);
	}
	fputs(is_grouped ? ")" : "", out);
	return is_negated ? YES - left : left;
}

static char *make_case(struct made_call *call, enum truth *truth)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	*call = (struct made_call){
		.number = ONE_OF(numbers), .size = pick(5) ? ONE_OF(sizes) : 0,
		.share = pick(8) ? ONE_OF(shares) : pick(2) ? NAN : -INFINITY,
		.result = (int)ONE_OF(numbers), .ns = pick(8),
		.is_unreadable = !pick(4), .has_result = pick(4),
	};
	make_word(call->text, "ab", 4);
	fputs("f:", out);
	*truth = make_condition(out, call, 4, false);
	fclose(out);
	return text;
}

static enum call_verdict judge(const struct condition_code *code, const struct made_call *call)
{
	u16 arguments[4 + 4 * (NR_ARGUMENTS + 2)], result[8];
	u16 *next = put_values_note(arguments, NOTE_ARGUMENTS, 0, NR_ARGUMENTS + 2);
	u64 share;

	memcpy(&share, &call->share, sizeof(share));
	next = put_quarters(put_quarters(put_quarters(next, call->number), call->size), share);
	next = put_quarters(next, call->is_unreadable ? 1 :
			    text_word(0, strlen(call->text), false));
	memcpy(put_quarters(next, call->is_unreadable ? BIT(3) : 0), call->text,
	       sizeof(call->text));
	put_quarters(put_values_note(result, NOTE_RESULT, 0, 1), call->result);
	return condition_code__judge(code, &(struct call_evidence){
		.notes = { arguments, call->has_result ? result : NULL },
		.least_ns = call->ns, .most_ns = call->ns,
	});
}

static void damage(char *text)
{
	static const char bytes[] = "()!&|<>=~\"'\\*[]:.-, 09xe\n\xff";

	for (unsigned int left = 1 + pick(3); left && *text; left--) {
		char *at = text + pick(strlen(text));

		if (!pick(8))
			*at = '\0';
		else if (pick(3))
			*at = bytes[pick(sizeof(bytes) - 1)];
		else
			memmove(at, at + 1, strlen(at));
	}
}

FIXTURE(random) {};
FIXTURE_SETUP(random) {}
FIXTURE_TEARDOWN(random) {}

TEST_F_TIMEOUT(random, conditions_mean_what_they_do_in_c, TIMEOUT)
{
	static const enum call_verdict verdicts[] = { VERDICT_FAILS, VERDICT_UNKNOWN,
						      VERDICT_HOLDS };

	for (unsigned int left = rounds(3000); left; left--) {
		struct made_call call;
		enum truth truth;
		char *text = make_case(&call, &truth);
		struct compiled compiled = compile(TYPES, text);

		ASSERT_NE(NULL, compiled.code)
			TH_LOG("%s", compiled.problem);
		ASSERT_EQ(verdicts[truth], judge(compiled.code, &call))
			TH_LOG("%s", text);
		compiled__free(&compiled);
		free(text);
	}
}

TEST_F_TIMEOUT(random, damaged_conditions_are_judged_or_refused, TIMEOUT)
{
	for (unsigned int left = rounds(10000); left; left--) {
		struct made_call call;
		char *whole = make_case(&call, &(enum truth){ NO }), *text;
		struct compiled compiled;

		damage(whole);
		text = str_copy(whole);
		compiled = compile(TYPES, text);
		if (compiled.code)
			judge(compiled.code, &call);
		else
			ASSERT_NE(NULL, strstr(compiled.problem, "at column"));
		compiled__free(&compiled);
		free(whole);
		free(text);
	}
}

TEST_F_TIMEOUT(random, damaged_limits_are_read_or_refused, TIMEOUT)
{
	static const char *const limits[] = { "a::b:p99>+10.5%", "*:max>5.25ms",
					      "f:calls>+4611686018427" };
	unsigned int accepted = 0;

	for (unsigned int left = rounds(10000); left; left--) {
		struct thresholds thresholds = {};
		char *text = str_copy(ONE_OF(limits));

		damage(text);
		accepted += !thresholds__add(&thresholds, text, pick(2));
		thresholds__free(&thresholds);
		free(text);
	}
	EXPECT_GT(accepted, 100);
}

/* Of a text that was cut, only what is so for the whole text may be said. */
TEST_F_TIMEOUT(random, globs_match_as_in_the_c_library, TIMEOUT)
{
	static const char *const parts[] = { "a", "b", "*", "*", "?", "[ab]", "[!a]", "[b-c]",
					     "\\*", "[]]" };

	for (unsigned int left = rounds(50000); left; left--) {
		char glob[32] = "", *end = glob, text[8];
		struct datum datum = { .text = (u8 *)text };
		enum test_answer answer, whole;

		for (unsigned int count = pick(5); count; count--)
			end = stpcpy(end, ONE_OF(parts));
		make_word(text, "aabc*]", 5);
		whole = !fnmatch(glob, text, 0);
		datum.length = pick(2) ? strlen(text) : pick(strlen(text) + 1);
		datum.is_cut = datum.length < strlen(text);
		answer = glob_answer((u8 *)glob, strlen(glob), &datum);
		ASSERT_TRUE(answer == whole || (datum.is_cut && answer == ANSWER_UNKNOWN))
			TH_LOG("%s on %u bytes of %s", glob, datum.length, text);
	}
}

TEST(the_limits_of_a_condition)
{
	char text[512], *end = stpcpy(text, "f:arg1");

	for (int terms = 1; terms <= MAX_TERMS + 1; terms++, end = stpcpy(end, "||arg1")) {
		struct compiled compiled = compile(TYPES, text);

		EXPECT_EQ(terms <= MAX_TERMS, !!compiled.code);
		compiled__free(&compiled);
	}
	for (const char *filler = "(!["; *filler; filler++) {
		char *deep = memset(zalloc(1 << 17, 1), *filler, (1 << 17) - 1);
		struct compiled compiled;

		*stpcpy(deep, "f:") = *filler;
		compiled = compile(TYPES, deep);
		EXPECT_EQ(NULL, compiled.code);
		compiled__free(&compiled);
		free(deep);
	}
}

TEST_HARNESS_MAIN
