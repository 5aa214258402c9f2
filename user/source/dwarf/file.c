// SPDX-License-Identifier: GPL-2.0
/*
 * libdw finds a .dwo file only where the compiler left it, and older ones read no .dwp and no zstd.
 * So it is given a copy of the sections, in which every skeleton names one descriptor of ours. That
 * descriptor is pointed at the right .dwo, in memory, just before libdw is asked for the unit.
 */
#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "elf/build.h"
#include "elf/debuginfod.h"
#include "elf/debugplaces.h"
#include "elf/file.h"
#include "source/dwarf/file.h"
#include "source/dwarf/package.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/log.h"
#include "util/text.h"

struct dwarf_file {
	Dwarf *dwarf;
	const char *path, *owner, *sysroot;
	Elf *own_elf;		/* to be ended, and its descriptor closed */
	int own_fd;
	Elf *copy;		/* of the sections, or NULL */
	u8 *copy_data;
	struct dwarf_file *shared;	/* that of dwz */
	struct map dwo_paths;	/* by the offsets of the skeletons */
	struct debug_sections package;
	struct map packaged_types;	/* by signature: a Dwarf_Die, or NULL if there is none */
	int split_fd;		/* what the skeletons name, or -1 */
	bool has_warned;
};

struct shared_search {
	struct debug_places places;
	struct build build;
	struct dwarf_file *found;
};

static char *folder_of(const char *path)
{
	return str_format("%.*s", (int)(basename(path) - path), path);
}

static void use_copy(struct dwarf_file *file, const struct debug_sections *sections)
{
	size_t size;

	dwarf_end(file->dwarf);
	elf_end(file->copy);
	free(file->copy_data);
	file->copy_data = debug_sections__to_elf(sections, &size);
	file->copy = elf__open_memory(file->copy_data, size);
	file->dwarf = dwarf_begin_elf(file->copy, DWARF_C_READ, NULL);
}

/* What dwz has found in common may be only strings, and older libdw takes that for no DWARF. */
static struct dwarf_file *open_alone(Elf *elf, bool is_shared)
{
	struct dwarf_file *file = zalloc(1, sizeof(*file));
	struct debug_sections sections;

	file->split_fd = -1;
	file->dwarf = elf__has_zstd_sections(elf) ? NULL : dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	if (!file->dwarf && (is_shared || elf__has_zstd_sections(elf))) {
		debug_sections__read(&sections, elf);
		if (is_shared)
			*array_append(sections.all, sections.count) =
				(struct debug_section){ str_copy(".debug_frame"), zalloc(1, 1), 1 };
		use_copy(file, &sections);
		debug_sections__free(&sections);
	}
	if (file->dwarf)
		return file;
	dwarf_file__close(file);
	return NULL;
}

static bool accept_shared(struct debug_places *places, const struct debug_candidate *candidate)
{
	struct shared_search *search = container_of(places, struct shared_search, places);

	if (!candidate->elf || !build__matches(&search->build, candidate->elf))
		return false;
	search->found = open_alone(candidate->elf, true);
	if (!search->found)
		return false;
	search->found->own_elf = candidate->elf;
	search->found->own_fd = candidate->fd;
	return true;
}

/* The link is a path on the board, or one from the debug file's folder once links are followed. */
static bool find_shared(const struct dwarf_file *file, struct debug_places *places,
			const char *link)
{
	char *real = realpath(file->path, NULL), *folder = folder_of(real ?: file->path);
	const char *root = file->sysroot;
	bool found = debug_places__at(places, str_format("%s%s", *link == '/' ? root ?: "" : folder,
							 link)) ||
		     (root && (debug_places__by_build_id(places, root) ||
			       debug_places__at(places,
						str_format("%s/%s", root, basename(link))))) ||
		     debug_places__at(places, str_copy(link)) ||
		     debug_places__by_build_id(places, "") ||
		     debug_places__at(places, debuginfod__debug_file(places->build_id));

	free(folder);
	free(real);
	return found;
}

/* Left to itself, libdw would take a file of that name from this machine, whatever its build. */
static bool add_shared(struct dwarf_file *file)
{
	struct shared_search search = { .places.accept = accept_shared };
	const char *link;
	const void *id;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(file->dwarf, &link, &id);
	char *text;

	if (size <= 0)
		return true;
	text = hex_text(id, size);
	search.build = (struct build){ id, size, 0 };
	search.places.build_id = text;
	if (find_shared(file, &search.places, link))
		dwarf_setalt(file->dwarf, search.found->dwarf);
	else
		log_warn("the DWARF of %s is not used: it needs %s, from dwz\n"
			 "put that file under the folder that --sysroot names", file->owner, link);
	file->shared = search.found;
	free(text);
	return search.found;
}

static const char *dwo_name(Dwarf_Die *unit, Dwarf_Attribute *attribute)
{
	return dwarf_formstring(dwarf_attr(unit, DW_AT_dwo_name, attribute) ?:
				dwarf_attr(unit, DW_AT_GNU_dwo_name, attribute));
}

static void note_skeletons(struct dwarf_file *file)
{
	Dwarf_Attribute attribute;
	Dwarf_CU *cu = NULL;
	Dwarf_Die unit;

	while (!dwarf_get_units(file->dwarf, cu, &cu, NULL, NULL, &unit, NULL)) {
		const char *name = dwo_name(&unit, &attribute);
		const char *folder = name && *name != '/' ?
				     dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir,
								 &attribute)) : NULL;

		if (name)
			map__get(&file->dwo_paths, dwarf_dieoffset(&unit))->pointer =
				str_format("%s%s%s", folder ?: "", folder ? "/" : "", name);
	}
}

/* The name is an offset into the strings, either in the skeleton or in a table of such offsets. */
static void rename_dwo(const struct debug_sections *sections, Dwarf_Die *unit, u32 offset)
{
	struct debug_section *info = debug_sections__find(sections, ".debug_info");
	struct debug_section *table = debug_sections__find(sections, ".debug_str_offsets");
	const char *first = dwarf_getstring(dwarf_cu_getdwarf(unit->cu), 0, NULL), *name;
	Dwarf_Attribute attribute;
	size_t at;

	name = dwo_name(unit, &attribute);
	if (!name || !first)
		return;
	at = dwarf_dieoffset(unit) + (attribute.valp - (u8 *)unit->addr);
	if (attribute.form == DW_FORM_strp && at + sizeof(offset) <= info->size)
		memcpy(info->data + at, &offset, sizeof(offset));
	for (at = 0; attribute.form != DW_FORM_strp && at + sizeof(offset) <= table->size;
	     at += sizeof(offset)) {
		if (!memcmp(table->data + at, &(u32){ name - first }, sizeof(offset)))
			memcpy(table->data + at, &offset, sizeof(offset));
	}
}

static void redirect_skeletons(struct dwarf_file *file, Elf *elf)
{
	struct debug_sections sections;
	struct debug_section *strings;
	Dwarf_CU *cu = NULL;
	Dwarf_Die unit;
	char name[32];

	file->split_fd = memfd_create("dwo", MFD_CLOEXEC);
	debug_sections__read(&sections, file->copy ?: elf);
	strings = debug_sections__find(&sections, ".debug_str");
	if (file->split_fd >= 0 && strings->size) {
		size_t length = snprintf(name, sizeof(name), "/proc/self/fd/%d",
					 file->split_fd) + 1;

		while (!dwarf_get_units(file->dwarf, cu, &cu, NULL, NULL, &unit, NULL))
			rename_dwo(&sections, &unit, strings->size);
		strings->data = resize(strings->data, strings->size + length, 1);
		memcpy(strings->data + strings->size, name, length);
		strings->size += length;
		use_copy(file, &sections);
	}
	debug_sections__free(&sections);
}

/* Takes over @path. */
static bool read_sections_at(struct debug_sections *sections, char *path)
{
	int fd = open_if_regular(path);
	Elf *elf = fd < 0 ? NULL : elf__open(fd);

	debug_sections__read(sections, elf);
	elf_end(elf);
	if (fd >= 0)
		close(fd);
	free(path);
	return sections->count;
}

static void read_package(struct dwarf_file *file)
{
	const char *root = file->sysroot, *name = basename(file->owner);
	struct debug_sections *package = &file->package;
	char *folder = folder_of(file->path);

	if (!read_sections_at(package, str_format("%s.dwp", file->path)) &&
	    !read_sections_at(package, str_format("%s%s.dwp", folder, name)) &&
	    !(root && (read_sections_at(package, str_format("%s/%s.dwp", root, file->owner)) ||
		       read_sections_at(package,
					str_format("%s/usr/lib/debug/%s.dwp", root, file->owner)) ||
		       read_sections_at(package, str_format("%s/%s.dwp", root, name)))))
		read_sections_at(package, str_format("%s.dwp", file->owner));
	free(folder);
}

struct dwarf_file *dwarf_file__open(Elf *elf, const char *path, const char *owner,
				    const char *sysroot)
{
	struct dwarf_file *file = open_alone(elf, false);

	if (!file)
		return NULL;
	file->path = path;
	file->owner = owner;
	file->sysroot = sysroot;
	note_skeletons(file);
	if (file->dwo_paths.count) {
		redirect_skeletons(file, elf);
		read_package(file);
	}
	if (file->dwarf && add_shared(file))
		return file;
	dwarf_file__close(file);
	return NULL;
}

struct dwarf_file *dwarf_file__open_image(const struct image *image)
{
	const struct image_file *file = image->file;

	return dwarf_file__open(file->debug ?: file->elf, file->debug_path ?: image->path,
				image->path,
				file->sysroot);
}

void dwarf_file__close(struct dwarf_file *file)
{
	if (!file)
		return;
	dwarf_end(file->dwarf);
	dwarf_file__close(file->shared);
	elf_end(file->copy);
	free(file->copy_data);
	if (file->own_elf) {
		elf_end(file->own_elf);
		close(file->own_fd);
	}
	if (file->split_fd >= 0)
		close(file->split_fd);
	map__for_each(&file->dwo_paths, entry)
		free(entry->pointer);
	map__clear(&file->dwo_paths);
	map__for_each(&file->packaged_types, entry)
		free(entry->pointer);
	map__clear(&file->packaged_types);
	debug_sections__free(&file->package);
	free(file);
}

Dwarf *dwarf_file__dwarf(const struct dwarf_file *file)
{
	return file->dwarf;
}

/* By its ID or its signature. Sets @unit, unless that is NULL. */
static Dwarf_CU *find_unit(Dwarf *dwarf, u64 id, Dwarf_Die *unit)
{
	Dwarf_CU *cu = NULL;
	uint64_t found;

	while (dwarf && !dwarf_get_units(dwarf, cu, &cu, NULL, NULL, unit, NULL)) {
		if (!dwarf_cu_info(cu, NULL, NULL, NULL, NULL, &found, NULL, NULL) && found == id)
			return cu;
	}
	return NULL;
}

/* libdw checks the ID too, but tries each skeleton only once. */
static bool has_unit(u8 *data, size_t size, u64 id)
{
	Elf *elf = elf__open_memory(data, size);
	Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	bool is_there = find_unit(dwarf, id, NULL);

	dwarf_end(dwarf);
	elf_end(elf);
	return is_there;
}

/* Takes over @data, which may be NULL. A unit that libdw has read keeps its own file mapped. */
static bool offer(const struct dwarf_file *file, u8 *data, size_t size, u64 id)
{
	int fd = data && has_unit(data, size, id) ? memfd_create("dwo", MFD_CLOEXEC) : -1;
	bool done = fd >= 0 && write(fd, data, size) == (ssize_t)size &&
		    dup3(fd, file->split_fd, O_CLOEXEC) >= 0;

	if (fd >= 0)
		close(fd);
	free(data);
	return done;
}

static bool offer_dwo(const struct dwarf_file *file, char *path, u64 id)
{
	struct debug_sections sections;
	size_t size = 0;
	u8 *data = read_sections_at(&sections, path) ? debug_sections__to_elf(&sections, &size) :
		   NULL;

	debug_sections__free(&sections);
	return offer(file, data, size, id);
}

/* The build may have been moved, so each tail of the path is tried below @root. */
static bool offer_dwo_below(const struct dwarf_file *file, const char *root, const char *path,
			    u64 id)
{
	for (; path; path = strchr(path + 1, '/')) {
		if (offer_dwo(file, str_format("%s/%s", *root ? root : ".", path), id))
			return true;
	}
	return false;
}

static bool offer_unit(const struct dwarf_file *file, const char *path, u64 id)
{
	size_t size = 0;
	u8 *packaged = package__extract(&file->package, id, &size);
	char *folder = folder_of(file->path);
	bool found = offer(file, packaged, size, id) || offer_dwo(file, str_copy(path), id) ||
		     (file->sysroot && offer_dwo_below(file, file->sysroot, path, id)) ||
		     offer_dwo_below(file, folder, path, id);

	free(folder);
	return found;
}

bool dwarf_file__complete(struct dwarf_file *file, Dwarf_Die *unit)
{
	struct map_entry *path = map__find(&file->dwo_paths, dwarf_dieoffset(unit));
	Dwarf_Die split = {};
	uint64_t id = 0;

	if (!path || dwarf_tag(unit) == DW_TAG_type_unit)
		return true;
	dwarf_cu_info(unit->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL);
	if (path->pointer && !offer_unit(file, path->pointer, id) && !file->has_warned) {
		log_warn("%s has split DWARF, and %s is missing or of another build\n"
			 "put its .dwo files, or %s.dwp, beside it or under --sysroot", file->owner,
			 (const char *)path->pointer, basename(file->owner));
		file->has_warned = true;
	}
	free(path->pointer);
	path->pointer = NULL;
	if (dwarf_cu_info(unit->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) || !split.addr)
		return false;
	*unit = split;
	return true;
}

/* To be freed, or NULL. */
static Dwarf_Die *find_packaged_type(struct dwarf_file *file, u64 signature)
{
	Dwarf_Die unit, type = {};
	Dwarf_CU *cu;
	u64 id;

	if (!package__owner_of_type(&file->package, signature, &id) ||
	    !find_unit(file->dwarf, id, &unit) || !dwarf_file__complete(file, &unit))
		return NULL;
	cu = find_unit(dwarf_cu_getdwarf(unit.cu), signature, NULL);
	if (!cu || dwarf_cu_info(cu, NULL, NULL, NULL, &type, NULL, NULL, NULL) || !type.addr)
		return NULL;
	return memcpy(zalloc(1, sizeof(type)), &type, sizeof(type));
}

Dwarf_Die *dwarf_file__follow(struct dwarf_file *file, Dwarf_Attribute *reference, Dwarf_Die *die)
{
	const struct map_entry *entry;
	u64 signature;

	if (dwarf_formref_die(reference, die))
		return die;
	if (!reference || reference->form != DW_FORM_ref_sig8)
		return NULL;
	memcpy(&signature, reference->valp, sizeof(signature));
	if (!map__find(&file->packaged_types, signature))
		map__insert(&file->packaged_types, signature)->pointer =
			find_packaged_type(file, signature);
	entry = map__find(&file->packaged_types, signature);
	return entry->pointer ? memcpy(die, entry->pointer, sizeof(*die)) : NULL;
}
