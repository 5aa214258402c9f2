// SPDX-License-Identifier: GPL-2.0
/* Finds the files that a process has loaded, whatever has happened to their names since. */
#include <errno.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "elf/cache.h"
#include "elf/file.h"
#include "elf/linkage.h"
#include "proc/objects.h"
#include "proc/procfs.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/log.h"

/* A file's code follows its first page, but other files may lie in the hole between them. */
#define MAPPINGS_BEFORE_CODE	1024

static struct placement placement_of(const struct mapping *first)
{
	return (struct placement){ first->start, first->inode, first->device };
}

static bool same_file(struct placement file, const struct mapping *mapping)
{
	return file.inode == mapping->inode && file.device == mapping->device;
}

static bool is_deleted(const struct mapping *mapping)
{
	return mapping->path[procfs_path_length(mapping->path)];
}

/* Reading the memory of a device could disturb it, so only private mappings are looked at. */
static bool may_start_object(const struct process *process, size_t index)
{
	const struct mapping *first = &process->mappings[index];
	size_t end = min(process->nr_mappings, index + MAPPINGS_BEFORE_CODE);
	char magic[SELFMAG];

	if (!first->inode || first->shared || first->offset)
		return false;
	for (size_t i = index; i < end; i++) {
		const struct mapping *mapping = &process->mappings[i];

		if (same_file(placement_of(first), mapping) && (mapping->prot & PROT_EXEC))
			return !process__read(process, first->start, magic, SELFMAG) &&
			       !memcmp(magic, ELFMAG, SELFMAG);
	}
	return false;
}

/* Takes over @path. */
static int open_regular(char *path)
{
	int fd = open_if_regular(path);

	free(path);
	return fd;
}

/* The start of an ELF file holds its layout and its build ID. */
static bool starts_alike(const struct process *process, const struct mapping *mapping, int fd)
{
	u8 in_file[1024], in_memory[sizeof(in_file)];
	ssize_t size = pread(fd, in_file, sizeof(in_file), 0);

	return size > 0 && !process__read(process, mapping->start, in_memory, size) &&
	       !memcmp(in_file, in_memory, size);
}

/* On overlayfs and btrfs, stat() and the mappings give different numbers for one file. */
static int open_if_mapped(const struct process *process, const struct mapping *mapping, char *path)
{
	int fd = open_regular(path);
	struct stat status;

	if (fd < 0)
		return -1;
	if (!fstat(fd, &status) && status.st_ino == mapping->inode &&
	    status.st_dev == mapping->device)
		return fd;
	if (!is_deleted(mapping) && starts_alike(process, mapping, fd))
		return fd;
	close(fd);
	return -1;
}

static int open_mapped_file(const struct process *process, const struct mapping *mapping,
			    bool is_program)
{
	pid_t tid = process->live_tid;
	int fd;

	/* Always the right file, but only for CAP_SYS_ADMIN. */
	fd = open_regular(procfs_path(tid, "map_files/%llx-%llx", mapping->start, mapping->end));
	if (fd < 0 && is_program)
		fd = open_regular(procfs_path(tid, "exe"));
	/* The path is from the root of a container, but from our own root under chroot. */
	if (fd < 0)
		fd = open_if_mapped(process, mapping, procfs_path(tid, "root%s", mapping->path));
	if (fd < 0)
		fd = open_if_mapped(process, mapping, str_copy(mapping->path));
	return fd;
}

/* The library may have been unloaded since the mappings were read, so its name is tried first. */
bool process__may_map_library(const struct process *process, const struct mapping *mapping)
{
	int fd = open_regular(procfs_path(process->live_tid, "root%s", mapping->path));
	char magic[SELFMAG] = {};

	if (fd < 0)
		fd = open_regular(str_copy(mapping->path));
	if (fd >= 0) {
		bool is_elf = read(fd, magic, SELFMAG) == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG);

		close(fd);
		return is_elf;
	}
	for (size_t i = mapping - process->mappings + 1; i--;) {
		if (same_file(placement_of(mapping), &process->mappings[i]) && may_start_object(process, i))
			return true;
	}
	return false;
}

/* Tells a loaded file from one that is only mapped to be read. */
static bool code_is_mapped(const struct process *process, struct placement file,
			   const struct image *image, u64 bias)
{
	for (size_t i = 0; i < image->file->nr_segments; i++) {
		const struct segment *segment = &image->file->segments[i];
		u64 address = segment->address + bias;
		const struct mapping *mapping = process__mapping_at(process, address);

		if (segment->executable &&
		    !(mapping && same_file(file, mapping) && (mapping->prot & PROT_EXEC) &&
		      mapping->offset + (address - mapping->start) == segment->offset))
			return false;
	}
	return true;
}

static int open_image(const struct process *process, const struct mapping *mapping,
		      bool is_program, struct image **image)
{
	char *path = str_format("%.*s", (int)procfs_path_length(mapping->path), mapping->path);
	int fd = open_mapped_file(process, mapping, is_program);
	int err = -EACCES;

	*image = image_cache__find(process->loader.cache, fd, path);
	if (*image)
		err = close(fd);
	else if (fd >= 0)
		err = image__open(fd, path, image);
	else if (is_program)
		log_info("cannot read %s, the program of process %d\nrun as root", path,
			 process->pid);
	else
		log_warn("skipping %s: %s; run as root to trace it", path, is_deleted(mapping) ?
			 "it was replaced or deleted after it was loaded" : "it cannot be read");
	free(path);
	return err;
}

static int complete_image(const struct process *process, struct image *image)
{
	int err;

	if (image->other_users)
		return 0;
	err = process->loader.complete(image, process->loader.context);
	if (err)
		return err;
	image_cache__add(process->loader.cache, image);
	return 0;
}

static int mark_unusable(struct process *process, const struct mapping *mapping, int err)
{
	*array_append(process->unusable, process->nr_unusable) = placement_of(mapping);
	return err;
}

static int add_object(struct process *process, const struct mapping *mapping, bool is_program)
{
	const struct segment *first;
	struct object *object;
	struct image *image;
	u64 bias;
	int err;

	err = open_image(process, mapping, is_program, &image);
	if (err)
		return mark_unusable(process, mapping, err);
	first = image->file->segments;
	bias = mapping->start + first->offset - first->address;
	if (!code_is_mapped(process, placement_of(mapping), image, bias)) {
		image__close(image);
		return 0;
	}
	err = complete_image(process, image);
	if (err) {
		image__close(image);
		return mark_unusable(process, mapping, err);
	}

	object = array_append(process->objects, process->nr_objects);
	if (is_program) {
		memmove(process->objects + 1, process->objects,
			(process->nr_objects - 1) * sizeof(*object));
		object = process->objects;
	}
	*object = (struct object){
		.image = image,
		.bias = bias,
		.open_path = str_format("/proc/self/fd/%d", image->file->fd),
		.placement = placement_of(mapping),
	};
	return 1;
}

/* A later segment may also start at offset 0. Another file in the range lies in a hole. */
static bool is_part_of_object(const struct process *process, const struct mapping *mapping)
{
	for (size_t i = 0; i < process->nr_objects; i++) {
		const struct object *object = &process->objects[i];
		struct extent extent;

		if (!same_file(object->placement, mapping) || mapping->start < object->placement.start)
			continue;
		extent = image__loaded_extent(object->image);
		if (mapping->start < object->bias + extent.address + extent.size)
			return true;
	}
	return false;
}

int process__open_objects(struct process *process)
{
	char program[PATH_MAX];
	int err = procfs_program(process->live_tid, program, sizeof(program));
	bool have_program = false;

	if (err)
		return log_error(-err, "cannot find the program of process %d: %s", process->pid,
				 strerror(-err));

	for (size_t i = 0; i < process->nr_mappings; i++) {
		const struct mapping *mapping = &process->mappings[i];
		bool is_program = !have_program && !strcmp(mapping->path, program);
		int added;

		if (!may_start_object(process, i) || is_part_of_object(process, mapping))
			continue;
		added = add_object(process, mapping, is_program);
		if (added < 0 && (is_program || added == -ESTALE))
			return added;
		have_program |= added > 0 && is_program;
	}
	if (!have_program)
		return log_error(EAGAIN, "process %d does not have the code of %s mapped\n"
				 "if it was just starting another program, try again",
				 process->pid, program);
	return 0;
}

/* An unusable file has been reported once, and that is enough wherever it is mapped next. */
static bool is_known(const struct process *process, const struct mapping *mapping)
{
	for (size_t i = 0; i < process->nr_unusable; i++) {
		if (same_file(process->unusable[i], mapping))
			return true;
	}
	return is_part_of_object(process, mapping);
}

bool process__add_objects(struct process *process)
{
	bool usable = true;

	for (size_t i = 0; i < process->nr_mappings; i++) {
		const struct mapping *mapping = &process->mappings[i];

		if (mapping->inode && !mapping->offset && !is_known(process, mapping) &&
		    may_start_object(process, i))
			usable &= add_object(process, mapping, false) >= 0;
	}
	return usable;
}

/* A program may remap or reprotect a library's code, but leaves its first page alone. */
bool object__is_mapped(const struct process *process, const struct object *object)
{
	const struct mapping *first = process__mapping_at(process, object->placement.start);

	return first && first->start == object->placement.start && !first->offset &&
	       same_file(object->placement, first);
}

bool object__segment(const struct object *object, size_t index, struct extent *extent)
{
	const struct image_file *file = object->image->file;

	if (index >= file->nr_segments)
		return false;
	*extent = (struct extent){ file->segments[index].address + object->bias,
				   file->segments[index].size };
	return true;
}

void process__drop_object(struct process *process, size_t index)
{
	struct object *object = &process->objects[index];

	image__close(object->image);
	free(object->open_path);
	map__clear(&object->handlers);
	memmove(object, object + 1, (--process->nr_objects - index) * sizeof(*object));
}
