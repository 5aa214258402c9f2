// SPDX-License-Identifier: GPL-2.0
/*
 * A figure passes only if all of its range is within the limit, and has regressed only if none of
 * it is. Whatever lies between fails too, with the reason.
 */
#include <fnmatch.h>

#include "util/alloc.h"
#include "util/demangle.h"
#include "util/log.h"
#include "view/names.h"
#include "view/summary.h"
#include "view/thresholds.h"

/* One lost event makes a bound of every figure, so only this many are named for a threshold. */
#define MAX_DOUBTS_TOLD	5

#define MILLION		1000000

static const char *const metric_names[NR_METRICS] = {
	"calls", "total", "self", "mean", "p50", "p99", "max",
};

struct threshold {
	const char *text;
	char *glob;
	enum metric metric;
	bool is_growth;
	bool is_share;		/* then, @limit is in millionths of the old figure */
	u64 limit;
};

enum judgement { PASSED, REGRESSED, IN_DOUBT, ONLY_NEW, ONLY_OLD };

struct threshold_finding {
	const struct threshold *threshold;
	enum judgement judgement;
	char *name;
	const char *reason;	/* of IN_DOUBT */
	bool has_figures;
	enum trace_unit unit;
	struct figure_range old, new;
};

static const char *parse_limit(struct threshold *threshold, const char *text, bool has_old)
{
	const char *end;

	threshold->is_growth = *text == '+';
	text += threshold->is_growth;
	text += strspn(text, " ");
	threshold->is_share = strchr(text, '%');
	if (threshold->is_share)
		end = read_decimal(text, MILLION / 100, &threshold->limit);
	else if (threshold->metric == METRIC_CALLS)
		end = read_decimal(text, 1, &threshold->limit);
	else
		end = read_duration(text, &threshold->limit);
	if (!end || strcmp(end, threshold->is_share ? "%" : "") != 0)
		return threshold->metric == METRIC_CALLS ?
		       "the limit is not a count or a growth, such as 1000, +10% or +5" :
		       "the limit is not a duration or a growth, such as 5ms, +10% or +1ms";
	if (threshold->is_share && !threshold->is_growth)
		return "a percentage is a growth, and needs its plus sign, as in >+10%";
	/* A forgotten percent sign would allow that many seconds, and so pass everything. */
	if (threshold->is_growth && !threshold->is_share && threshold->metric != METRIC_CALLS &&
	    threshold->limit && !text[strspn(text, "0123456789.")])
		return "a growth needs its unit, as in >+10% or >+10ms";
	if (threshold->is_growth && !has_old)
		return "a growth needs an older trace; give that with --compare";
	return NULL;
}

/* A C++ name may have colons and angle brackets of its own. */
const char *thresholds__add(struct thresholds *thresholds, const char *text, bool has_old)
{
	struct threshold *threshold = array_append(thresholds->all, thresholds->count);
	const char *colon = strrchr(text, ':'), *sign = colon ? strchr(colon, '>') : NULL, *name;
	size_t length;

	if (!sign || colon == text)
		return "it is not GLOB:METRIC>LIMIT, such as 'parse_*:p99>+10%' or 'step:max>5ms'\n"
		       "quote it, or the shell takes the '>'";
	threshold->text = text;
	threshold->glob = str_format("%.*s", (int)(colon - text), text);
	name = colon + 1 + strspn(colon + 1, " ");
	length = strcspn(name, " >");
	for (; threshold->metric < NR_METRICS; threshold->metric++) {
		const char *known = metric_names[threshold->metric];

		if (strlen(known) == length && !strncmp(name, known, length) &&
		    name + length + strspn(name + length, " ") == sign)
			return parse_limit(threshold, sign + 1 + strspn(sign + 1, " "), has_old);
	}
	return "the metric is not one of calls, total, self, mean, p50, p99 and max";
}

void thresholds__free(struct thresholds *thresholds)
{
	for (size_t i = 0; i < thresholds->count; i++)
		free(thresholds->all[i].glob);
	for (size_t i = 0; i < thresholds->nr_findings; i++)
		free(thresholds->findings[i].name);
	free(thresholds->all);
	free(thresholds->findings);
}

bool thresholds__name(const void *context, struct traced_function *function)
{
	const struct thresholds *thresholds = context;

	for (size_t i = 0; i < thresholds->count; i++) {
		if (function__matches(function, thresholds->all[i].glob))
			return true;
	}
	return false;
}

static u64 add_up_to_unbounded(u64 a, u64 b)
{
	return a + b < a ? UNBOUNDED : a + b;
}

/* The most that the figure may be, if it was @old. */
static u64 allowance(const struct threshold *threshold, u64 old)
{
	u64 growth = threshold->limit, rest;

	if (!threshold->is_growth)
		return threshold->limit;
	if (!threshold->is_share)
		return add_up_to_unbounded(old, growth);
	if (__builtin_mul_overflow(old / MILLION, threshold->limit, &growth) ||
	    __builtin_mul_overflow(old % MILLION, threshold->limit, &rest))
		return UNBOUNDED;
	return add_up_to_unbounded(add_up_to_unbounded(old, growth), rest / MILLION);
}

/* A thread has another ID in each run. */
static bool is_same_option(const char *a, const char *b)
{
	static const char thread[] = "--thread 0123456789";

	return !strcmp(a, b) || (!a[strspn(a, thread)] && !b[strspn(b, thread)]);
}

static bool chose_same_calls(const struct trace *a, const struct trace *b)
{
	if (a->nr_selection != b->nr_selection)
		return false;
	for (u32 i = 0; i < a->nr_selection; i++) {
		if (!is_same_option(a->selection[i], b->selection[i]))
			return false;
	}
	return true;
}

static void weigh(struct threshold_finding *finding)
{
	const struct figure_range *old = &finding->old, *new = &finding->new;

	finding->has_figures = true;
	finding->reason = new->bound ?: old->bound;
	if (new->low > allowance(finding->threshold, old->high))
		finding->judgement = REGRESSED;
	else if (finding->reason || new->high > allowance(finding->threshold, old->low))
		finding->judgement = IN_DOUBT;
	finding->reason = finding->reason ?: "it is too near the limit for the precision of the trace";
}

static void keep(struct thresholds *thresholds, struct threshold_finding finding, const char *name)
{
	if (finding.judgement == PASSED)
		return;
	finding.name = str_copy(name);
	*array_append(thresholds->findings, thresholds->nr_findings) = finding;
}

/* False if there was nothing to judge. */
static bool judge_function(struct thresholds *thresholds, const struct threshold *threshold,
			   const struct tallies *old, const struct tallies *new, struct tally *tally)
{
	struct threshold_finding finding = { .threshold = threshold, .unit = new->trace->unit };
	struct tally *before = old ? tallies__find(old, new->trace, tally->function) : NULL;

	if (!tally__range(tally, new->trace, threshold->metric, &finding.new)) {
		finding.judgement = before && tally__calls(before) ? ONLY_OLD : PASSED;
	} else if (old && !(before && tally__range(before, old->trace, threshold->metric,
						   &finding.old))) {
		finding.judgement = tally__calls(tally) ? ONLY_NEW : PASSED;
	} else if (old && !chose_same_calls(old->trace, new->trace)) {
		finding.judgement = IN_DOUBT;
		finding.reason = "the two traces were recorded with different filters";
	} else {
		weigh(&finding);
	}
	keep(thresholds, finding, tally->function->label ?: function__name(tally->function));
	return finding.has_figures || finding.judgement == IN_DOUBT;
}

static void note_unhooked(struct thresholds *thresholds, const struct threshold *threshold,
			  const struct trace_caveat *caveat)
{
	for (u32 i = 0; i < caveat->nr_names && caveat->kind == CAVEAT_LEFT_OUT; i++) {
		char *readable = demangle(caveat->names[i], false) ?: str_copy(caveat->names[i]);

		if (!fnmatch(threshold->glob, readable, 0) ||
		    !fnmatch(threshold->glob, caveat->names[i], 0))
			keep(thresholds, (struct threshold_finding){
				.threshold = threshold, .judgement = IN_DOUBT,
				.reason = "it could not be hooked",
			}, readable);
		free(readable);
	}
}

static void note_gone(struct thresholds *thresholds, const struct threshold *threshold,
		      const struct tallies *old, const struct tallies *new)
{
	map__for_each(&old->by_name, entry) {
		struct tally *tally = entry->pointer;

		if (tally__calls(tally) && function__matches(tally->function, threshold->glob) &&
		    !tallies__find(new, old->trace, tally->function))
			keep(thresholds, (struct threshold_finding){
				.threshold = threshold, .judgement = ONLY_OLD,
			}, function__name(tally->function));
	}
}

static int judge_threshold(struct thresholds *thresholds, const struct threshold *threshold,
			   const struct tallies *old, const struct tallies *new)
{
	size_t earlier = thresholds->nr_findings;
	bool has_matched = false, has_judged = false;

	if (new->trace->unit != TRACE_UNIT_NS && threshold->metric != METRIC_CALLS &&
	    !threshold->is_share)
		return log_error(EINVAL, "--fail-if '%s': the trace counts instructions, not time\n"
				 "give a growth in percent, with --compare", threshold->text);
	for (u32 i = 0; i < new->trace->nr_caveats; i++)
		note_unhooked(thresholds, threshold, &new->trace->caveats[i]);
	has_judged = thresholds->nr_findings > earlier;
	map__for_each(&new->by_name, entry) {
		struct tally *tally = entry->pointer;

		if (!function__matches(tally->function, threshold->glob))
			continue;
		has_matched = true;
		has_judged |= judge_function(thresholds, threshold, old, new, tally);
	}
	if (old)
		note_gone(thresholds, threshold, old, new);
	if (has_judged)
		return 0;
	return log_error(ENOENT, "--fail-if '%s': no function %s matches '%s'\n"
			 "'sledtrace report' lists the functions", threshold->text,
			 thresholds->nr_findings > earlier ? "that both traces have calls of" :
			 has_matched ? "that was called" : "in the trace", threshold->glob);
}

static int compare_findings(const void *left, const void *right)
{
	const struct threshold_finding *a = left, *b = right;

	return compare(a->threshold, b->threshold) ?: compare(a->judgement, b->judgement) ?:
	       compare(b->new.value, a->new.value) ?: strcmp(a->name, b->name);
}

int thresholds__judge(struct thresholds *thresholds, const struct tallies *old,
		      const struct tallies *new)
{
	int err = 0;

	for (const struct threshold *each = thresholds->all;
	     each < thresholds->all + thresholds->count && !err; each++)
		err = judge_threshold(thresholds, each, each->is_growth ? old : NULL, new);
	if (thresholds->nr_findings)
		qsort(thresholds->findings, thresholds->nr_findings, sizeof(*thresholds->findings),
		      compare_findings);
	return err;
}

bool thresholds__have_failed(const struct thresholds *thresholds)
{
	for (size_t i = 0; i < thresholds->nr_findings; i++) {
		if (thresholds->findings[i].judgement <= IN_DOUBT)
			return true;
	}
	return false;
}

void thresholds__print_json(const struct thresholds *thresholds, struct json *json)
{
	static const char *const keys[] = {
		[REGRESSED] = "regressed", [IN_DOUBT] = "unknown", [ONLY_NEW] = "new",
		[ONLY_OLD] = "gone",
	};

	json__array(json, "fail_if", JSON_LINES);
	for (size_t i = 0; i < thresholds->nr_findings; i++) {
		const struct threshold_finding *finding = &thresholds->findings[i];

		json__object(json, NULL, JSON_SPACED);
		json__string(json, "limit", finding->threshold->text);
		json__string(json, "name", finding->name);
		json__string(json, "verdict", keys[finding->judgement]);
		if (finding->judgement == IN_DOUBT)
			json__string(json, "reason", finding->reason);
		if (finding->has_figures && finding->threshold->is_growth)
			json__u64(json, "old", finding->old.value);
		if (finding->has_figures)
			json__u64(json, "new", finding->new.value);
		json__end(json);
	}
	json__end(json);
}

static struct brief format_figure(const struct threshold_finding *finding, u64 value)
{
	struct brief brief;

	if (finding->threshold->metric != METRIC_CALLS)
		return format_in_words(finding->unit, value);
	snprintf(brief.text, sizeof(brief.text), "%llu", value);
	return brief;
}

static void tell_regression(const struct threshold_finding *finding, const char *name)
{
	const struct threshold *threshold = finding->threshold;
	u64 old = finding->old.value, new = finding->new.value;
	char before[96] = "", share[32] = "";

	if (old)
		snprintf(share, sizeof(share), " (+%.1f%%)", 100 * (double)(new - old) / (double)old);
	if (threshold->is_growth)
		snprintf(before, sizeof(before), ", and was %s%s", format_figure(finding, old).text,
			 share);
	log_failure("%s fails '%s': %s is %s%s%s", name, threshold->text,
		    metric_names[threshold->metric], finding->new.bound ? "at least " : "",
		    format_figure(finding, new).text, before);
}

static void tell(const struct threshold_finding *finding)
{
	const char *text = finding->threshold->text;
	char *name = text_escape(finding->name);

	if (finding->judgement == REGRESSED)
		tell_regression(finding, name);
	else if (finding->judgement == IN_DOUBT)
		log_failure("%s cannot pass '%s': %s%s", name, text,
			    finding->new.bound ? "its figure is only a bound, since " :
			    finding->old.bound ? "its old figure is only a bound, since " : "",
			    finding->reason);
	else
		log_info("%s is not judged by '%s': only the %s trace has calls of it", name, text,
			 finding->judgement == ONLY_NEW ? "new" : "old");
	free(name);
}

void thresholds__tell(const struct thresholds *thresholds)
{
	const struct threshold_finding *next = thresholds->findings;

	fflush(stdout);
	for (size_t left = thresholds->nr_findings, alike; left; left -= alike, next += alike) {
		size_t told;

		for (alike = 1; alike < left && next[alike].threshold == next->threshold &&
		     next[alike].judgement == next->judgement;)
			alike++;
		for (told = 0; told < alike &&
		     (told < MAX_DOUBTS_TOLD || next->judgement == REGRESSED); told++)
			tell(&next[told]);
		if (told < alike)
			log_info("the same goes for %zu more, which --json lists", alike - told);
	}
}
