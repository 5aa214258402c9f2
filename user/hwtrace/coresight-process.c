// SPDX-License-Identifier: GPL-2.0
/*
 * Stores what a decoder must know of the target: its threads, its executable
 * mappings, and the code that is in no file. That is generated code, such as our
 * stubs and trampolines, and whatever has been patched.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "hwtrace/binary.h"
#include "hwtrace/coresight-private.h"
#include "proc/procfs.h"
#include "util/alloc.h"

#define PAGEMAP_PRESENT		(1ULL << 63)
#define PAGEMAP_SWAPPED		(1ULL << 62)
#define PAGEMAP_FILE		(1ULL << 61)

/* Without a writer, a scan only computes @hash. */
struct mapping_scan {
	const struct process *process;
	struct trace_writer *writer;
	int pagemap_fd;
	size_t page_size;
	u8 *in_memory, *in_file;
	u64 hash;
	int err;
};

bool capture__target_lives(const struct capture *capture)
{
	char byte;

	/* The file is tied to one address space, and reads as empty after exit or exec. */
	return pread(capture->process->mem_fd, &byte, 1, 0) != 0;
}

void capture__visit_threads(struct capture *capture,
			    void (*visit)(struct capture *capture, pid_t tid))
{
	size_t count;
	pid_t *tids = procfs_threads(capture->process->pid, &count);

	for (size_t i = 0; i < count; i++)
		visit(capture, tids[i]);
	free(tids);
}

void capture__store_thread(struct capture *capture, pid_t tid)
{
	char name[ATTRIBUTE_SIZE] = "";

	if (map__find(&capture->threads, tid))
		return;
	map__insert(&capture->threads, tid);
	procfs_name(tid, name, sizeof(name));
	trace_writer__thread(capture->writer, tid, name);
}

static void scan__hash(struct mapping_scan *scan, const void *data, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		/* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinary*): callers set all bytes. */
		scan->hash = (scan->hash ^ ((const u8 *)data)[i]) * 0x100000001b3ULL;
	}
}

static void scan__take(struct mapping_scan *scan, u64 address, const u8 *bytes, size_t size)
{
	scan__hash(scan, &address, sizeof(address));
	scan__hash(scan, bytes, size);
	if (scan->writer && !scan->err)
		scan->err = store_code(scan->writer, address, bytes, size);
}

/* Only a private copy can differ. Asking spares the target from having its code paged in. */
static bool may_be_changed(const struct mapping_scan *scan, u64 address)
{
	off_t at = (off_t)(address / scan->page_size * sizeof(u64));
	u64 entry;

	if (pread(scan->pagemap_fd, &entry, sizeof(entry), at) != sizeof(entry))
		return true;
	return (entry & (PAGEMAP_PRESENT | PAGEMAP_SWAPPED)) && !(entry & PAGEMAP_FILE);
}

/* Takes the stretch of the page in which it differs from the file, or from zeros. */
static void scan__page(struct mapping_scan *scan, u64 address, int fd, u64 offset)
{
	size_t first = 0, end = scan->page_size;

	if (process__read(scan->process, address, scan->in_memory, end))
		return;
	memset(scan->in_file, 0, end);
	if (fd >= 0 && pread(fd, scan->in_file, end, (off_t)offset) < 0)
		return;
	while (first < end && scan->in_memory[first] == scan->in_file[first])
		first++;
	while (first < end && scan->in_memory[end - 1] == scan->in_file[end - 1])
		end--;
	if (first == end)
		return;
	if (fd < 0)
		scan__take(scan, address, scan->in_memory, scan->page_size);
	else
		scan__take(scan, address + first, scan->in_memory + first, end - first);
}

static bool is_device(const struct mapping *mapping)
{
	return !strncmp(mapping->path, "/dev/", 5) && strncmp(mapping->path, "/dev/zero", 9) != 0 &&
	       strncmp(mapping->path, "/dev/shm/", 9) != 0;
}

/* A file that has been replaced has " (deleted)" in its name, so it counts as none. */
static int open_file(const struct mapping_scan *scan, const struct mapping *mapping,
		     struct elf_file *file)
{
	char *path = procfs_path(scan->process->live_tid, "root%s", mapping->path);
	bool found = mapping->path[0] == '/' && elf_file__peek(file, path);
	int fd = found ? open(path, O_RDONLY | O_CLOEXEC) : -1;

	free(path);
	return fd;
}

static void scan__mapping(struct mapping_scan *scan, const struct mapping *mapping)
{
	struct elf_file file = {};
	int fd = open_file(scan, mapping, &file);
	bool plain_memory = !mapping->inode && !mapping->path[0];
	struct stored_mapping stored = {
		mapping->start, mapping->end, mapping->offset, fd < 0 ? "" : mapping->path,
		file.build_id.bytes, file.build_id.size
	};

	scan__hash(scan, &stored, offsetof(struct stored_mapping, path));
	scan__hash(scan, stored.path, strlen(stored.path));
	if (scan->writer && !scan->err)
		scan->err = store_mapping(scan->writer, &stored);
	for (u64 address = mapping->start; address < mapping->end; address += scan->page_size) {
		if ((fd < 0 && !plain_memory) || may_be_changed(scan, address))
			scan__page(scan, address, fd, mapping->offset + (address - mapping->start));
	}
	if (fd >= 0)
		close(fd);
	elf_file__exit(&file);
}

static int scan_code(const struct process *process, struct trace_writer *writer, u64 *hash)
{
	struct mapping_scan scan = {
		.process = process,
		.writer = writer,
		.pagemap_fd = procfs_open(process->live_tid, O_RDONLY, "pagemap"),
		.page_size = getpagesize(),
		.in_memory = zalloc(getpagesize(), 1),
		.in_file = zalloc(getpagesize(), 1),
		.hash = 1,
	};

	for (size_t i = 0; i < process->nr_mappings; i++) {
		if ((process->mappings[i].prot & PROT_EXEC) && !is_device(&process->mappings[i]))
			scan__mapping(&scan, &process->mappings[i]);
	}
	if (scan.pagemap_fd >= 0)
		close(scan.pagemap_fd);
	free(scan.in_memory);
	free(scan.in_file);
	*hash = scan.hash;
	return scan.err;
}

int capture__store_code(struct capture *capture)
{
	u64 hash;

	if (capture->code_hash) {
		if (!capture__target_lives(capture) || !process__refresh(capture->process))
			return 0;
		scan_code(capture->process, NULL, &hash);
		/* A target that ended during the scan seems to have lost its code. */
		if (hash == capture->code_hash || !capture__target_lives(capture))
			return 0;
	}
	return scan_code(capture->process, capture->writer, &capture->code_hash) ?: 1;
}
