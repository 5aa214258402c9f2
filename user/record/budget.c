// SPDX-License-Identifier: GPL-2.0
/*
 * The overhead is the cost of the hooks and of the reader, against the CPU time that the
 * process has used for itself. Against elapsed time, a server that mostly waits could take many
 * times as long over each request, and never seem slowed.
 */
#include <time.h>

#include "abi/sandbox.h"
#include "record/recorder.h"
#include "util/alloc.h"
#include "util/demangle.h"
#include "util/log.h"
#include "util/now.h"
#include "util/text.h"

/* A process that is busy for less of its time counts as this busy: it has time to spare. */
#define LEAST_BUSY	0.1

/* Among real code, a hook misses caches and predictions that it never does in the calibration. */
#define REAL_CODE	1.25

/* Dropping goes this far below the budget, so that it is not soon needed again. */
#define AIM		0.85

/* What the other functions may still cost, however much those do that cannot be dropped. */
#define LEAST_SHARE	0.25

/* Unhooking stops the process for a moment, so a smaller excess is left to add up. */
#define MIN_EXCESS_NS	2e6

/* Fewer may be a single sample, of a function that is seldom called. */
#define MIN_CALLS	128

#define RETRY_NS	NSEC_PER_SEC
#define MAX_NAMES	3

struct expense {
	u32 id;
	double calls;
	double ns;
};

struct bill {
	struct expense *all;
	size_t count;
	double ns;
};

void account__close(struct account *account)
{
	live_sites__free(&account->sites);
	map__clear(&account->unhooked);
	sampler__clear(&account->sampler);
}

/* 0 if the process is gone. */
static u64 cpu_time_of(const struct target *target)
{
	struct timespec time = {};
	clockid_t id;

	if (!clock_getcpuclockid(target->process->pid, &id))
		clock_gettime(id, &time);
	return time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

static void start_afresh(struct target *target)
{
	struct account *account = &target->account;

	sampler__clear(&account->sampler);
	account->since_ns = now_ns();
	account->cpu_ns = cpu_time_of(target);
	account->lost = target__count_lost(target);
	account->reader_ns = 0;
}

void account__open(struct target *target)
{
	struct account *account = &target->account;

	account->budget_ppm = record_options__budget(target->recorder->options,
						     target->plan.chose_all);
	if (!account->budget_ppm)
		return;
	target->plan.live_sites = &account->sites;
	target->intake.sampler = &account->sampler;
	start_afresh(target);
}

static double calls_in(const struct map *tally, u32 id)
{
	const struct map_entry *entry = map__find(tally, id);

	return entry ? (double)entry->number / BIT(TALLY_SHIFT) : 0;
}

/* Each recorded call stands for @scale calls. The target may have made up the @id. */
static void add_expense(struct bill *bill, const struct target *target, u32 id, double scale)
{
	const struct costs *costs = &target->recorder->output.costs;
	const struct function_cost *cost = costs__of(costs, id);
	const struct sampler *sampler = &target->account.sampler;
	double recorded = calls_in(&sampler->recorded, id) * scale;
	double left_out = calls_in(&sampler->left_out, id);
	struct expense *expense;

	/* The calls that came just before a function was dropped are drained only afterwards. */
	if (!cost || map__find(&target->account.unhooked, id))
		return;
	expense = array_append(bill->all, bill->count);
	*expense = (struct expense){
		id, recorded + left_out,
		(recorded * cost->ps + left_out * costs->left_out_ps) / 1000
	};
	bill->ns += expense->ns;
}

/* The calls that were lost are taken to be like the others. */
static struct bill draw_up_bill(struct target *target)
{
	const struct sampler *sampler = &target->account.sampler;
	u64 lost = target__count_lost(target), recorded = 0;
	struct bill bill = {};
	double scale;

	map__for_each(&sampler->recorded, entry)
		recorded += entry->number >> TALLY_SHIFT;
	scale = 1 + (double)(lost - min(lost, target->account.lost)) / (double)(recorded + 1);
	map__for_each(&sampler->recorded, entry)
		add_expense(&bill, target, entry->key, scale);
	map__for_each(&sampler->left_out, entry) {
		if (!map__find(&sampler->recorded, entry->key))
			add_expense(&bill, target, entry->key, scale);
	}
	return bill;
}

static int compare_expenses(const void *left, const void *right)
{
	const struct expense *a = left, *b = right;

	return compare(b->ns, a->ns) ?: compare(a->id, b->id);
}

/* Leaves on @bill the functions that may be dropped, the costliest first. */
static void strike_off_kept(struct bill *bill, const struct target *target)
{
	const struct recorder *recorder = target->recorder;
	const struct live_sites *sites = &target->account.sites;
	struct map live = {};
	size_t count = 0;

	for (size_t i = 0; i < sites->count; i++)
		map__get(&live, sites->all[i].id);
	for (size_t i = 0; i < bill->count; i++) {
		u32 id = bill->all[i].id;
		const struct function_cost *cost = costs__of(&recorder->output.costs, id);

		if (!cost->is_named && !map__find(&recorder->flight.names, id) &&
		    (cost->is_probed ? !!target->uprobes : !!map__find(&live, id)))
			bill->all[count++] = bill->all[i];
		else
			bill->ns -= bill->all[i].ns;
	}
	bill->count = count;
	if (count)
		qsort(bill->all, count, sizeof(*bill->all), compare_expenses);
	map__clear(&live);
}

/* Leaves on @bill those that must go for the rest to cost no more than @allowed_ns. */
static void keep_costliest(struct bill *bill, double allowed_ns)
{
	size_t count = 0;

	for (size_t i = 0; i < bill->count && bill->ns > allowed_ns; i++) {
		if (bill->all[i].calls < MIN_CALLS)
			continue;
		bill->ns -= bill->all[i].ns;
		bill->all[count++] = bill->all[i];
	}
	bill->count = count;
}

/* A thread that posts a notice may be about to unload a library, or to enter a sandbox. */
static bool may_change(const struct target *target)
{
	return !target->problem && now_ns() >= target->account.retry_at_ns &&
	       !process__is_gone(target->process) &&
	       !(target->backend && (backend__has_new_notice(target->backend) ||
				     sandbox_was_entered(target->backend->area)));
}

static void note_failure(struct target *target, const char *why)
{
	struct budget *budget = &target->recorder->budget;

	target->account.retry_at_ns = now_ns() + RETRY_NS;
	if (budget->has_told_failure || !*why || process__is_gone(target->process) ||
	    backend__has_new_notice(target->backend))
		return;
	log_warn("process %d stays over its overhead budget for now: %s", target->process->pid,
		 why);
	budget->has_told_failure = true;
}

/* Sets the number of each of the @wanted to 1 if it is unhooked. */
static void unhook(struct target *target, struct map *wanted)
{
	struct held_messages messages;
	struct live_sites gone = {};
	int err = 0;

	libraries__set_busy(target, true);
	log_hold_back(&messages);
	if (target->backend)
		err = live_sites__unhook(&target->account.sites, wanted, target->backend, &gone);
	log_let_go(&messages, false);
	map__for_each(wanted, entry) {
		entry->number = costs__of(&target->recorder->output.costs, entry->key)->is_probed;
		if (entry->number)
			uprobes__remove(target->uprobes, entry->key);
	}
	libraries__set_busy(target, false);

	for (const struct live_site *site = gone.all; site < gone.all + gone.count; site++) {
		map__find(wanted, site->id)->number = 1;
		audit__forget(&target->audit, site->undo.address, 1);
		libraries__note_unhooking(target, site->undo.address);
	}
	live_sites__free(&gone);
	if (err)
		note_failure(target, messages.last);
}

static void tell_of_drop(const struct recorder *recorder, const struct trace_drop *drop)
{
	char *names = str_copy(""), more[32] = "";

	for (u32 i = 0; i < min(drop->count, (u32)MAX_NAMES); i++) {
		const char *symbol = costs__of(&recorder->output.costs, drop->ids[i])->name ?: "";
		char *readable = demangle(symbol, false), *name = text_escape(readable ?: symbol);
		char *before = names;

		names = str_format("%s%s%s", before, i ? ", " : "", name);
		free(before);
		free(name);
		free(readable);
	}
	if (drop->count > MAX_NAMES)
		snprintf(more, sizeof(more), " and %u more", drop->count - MAX_NAMES);
	log_info("dropped %s%s to keep the overhead under %g%%", names, more,
		 drop->budget_ppm / 1e4);
	free(names);
}

/* The trace is told of a function only once, whichever process it is dropped from first. */
static int drop(struct target *target, const struct bill *bill)
{
	struct recorder *recorder = target->recorder;
	struct map *dropped = &recorder->output.catalogue.dropped, wanted = {};
	u32 *ids = zalloc(bill->count, sizeof(*ids));
	struct trace_drop record = {
		clock__read(&recorder->clock), target->account.budget_ppm, ids, 0
	};
	int err = 0;

	for (size_t i = 0; i < bill->count; i++)
		map__insert(&wanted, bill->all[i].id)->number = 1;
	if (!target->stopped)
		unhook(target, &wanted);
	for (size_t i = 0; i < bill->count; i++) {
		u32 id = bill->all[i].id;

		if (!map__find(&wanted, id)->number)
			continue;
		map__get(&target->account.unhooked, id);
		if (!map__get(dropped, id)->number++)
			ids[record.count++] = id;
	}
	if (record.count) {
		err = trace_writer__drop(recorder->output.writer, &record);
		tell_of_drop(recorder, &record);
	}
	map__clear(&wanted);
	free(ids);
	return err;
}

static void tell_of_excess(struct target *target)
{
	struct budget *budget = &target->recorder->budget;

	if (!budget->has_told_excess)
		log_warn("the overhead stays over %g%%, because of functions that are never dropped\n"
			 "those are the ones that -f spells out, and those of --args, --beneath, --when and --trigger",
			 target->account.budget_ppm / 1e4);
	budget->has_told_excess = true;
}

/* The hooks of @bill may cost @allowed_ns, and cost more. */
static int cut_costs(struct target *target, struct bill *bill, double allowed_ns)
{
	double kept_ns = bill->ns;

	strike_off_kept(bill, target);
	kept_ns -= bill->ns;
	if (kept_ns > allowed_ns + MIN_EXCESS_NS)
		tell_of_excess(target);
	keep_costliest(bill, max(AIM * allowed_ns - kept_ns, LEAST_SHARE * allowed_ns));
	return bill->count ? drop(target, bill) : 0;
}

static int settle_account(struct target *target)
{
	struct account *account = &target->account;
	struct bill bill = draw_up_bill(target);
	u64 elapsed_ns = now_ns() - account->since_ns, cpu_ns = cpu_time_of(target);
	u64 busy_ns = cpu_ns > account->cpu_ns ? cpu_ns - account->cpu_ns : elapsed_ns;
	double allowed_ns = max((double)busy_ns - bill.ns, LEAST_BUSY * (double)elapsed_ns) *
			    account->budget_ppm / 1e6;
	int err = 0;

	/* The reader has other work too, which no dropping would spare it. */
	allowed_ns *= bill.ns / (REAL_CODE * bill.ns + min((double)account->reader_ns,
							   bill.ns) + 1);
	if (bill.ns <= allowed_ns) {
		start_afresh(target);
	} else if (bill.ns > allowed_ns + MIN_EXCESS_NS && (target->stopped || may_change(target))) {
		err = cut_costs(target, &bill, allowed_ns);
		start_afresh(target);
	}
	free(bill.all);
	return err;
}

static int look_at(struct target *target, double reader_ns_per_byte)
{
	struct account *account = &target->account;
	u64 bytes = target->intake.sink.bytes - account->bytes;

	account->bytes += bytes;
	account->reader_ns += (u64)((double)bytes * reader_ns_per_byte);
	if (target->backend && target->plan.selection)
		sampler__add_left_out(&account->sampler, target->backend);
	/* The runtime may have counted those in an earlier recording. */
	if (!account->has_looked)
		map__clear(&account->sampler.left_out);
	account->has_looked = true;
	return settle_account(target);
}

/* A server's children may each end before the first look, and all run into the same hooks. */
int budget__look_back(struct target *target)
{
	const struct recorder *recorder = target->recorder;
	bool has_heirs = recorder->options->follow || recorder->census.has_names;

	return target->account.budget_ppm && has_heirs ? settle_account(target) : 0;
}

int budget__look(struct recorder *recorder)
{
	struct budget *budget = &recorder->budget;
	double reader_ns;
	u64 bytes = 0;
	bool any = false;
	int err = 0;

	for_each_target(target, recorder) {
		any |= !!target->account.budget_ppm;
		bytes += target->account.budget_ppm ?
			 target->intake.sink.bytes - target->account.bytes : 0;
	}
	if (!any)
		return 0;
	reader_ns = budget->cpu_ns ? (double)(clock_ns(CLOCK_PROCESS_CPUTIME_ID) - budget->cpu_ns) :
		    0;
	for_each_target(target, recorder) {
		if (target->account.budget_ppm && !err)
			err = look_at(target, reader_ns / (double)(bytes + 1));
	}
	budget->cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	return err;
}

void budget__sum_up(const struct recorder *recorder)
{
	u32 count = recorder->output.catalogue.dropped.count;

	if (count)
		log_info("%u function%s dropped, so %s counts are lower bounds; 'sledtrace info' says when",
			 count, count == 1 ? " was" : "s were", count == 1 ? "its" : "their");
}
