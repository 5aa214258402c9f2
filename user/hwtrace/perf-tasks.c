// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>

#include "hwtrace/perf-tasks.h"
#include "util/alloc.h"

#define KERNEL_PID		(~0U)
#define BUILD_ID_SIZE		20
#define MISC_MMAP_BUILD_ID	BIT(14)
#define MISC_BUILD_ID_SIZE	BIT(15)

/* perf_file__next() has put a NUL after the record. */
static const char *rest_as_text(const struct fields *fields)
{
	return (const char *)fields->next;
}

void perf_tasks__read_build_id(struct hwtrace *hwtrace, struct perf_record *record)
{
	struct fields id;
	struct build_id build_id;

	fields__u32(&record->fields);
	id = fields__take(&record->fields, BUILD_ID_SIZE + 4);
	if (record->fields.overrun)
		return;
	build_id__set(&build_id, id.next, record->header.misc & MISC_BUILD_ID_SIZE ?
					  min(id.next[BUILD_ID_SIZE], BUILD_ID_SIZE) : BUILD_ID_SIZE);
	binaries__get(&hwtrace->memory.binaries, rest_as_text(&record->fields), &build_id);
}

static u32 space_of(struct hwtrace *hwtrace, u32 pid, u32 parent)
{
	struct task *task = hwtrace__task(hwtrace, pid);

	if (task->space == SHARED_SPACE)
		task->space = memory__add_space(&hwtrace->memory, parent);
	return task->space;
}

static void read_mapping(struct hwtrace *hwtrace, struct perf_record *record, bool early)
{
	struct fields *fields = &record->fields;
	struct build_id build_id = {};
	struct region mapping = {};
	u32 pid = fields__u32(fields), tid = fields__u32(fields), space;
	bool code = !(record->header.misc & PERF_RECORD_MISC_MMAP_DATA);
	const char *path;

	mapping.start = fields__u64(fields);
	mapping.end = mapping.start + fields__u64(fields);
	mapping.offset = fields__u64(fields);
	if (record->header.type == PERF_RECORD_MMAP2) {
		struct fields file = fields__take(fields, BUILD_ID_SIZE + 4);

		if (file.left && (record->header.misc & MISC_MMAP_BUILD_ID))
			build_id__set(&build_id, file.next + 4, min(*file.next, BUILD_ID_SIZE));
		code = fields__u32(fields) & PROT_EXEC;
		fields__u32(fields);
	}
	/* The kernel patches itself, so its files are used only when the user gives them. */
	if (fields->overrun || !code || pid == KERNEL_PID)
		return;

	path = rest_as_text(fields);
	if ((path[0] == '/' && path[1] != '/') || !strcmp(path, "[vdso]"))
		mapping.binary = binaries__get(&hwtrace->memory.binaries, path, &build_id);
	space = space_of(hwtrace, pid, SHARED_SPACE);
	hwtrace__task(hwtrace, tid)->space = space;
	memory__map(&hwtrace->memory, space, &mapping, early);
}

static void name_task(struct task *task, const char *name)
{
	char *copy = str_copy(name);

	free(task->name);
	task->name = copy;
}

static void read_name(struct hwtrace *hwtrace, struct fields *fields)
{
	u32 pid = fields__u32(fields), tid = fields__u32(fields);
	struct task *task = hwtrace__task(hwtrace, tid);

	task->space = space_of(hwtrace, pid, SHARED_SPACE);
	name_task(task, rest_as_text(fields));
}

static void read_fork(struct hwtrace *hwtrace, struct fields *fields)
{
	u32 pid = fields__u32(fields), parent_pid = fields__u32(fields);
	u32 tid = fields__u32(fields), parent_tid = fields__u32(fields);
	const char *name = hwtrace__task_name(hwtrace, parent_tid);
	struct task *task = hwtrace__task(hwtrace, tid);

	task->space = space_of(hwtrace, pid, space_of(hwtrace, parent_pid, SHARED_SPACE));
	if (name && !task->name)
		name_task(task, name);
}

void perf_tasks__read(struct hwtrace *hwtrace, struct perf_record *record, bool early)
{
	u32 type = record->header.type;

	if (type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2)
		read_mapping(hwtrace, record, early);
	else if (type == PERF_RECORD_COMM && early)
		read_name(hwtrace, &record->fields);
	else if (type == PERF_RECORD_FORK && early)
		read_fork(hwtrace, &record->fields);
}
