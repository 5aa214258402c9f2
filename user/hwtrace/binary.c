// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "arch/arch.h"
#include "elf/image.h"
#include "hwtrace/binary.h"
#include "util/alloc.h"
#include "util/log.h"
#include "util/search.h"

static u64 hash_of(const char *path)
{
	u64 hash = 0;

	while (*path)
		hash = hash * 131 + (u8)*path++;
	return hash;
}

struct binary *binaries__get(struct binaries *binaries, const char *path,
			     const struct build_id *build_id)
{
	struct map_entry *entry = map__get(&binaries->by_hash, hash_of(path));
	struct binary *binary;

	for (binary = entry->pointer; binary; binary = binary->next_of_hash) {
		if (!strcmp(binary->path, path) &&
		    (!build_id->size || build_id__matches(build_id, &binary->build_id)))
			return binary;
	}
	binary = zalloc(1, sizeof(*binary));
	binary->path = str_copy(path);
	binary->build_id = *build_id;
	binary->index = binaries->count;
	binary->next_of_hash = entry->pointer;
	entry->pointer = binary;
	*array_append(binaries->all, binaries->count) = binary;
	return binary;
}

static bool is_traceable(const struct elf_file *file)
{
	const struct arch *arch = arch_of_machine(file->machine);

	return arch && arch->has_coresight;
}

int binaries__give(struct binaries *binaries, const char *path)
{
	struct elf_file *file = array_append(binaries->given, binaries->nr_given);
	u64 size;
	int fd = open_regular_file(path, &size);

	if (fd < 0)
		return fd;
	close(fd);
	if (!elf_file__peek(file, path) || !is_traceable(file))
		return log_error(ENOEXEC, "'%s' is not an ELF file with little-endian Arm code\n"
				 "name the program that ran, or a plain image with --memory", path);
	return 0;
}

static bool same_name(const struct elf_file *file, const struct binary *binary)
{
	return !strcmp(basename(file->path), basename(binary->path));
}

bool binaries__is_named(struct binaries *binaries, size_t index)
{
	const struct elf_file *file = &binaries->given[index];

	for (u32 i = 0; i < binaries->count; i++) {
		const struct binary *binary = binaries->all[i];

		if (binary->path[0] == '/' &&
		    (build_id__matches(&file->build_id, &binary->build_id) || same_name(file, binary)))
			return true;
	}
	return false;
}

static const struct elf_file *with_build_id(const struct elf_file *files, size_t count,
					    const struct binary *binary)
{
	const struct elf_file *best = NULL;

	for (size_t i = 0; i < count; i++) {
		if (build_id__matches(&files[i].build_id, &binary->build_id) &&
		    (!best || files[i].has_symbols > best->has_symbols))
			best = &files[i];
	}
	return best;
}

static bool try_given(struct binaries *binaries, struct binary *binary)
{
	const struct elf_file *file;

	if (!binaries->given)
		return false;
	file = with_build_id(binaries->given, binaries->nr_given, binary);
	for (size_t i = 0; !file && i < binaries->nr_given; i++) {
		if (!strcmp(binaries->given[i].path, binary->path))
			file = &binaries->given[i];
	}
	for (size_t i = 0; !file && i < binaries->nr_given; i++) {
		if (!same_name(&binaries->given[i], binary))
			continue;
		file = &binaries->given[i];
		if (binary->build_id.size)
			binary->warning =
				str_format("'%s' is probably the wrong ELF file: %s had another build ID",
					   file->path, binary->path);
	}
	return file && elf_file__peek(&binary->elf, file->path);
}

/* Takes over @path. Keeps it in @other if the file is there but is another build. */
static bool try_path(struct binary *binary, char *path, char **other)
{
	bool found = elf_file__peek(&binary->elf, path) && is_traceable(&binary->elf);

	if (found && binary->build_id.size &&
	    !build_id__matches(&binary->build_id, &binary->elf.build_id)) {
		found = false;
		if (!*other)
			*other = str_copy(path);
	}
	if (!found)
		elf_file__exit(&binary->elf);
	free(path);
	return found;
}

/* Follows no link, and stays on @device. Only glibc has fts_open(). */
static void scan_folder(struct binaries *binaries, const char *path, dev_t device)
{
	DIR *folder = opendir(path);
	struct dirent *entry;

	if (!folder)
		return;
	while ((entry = readdir(folder))) {
		struct elf_file file;
		struct stat status;
		char *inside;

		if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..") ||
		    fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW))
			continue;
		inside = str_format("%s%s%s", path, path[strlen(path) - 1] == '/' ? "" : "/",
				    entry->d_name);
		if (S_ISDIR(status.st_mode) && status.st_dev == device)
			scan_folder(binaries, inside, device);
		else if (S_ISREG(status.st_mode) && elf_file__peek(&file, inside))
			*array_append(binaries->found, binaries->nr_found) = file;
		free(inside);
	}
	closedir(folder);
}

static void scan_sysroot(struct binaries *binaries)
{
	struct stat status;

	binaries->scanned = true;
	if (!stat(binaries->sysroot, &status))
		scan_folder(binaries, binaries->sysroot, status.st_dev);
}

static bool try_build_id(struct binaries *binaries, struct binary *binary, char **other)
{
	char *id = build_id__text(&binary->build_id);
	const char *home = getenv("HOME");
	const struct elf_file *file;
	bool found = false;

	if (binaries->sysroot) {
		if (!binaries->scanned)
			scan_sysroot(binaries);
		file = with_build_id(binaries->found, binaries->nr_found, binary);
		found = file && try_path(binary, str_copy(file->path), other);
	}
	/* perf's cache, which "perf archive" fills on another machine. */
	if (!found && home)
		found = try_path(binary, str_format("%s/.debug/.build-id/%.2s/%s/%s", home, id, id + 2,
						    strcmp(binary->path, "[vdso]") ? "elf" : "vdso"),
				 other);
	free(id);
	return found;
}

static void note_missing(struct binary *binary, const char *other)
{
	char *id = build_id__text(&binary->build_id);

	free(binary->warning);
	if (other)
		binary->warning = str_format("'%s' is the wrong ELF file: %s had build ID %s\n"
					     "name the right one with --sysroot or --elf",
					     other, binary->path, id);
	else
		binary->warning = str_format("cannot find %s%s%s, so what ran in it is a gap\n"
					     "name it with --sysroot or --elf", binary->path,
					     *id ? " with build ID " : "", id);
	free(id);
}

static bool find_file(struct binaries *binaries, struct binary *binary)
{
	const char *sysroot = binaries->sysroot;
	char *other = NULL;
	bool found = try_given(binaries, binary) ||
		     try_path(binary, str_format("%s%s", sysroot ?: "", binary->path), &other) ||
		     (binary->build_id.size && try_build_id(binaries, binary, &other));

	if (!found && sysroot)
		found = try_path(binary, str_format("%s/%s", sysroot, basename(binary->path)), &other);
	if (!found)
		note_missing(binary, other);
	free(other);
	return found;
}

const struct mapped_file *binary__contents(struct binaries *binaries, struct binary *binary)
{
	if (__atomic_load_n(&binary->sought, __ATOMIC_ACQUIRE))
		return &binary->contents;
	pthread_mutex_lock(&binaries->lock);
	if (!binary->sought && find_file(binaries, binary))
		mapped_file__open(&binary->contents, binary->elf.path);
	__atomic_store_n(&binary->sought, true, __ATOMIC_RELEASE);
	pthread_mutex_unlock(&binaries->lock);
	return &binary->contents;
}

void binaries__warn(struct binaries *binaries)
{
	for (u32 i = 0; i < binaries->count; i++) {
		if (binaries->all[i]->warning)
			log_warn("%s", binaries->all[i]->warning);
	}
}

u64 binary__address(struct binaries *binaries, struct binary *binary, u64 offset)
{
	binary__contents(binaries, binary);
	for (size_t i = 0; i < binary->elf.nr_segments; i++) {
		const struct load_segment *segment = &binary->elf.segments[i];

		if (offset - segment->offset < segment->size)
			return offset - segment->offset + segment->address;
	}
	return offset;
}

bool binary__symbol(struct binaries *binaries, struct binary *binary, u64 address,
		    struct file_symbol *symbol)
{
	size_t count = count_up_to(binary->symbols, binary->nr_symbols, address, address);
	const struct function *function;

	if (count) {
		*symbol = binary->symbols[count - 1];
		return address - symbol->address < symbol->size;
	}
	if (!binary->symbols_sought && binary__contents(binaries, binary)->size &&
	    !binary->elf.is_core)
		image__open_path(binary->elf.path, &binary->image);
	binary->symbols_sought = true;
	function = binary->image ? image__function_at(binary->image, address) : NULL;
	if (function)
		*symbol = (struct file_symbol){ function->name, function->address, function->size };
	return function;
}

static void free_files(struct elf_file *files, size_t count)
{
	for (size_t i = 0; i < count; i++)
		elf_file__exit(&files[i]);
	free(files);
}

void binaries__exit(struct binaries *binaries)
{
	for (u32 i = 0; i < binaries->count; i++) {
		struct binary *binary = binaries->all[i];

		image__close(binary->image);
		mapped_file__close(&binary->contents);
		elf_file__exit(&binary->elf);
		for (size_t j = 0; j < binary->nr_symbols; j++)
			free((char *)binary->symbols[j].name);
		free(binary->symbols);
		free(binary->warning);
		free(binary->path);
		free(binary);
	}
	free(binaries->all);
	map__clear(&binaries->by_hash);
	free_files(binaries->given, binaries->nr_given);
	free_files(binaries->found, binaries->nr_found);
}
