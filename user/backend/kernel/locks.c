// SPDX-License-Identifier: GPL-2.0
/*
 * Names a futex, and finds who holds it in the words that it had when the wait began. The kernel
 * defines where a priority-inheriting lock has its owner. For the others only glibc keeps one, in
 * layouts that are part of its ABI. Words that fit none of them, or that name no thread of the
 * process, give no holder.
 */
#include <linux/futex.h>

#include "backend/kernel/source.h"
#include "elf/data.h"
#include "proc/procfs.h"
#include "util/alloc.h"

/* From Linux 5.14. */
#define OPERATION_LOCK_PI2	13

#define IS_64BIT		(sizeof(long) == sizeof(u64))

/* In words, from the start of a pthread_mutex_t. */
#define MUTEX_OWNER		2
#define MUTEX_USERS		(IS_64BIT ? 3 : 4)
#define MUTEX_KIND		(IS_64BIT ? 4 : 3)
#define MUTEX_KINDS		1024
#define MUTEX_CONTENDED		2

/* A plain mutex of musl has no owner, but is known by this value. */
#define MUSL_MUTEX_CONTENDED	(FUTEX_WAITERS | EBUSY)

/* From the futex on which the writers of a pthread_rwlock_t wait. Readers have the word before. */
#define RWLOCK_WRITER		(IS_64BIT ? 3 : 4)
#define RWLOCK_WRITTEN		3

/* Without symbols, each lock has an entry. */
#define MAX_LOCK_SYMBOLS	1024

struct lock_symbol {
	u64 start, size;	/* in the process */
	u64 inode, bias;	/* of the object that was there */
	u32 object;
	char *name;		/* or NULL */
};

static bool is_thread(const struct watched_process *process, u32 tid)
{
	struct stat status;

	return tid && (map__find(&process->tids, tid) || map__find(&process->sleepers, tid) ||
		       (!process->has_namespace &&
			!procfs_file_status(process->pid, &status, "task/%u", tid)));
}

static bool is_mutex(const u32 *words, u32 expected)
{
	bool is_robust = expected & FUTEX_WAITERS &&
			 (expected & FUTEX_TID_MASK) == words[MUTEX_OWNER];

	return (expected == MUTEX_CONTENDED || is_robust) && words[MUTEX_USERS] &&
	       words[MUTEX_KIND] < MUTEX_KINDS;
}

static enum kernel_lock find_holder(const struct kernel_message *call, u32 *holder)
{
	u32 operation = call->element.operation, expected = call->arguments[2];
	const u32 *words = call->words;

	if (operation == FUTEX_LOCK_PI || operation == OPERATION_LOCK_PI2) {
		*holder = words[0] & FUTEX_TID_MASK;
		return LOCK_PI_MUTEX;
	}
	if (is_mutex(words, expected)) {
		*holder = words[MUTEX_OWNER];
		return LOCK_MUTEX;
	}
	if (operation == FUTEX_WAIT_BITSET && expected == RWLOCK_WRITTEN) {
		words += (words[1] | 2) == RWLOCK_WRITTEN;
		*holder = words[1] || words[2] ? 0 : words[RWLOCK_WRITER];
		if (*holder)
			return LOCK_RWLOCK;
	}
	/* The kernel clears this word when the thread ends, and wakes it as a shared futex. */
	*holder = !(call->arguments[1] & FUTEX_PRIVATE_FLAG) && expected > RWLOCK_WRITTEN &&
		  expected == call->words[0] ? expected : 0;
	return LOCK_JOIN;
}

static const struct object *object_with_data_at(const struct process *process, u64 address)
{
	for (size_t i = 0; process && i < process->nr_objects; i++) {
		const struct object *object = &process->objects[i];

		if (address >= object->placement.start &&
		    image__has_data_at(object->image, address - object->bias))
			return object;
	}
	return NULL;
}

void locks__forget(struct watched_process *process)
{
	while (process->nr_symbols)
		free(process->symbols[--process->nr_symbols].name);
	free(process->symbols);
	process->symbols = NULL;
}

static const struct lock_symbol *find_symbol(const struct kernel_sink *sink,
					     struct watched_process *process, u64 address)
{
	const struct object *object = object_with_data_at(process->process, address);
	struct lock_symbol *known;
	struct data_symbol symbol;

	if (!object)
		return NULL;
	for (size_t i = 0; i < process->nr_symbols; i++) {
		known = &process->symbols[i];
		if (address - known->start < known->size && known->bias == object->bias &&
		    known->inode == object->placement.inode)
			return known;
	}
	if (process->nr_symbols == MAX_LOCK_SYMBOLS)
		locks__forget(process);
	symbol = image__data_symbol(object->image, address - object->bias);
	known = array_append(process->symbols, process->nr_symbols);
	*known = (struct lock_symbol){
		.start = symbol.name ? symbol.address + object->bias : address,
		.size = symbol.size ?: 1,
		.inode = object->placement.inode,
		.bias = object->bias,
		.object = sink->number_object(sink->context, object),
		.name = symbol.name ? str_copy(symbol.name) : NULL,
	};
	return known;
}

const char *locks__describe(const struct kernel_watch *watch, struct watched_process *process,
			    struct kernel_message *call)
{
	const u32 waits = BIT(FUTEX_WAIT) | BIT(FUTEX_WAIT_BITSET) | BIT(FUTEX_WAIT_REQUEUE_PI) |
			  BIT(FUTEX_LOCK_PI) | BIT(OPERATION_LOCK_PI2);
	struct kernel_element *element = &call->element;
	const struct lock_symbol *symbol;

	element->operation = (u32)call->arguments[1] & FUTEX_CMD_MASK;
	element->head.detail = LOCK_WAKE;
	if (element->operation > OPERATION_LOCK_PI2 || !(waits & BIT(element->operation)))
		return NULL;
	element->head.detail = find_holder(call, &element->holder);
	if (!is_thread(process, element->holder)) {
		element->holder = 0;
		if (element->head.detail != LOCK_PI_MUTEX)
			element->head.detail = (u32)call->arguments[2] == MUSL_MUTEX_CONTENDED ?
					       LOCK_MUTEX : LOCK_WAIT;
	}
	symbol = find_symbol(&watch->request.sink, process, element->address);
	if (!symbol)
		return NULL;
	element->object = symbol->object;
	element->file_address = element->address - symbol->bias;
	element->offset = element->address - symbol->start;
	return symbol->name;
}
