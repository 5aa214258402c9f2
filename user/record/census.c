// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "proc/process.h"
#include "proc/procfs.h"
#include "record/census.h"
#include "util/alloc.h"
#include "util/log.h"

/* The kernel keeps this much of a name. */
#define MAX_NAME_LENGTH		15

/* A process takes its name at an exec, which mostly comes soon after its birth. */
#define YOUNG_LOOKS		10
#define LOOKS_PER_RECHECK	50

static bool is_number(const char *word, size_t length)
{
	return strspn(word + (*word == '-'), "0123456789") + (*word == '-') >= length;
}

/*
 * Each of the @words of -p is a list with commas. Stops at the first problem that @visit
 * returns.
 */
static const char *visit_items(const char *const *words, size_t count,
			       const char *(*visit)(void *context, const char *word,
						    const char *item, size_t length),
			       void *context)
{
	for (size_t i = 0; i < count; i++) {
		const char *item = words[i];

		do {
			size_t length = strcspn(item, ",");
			const char *problem = visit(context, words[i], item, length);

			if (problem)
				return problem;
			item += length;
		} while (*item++);
	}
	return NULL;
}

static const char *check_item(void *context __maybe_unused, const char *word, const char *item,
			      size_t length)
{
	long long pid = strtoll(item, NULL, 10);
	static char text[256];

	*text = '\0';
	if (is_number(item, length) && (pid < 1 || pid > INT_MAX))
		snprintf(text, sizeof(text),
			 "-p: '%.150s' is not a process ID, such as 1234, a name, or a list of those",
			 word);
	else if (is_number(item, length) && pid == getpid())
		snprintf(text, sizeof(text), "-p: %lld is this very process", pid);
	return *text ? text : NULL;
}

const char *census__check_words(const char *const *words, size_t count)
{
	return visit_items(words, count, check_item, NULL);
}

static const char *add_selector(void *context, const char *word __maybe_unused, const char *item,
				size_t length)
{
	struct census *census = context;
	struct selector *selector = array_append(census->selectors, census->nr_selectors);
	pid_t id = (pid_t)strtol(item, NULL, 10);

	if (is_number(item, length))
		selector->pid = (pid_t)procfs_status(id, "Tgid", id);
	else
		selector->name = str_format("%.*s", (int)length, item);
	census->has_names |= !!selector->name;
	return NULL;
}

void census__init(struct census *census, const char *const *words, size_t count)
{
	*census = (struct census){};
	visit_items(words, count, add_selector, census);
}

void census__free(struct census *census)
{
	for (size_t i = 0; i < census->nr_selectors; i++)
		free(census->selectors[i].name);
	free(census->selectors);
	map__clear(&census->chosen);
	map__clear(&census->ages);
}

/* Empty if we may not see it. An upgrade may have replaced the file since. */
static void read_program(pid_t pid, char *path)
{
	if (procfs_program(pid, path, PATH_MAX))
		*path = '\0';
	path[procfs_path_length(path)] = '\0';
}

/* A script's name comes after those of its interpreter and that one's option. */
static bool was_started_as(pid_t pid, const char *name)
{
	char *command = process__read_command(pid), *rest = command;
	bool found = false;

	for (int i = 0; i < 3 && rest && !found; i++)
		found = !strcmp(basename(strsep(&rest, " ")), name);
	free(command);
	return found;
}

/* With a @pid of 0, a name that the kernel has cut short gets the benefit of the doubt. */
static bool has_name(pid_t pid, const char *thread_name, const char *program, const char *name)
{
	if (!strcmp(thread_name, name) || !strcmp(program, name) ||
	    !strcmp(basename(program), name))
		return true;
	return strlen(thread_name) == MAX_NAME_LENGTH &&
	       !strncmp(thread_name, name, MAX_NAME_LENGTH) && (!pid || was_started_as(pid, name));
}

bool census__may_match(const struct census *census, const char *thread_name, const char *program)
{
	for (size_t i = 0; i < census->nr_selectors; i++) {
		const char *name = census->selectors[i].name;

		if (name && has_name(0, thread_name, program, name))
			return true;
	}
	return false;
}

const struct selector *census__match(const struct census *census, pid_t pid,
				     const char *thread_name)
{
	char program[PATH_MAX];

	read_program(pid, program);
	for (size_t i = 0; i < census->nr_selectors; i++) {
		const struct selector *selector = &census->selectors[i];

		if (selector->name && has_name(pid, thread_name, program, selector->name))
			return selector;
	}
	return NULL;
}

static bool selects(const struct selector *selector, pid_t pid)
{
	char thread_name[64], program[PATH_MAX];

	if (!selector->name)
		return selector->pid == pid;
	read_program(pid, program);
	return procfs_name(pid, thread_name, sizeof(thread_name)) &&
	       has_name(pid, thread_name, program, selector->name);
}

/* Our child is a ptrace helper. A parent that runs our program is 'top', or uses the library. */
static bool is_ours(pid_t pid)
{
	char own[PATH_MAX], program[PATH_MAX], name[64];

	if (pid == getpid() || procfs_parent(pid) == getpid())
		return true;
	if (procfs_name(pid, name, sizeof(name)) && !strcmp(name, WORKER_NAME))
		return true;
	if (pid != getppid())
		return false;
	read_program(getpid(), own);
	read_program(pid, program);
	return !strcmp(own, program);
}

/* The first thread may be a zombie while others run on. */
static bool is_available(const struct census *census, pid_t pid, pid_t tracer)
{
	return !map__find(&census->chosen, pid) && !is_ours(pid) &&
	       (procfs_is_alive(pid) || procfs_status(pid, "Threads", 0) > 1) &&
	       (!tracer || (pid_t)procfs_status(pid, "TracerPid", 0) != tracer);
}

static void choose(struct census *census, struct candidates *list, pid_t pid,
		   const struct selector *selector)
{
	pid_t parent = procfs_parent(pid);

	*array_append(list->all, list->count) = (struct candidate){
		pid, map__find(&census->chosen, parent) ? parent : 0, selector
	};
	map__insert(&census->chosen, pid);
}

/* IDs wrap, so a child may be listed before its parent. */
static void choose_named(struct census *census, struct candidates *list, pid_t pid,
			 const struct selector *selector, pid_t tracer)
{
	if (!selects(selector, pid) || !is_available(census, pid, tracer))
		return;
	choose_named(census, list, procfs_parent(pid), selector, tracer);
	choose(census, list, pid, selector);
}

static void choose_descendants(struct census *census, struct candidates *list, const pid_t *pids,
			       size_t count, pid_t tracer)
{
	pid_t *parents = zalloc(count, sizeof(*parents));
	size_t before;

	for (size_t i = 0; i < count; i++)
		parents[i] = procfs_parent(pids[i]);
	do {
		before = list->count;
		for (size_t i = 0; i < count; i++) {
			if (map__find(&census->chosen, parents[i]) &&
			    is_available(census, pids[i], tracer))
				choose(census, list, pids[i], NULL);
		}
	} while (list->count != before);
	free(parents);
}

/* A name also covers a process's children, so it goes before an ID of the same process. */
static const struct selector *widest_selector(const struct census *census,
					      const struct selector *id)
{
	for (size_t i = 0; i < census->nr_selectors; i++) {
		const struct selector *selector = &census->selectors[i];

		if (selector->name && selects(selector, id->pid) && is_available(census, id->pid, 0))
			return selector;
	}
	return id;
}

/* An ID is handed out whatever has become of its process, for the attach to say what. */
struct candidates census__take(struct census *census, bool with_descendants, pid_t tracer)
{
	bool is_first = !census->chosen.count;
	struct candidates list = {};
	size_t count = 0;
	pid_t *pids = census->has_names || with_descendants ? procfs_processes(&count) : NULL;

	for (size_t i = 0; i < census->nr_selectors; i++) {
		const struct selector *selector = &census->selectors[i];

		for (size_t j = 0; j < count && selector->name; j++)
			choose_named(census, &list, pids[j], selector, tracer);
		if (!selector->name && (is_first ? !map__find(&census->chosen, selector->pid) :
						   is_available(census, selector->pid, tracer)))
			choose(census, &list, selector->pid, widest_selector(census, selector));
	}
	if (with_descendants)
		choose_descendants(census, &list, pids, count, tracer);
	free(pids);
	return list;
}

int census__check_found(const struct census *census, const struct candidates *candidates)
{
	for (size_t i = 0; i < census->nr_selectors; i++) {
		const struct selector *selector = &census->selectors[i];
		bool found = !selector->name;

		for (size_t j = 0; j < candidates->count && !found; j++)
			found = candidates->all[j].selector == selector ||
				selects(selector, candidates->all[j].pid);
		if (!found)
			return log_error(ESRCH, "no process is named '%s'\n"
					 "'ps -e' shows the names; to start it, give the command after --",
					 selector->name);
	}
	return 0;
}

/* One that is seen for the first time may still be in its loader, and waits for the next look. */
static bool is_due(u64 age)
{
	return age && (age < YOUNG_LOOKS || !(age % LOOKS_PER_RECHECK));
}

static void forget_dead(struct census *census)
{
	struct map alive = {};

	map__for_each(&census->chosen, entry) {
		if (map__find(&census->ages, entry->key))
			map__insert(&alive, entry->key);
	}
	map__clear(&census->chosen);
	census->chosen = alive;
}

struct candidates census__look(struct census *census, pid_t tracer)
{
	struct candidates list = {};
	struct map ages = {};
	size_t count;
	pid_t *pids = procfs_processes(&count);

	for (size_t i = 0; i < count; i++) {
		const struct map_entry *known = map__find(&census->ages, pids[i]);
		u64 age = known ? known->number : 0;

		map__get(&ages, pids[i])->number = age + 1;
		for (size_t j = 0; j < census->nr_selectors && is_due(age); j++) {
			if (census->selectors[j].name)
				choose_named(census, &list, pids[i], &census->selectors[j], tracer);
		}
	}
	free(pids);
	map__clear(&census->ages);
	census->ages = ages;
	forget_dead(census);
	return list;
}

void census__forget(struct census *census, pid_t pid)
{
	map__remove(&census->chosen, pid);
	map__remove(&census->ages, pid);
}
