// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "arch/native.h"
#include "arch/stubs.h"
#include "elf/file.h"
#include "elf/linkage.h"
#include "plan/generated.h"
#include "plan/remnants.h"
#include "plan/unwind/route.h"
#include "plan/watches.h"
#include "proc/objects.h"
#include "sites/syscalls.h"

/* Each page is read with the end of the one before, where a call's number may have been set. */
#define OVERLAP_BYTES 256

static bool has_executable_stack(const struct process *process)
{
	for (size_t i = 0; i < process->nr_mappings; i++) {
		if (!strcmp(process->mappings[i].path, "[stack]"))
			return process->mappings[i].prot & PROT_EXEC;
	}
	return false;
}

bool process__flush_shows_code(const struct process *process)
{
	return native.flush_syscall && has_executable_stack(process);
}

/* libgcc's shared library has the call for the sake of others. */
static bool flushes_caches(const struct object *object)
{
	static const char *const names[] = { "__clear_cache", "cacheflush", "_flush_cache" };
	const struct syscall *syscalls;
	bool has_routine = false;
	size_t count;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (image__uses(object->image, names[i]))
			return true;
		has_routine |= !!image__function_named(object->image, names[i]);
	}
	if (has_routine)
		return false;
	syscalls = image__syscalls(object->image, watched_kind_of, &count);
	while (count && syscalls[count - 1].kinds != BIT(SYSCALL_FLUSH))
		count--;
	return count;
}

bool process__may_have_flushed(const struct process *process)
{
	for (size_t i = 0; i < process->nr_objects && process__flush_shows_code(process); i++) {
		if (has_own_syscalls(process, &process->objects[i]) &&
		    flushes_caches(&process->objects[i]))
			return true;
	}
	return false;
}

/* A thread's stack lies just above its guard. */
static bool is_stack(const struct process *process, const struct mapping *mapping)
{
	return !strcmp(mapping->path, "[stack]") ||
	       ((mapping->prot & PROT_WRITE) && mapping > process->mappings &&
		mapping[-1].end == mapping->start && !mapping[-1].prot && !mapping[-1].inode &&
		has_executable_stack(process));
}

/* Such code has its watches. */
static bool is_in_code_segment(const struct process *process, u64 address)
{
	u64 page = sysconf(_SC_PAGESIZE);

	for (size_t i = 0; i < process->nr_objects; i++) {
		const struct image_file *file = process->objects[i].image->file;

		for (size_t j = 0; j < file->nr_segments; j++) {
			u64 start = file->segments[j].address + process->objects[i].bias;

			if (file->segments[j].executable && address >= ALIGN_DOWN(start, page) &&
			    address < start + file->segments[j].size)
				return true;
		}
	}
	return false;
}

/* The kernel's own code has other names in brackets. A library may be no object yet. */
static bool is_generated(const struct process *process, const struct mapping *mapping)
{
	const char *path = mapping->path;

	if (!(mapping->prot & PROT_EXEC) || is_in_code_segment(process, mapping->start))
		return false;
	if (mapping->inode)
		return mapping->shared || !process__may_map_library(process, mapping) ||
		       ((mapping->prot & PROT_WRITE) && process__has_object_in(process, mapping));
	return !is_stack(process, mapping) &&
	       (!*path || !strcmp(path, "[heap]") || !strncmp(path, "[anon:", strlen("[anon:")));
}

/* Ours begins with a landmark, but the pads that a runtime has given back may be mapped apart. */
static bool is_ours(const struct process *process, const struct remnants *remnants, u64 address)
{
	struct landmark landmark;

	for (size_t i = 0; i < remnants->nr_runtimes; i++) {
		u64 start = remnants->runtimes[i];

		if (address >= start &&
		    address < read_word(process, start + offsetof(struct runtime, gate)))
			return true;
	}
	return !process__read(process, address, &landmark, sizeof(landmark)) &&
	       landmark.address == address;
}

bool process__has_generated_code(const struct process *process)
{
	bool shows_writable = !process__flush_shows_code(process);
	bool found = process__may_have_flushed(process);
	struct remnants remnants;

	remnants__find(&remnants, process);
	for (size_t i = 0; i < process->nr_mappings && !found; i++) {
		const struct mapping *mapping = &process->mappings[i];

		found = is_generated(process, mapping) &&
			(shows_writable || !(mapping->prot & PROT_WRITE)) &&
			!is_ours(process, &remnants, mapping->start);
	}
	remnants__free(&remnants);
	return found;
}

static enum code_verdict judge_calls(const struct image *image, struct code code, size_t from)
{
	u32 guessed, kinds = code__syscalls(image, code, from, watched_kind_of, &guessed);

	if (kinds & SANDBOX_SYSCALLS)
		return CODE_MAY_SANDBOX;
	return (kinds | guessed) & (CHILD_SYSCALLS | SANDBOX_SYSCALLS | MAPPING_SYSCALLS) ?
	       CODE_UNREAD : CODE_HARMLESS;
}

/* Our own code begins with a landmark. The kernel may have merged it with its neighbours. */
static enum code_verdict read_code(const struct process *process, u64 start, u64 end)
{
	enum code_verdict verdict = CODE_HARMLESS;
	struct {
		u8 before[OVERLAP_BYTES];
		union {
			struct landmark landmark;
			u8 page[STUB_PAGE];
		};
	} bytes;

	for (u64 at = start; at < end; at += STUB_PAGE) {
		size_t overlap = at == start ? 0 : OVERLAP_BYTES;
		struct code code = { (u8 *)&bytes + OVERLAP_BYTES - overlap, overlap + STUB_PAGE,
				     at - overlap, false };

		if (process__read(process, at, bytes.page, STUB_PAGE) ||
		    bytes.landmark.address == at)
			break;
		verdict = max(verdict, judge_calls(process->objects[0].image, code, overlap));
		memcpy(bytes.before, bytes.page + STUB_PAGE - OVERLAP_BYTES, OVERLAP_BYTES);
	}
	return verdict;
}

/* These leave every system call to the C library. */
enum code_verdict process__judge_writable(const struct process *process)
{
	static const char *const generators[] = {
		"ffi_closure_alloc", "pcre_jit_exec", "pcre2_jit_compile_8", "pcre2_jit_compile_16",
		"pcre2_jit_compile_32", "luaJIT_setmode", "JNI_CreateJavaVM",
		"_ZN2v87Isolate10GetCurrentEv",
	};

	for (size_t i = 0; i < process->nr_objects; i++) {
		for (size_t j = 0; j < ARRAY_SIZE(generators); j++) {
			if (image__function_named(process->objects[i].image, generators[j]))
				return CODE_KNOWN;
		}
	}
	return CODE_UNREAD;
}

enum code_verdict process__judge_generated(const struct process *process)
{
	bool shows_writable = !process__flush_shows_code(process);
	enum code_verdict verdict = CODE_HARMLESS;

	for (size_t i = 0; i < process->nr_mappings; i++) {
		const struct mapping *mapping = &process->mappings[i];

		if (!is_generated(process, mapping))
			continue;
		/* Even a private mapping shows what is written to its file. */
		if (!mapping->inode && !(mapping->prot & PROT_WRITE))
			verdict = max(verdict, read_code(process, mapping->start, mapping->end));
		else if (shows_writable)
			verdict = max(verdict, process__judge_writable(process));
	}
	return verdict;
}

enum code_verdict process__judge_new_code(const struct process *process, u64 start, u64 end)
{
	enum code_verdict verdict = CODE_HARMLESS;

	for (size_t i = 0; i < process->nr_mappings; i++) {
		const struct mapping *mapping = &process->mappings[i];
		u64 from = max(start, mapping->start), to = min(end, mapping->end);

		if (from >= to || is_in_code_segment(process, from))
			continue;
		verdict = max(verdict, mapping->shared ? (enum code_verdict)CODE_UNREAD :
							 read_code(process, from, to));
	}
	return verdict;
}
