// SPDX-License-Identifier: GPL-2.0
/* Unlike elf/debugfile.c, this starts from a trace: the file that ran may not be at hand. */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <unistd.h>

#include "elf/build.h"
#include "elf/debuginfod.h"
#include "elf/debugplaces.h"
#include "elf/file.h"
#include "source/dwarf/file.h"
#include "source/lines.h"
#include "util/alloc.h"
#include "util/log.h"
#include "util/search.h"
#include "util/text.h"

struct line_search {
	struct debug_places places;
	const struct trace_object *object;
	const char *sysroot;
	struct source_line *lines;
	size_t count;
	char *link;		/* from the .gnu_debuglink of a file of the right build */
	char *stale;		/* the first file of another build */
	bool any_name;
	bool has_file;		/* of the right build, if perhaps stripped */
	Dwarf_Die unit;		/* the one being read */
};

/* A function's DWARF may start after its sled, and so not at its symbol. */
static struct source_line *line_at(const struct line_search *search, u64 address)
{
	size_t count = count_up_to(search->lines, search->count, function->address, address);
	struct source_line *line = count ? &search->lines[count - 1] : NULL;

	return line && address - line->function->address < max(line->function->size, 1ULL) ? line : NULL;
}

/* In elfutils 0.188, dwarf_decl_file() aborts on a split unit. */
static const char *declaring_file(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Half version;
	Dwarf_Word index;
	Dwarf_Die unit;

	if (dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_file, &attribute), &index) ||
	    !dwarf_cu_die(attribute.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
	    (!index && version < 5) || dwarf_getsrcfiles(&unit, &files, NULL))
		return NULL;
	return dwarf_filesrc(files, index, NULL, NULL);
}

/* Assembly has no declarations, but it has a line table. */
static void describe(struct line_search *search, Dwarf_Die *die, u64 address,
		     struct source_line *line)
{
	const char *file = declaring_file(die);

	if (!file || dwarf_decl_line(die, &line->line)) {
		Dwarf_Line *row = dwarf_getsrc_die(&search->unit, address);

		file = row && !dwarf_lineno(row, &line->line) ? dwarf_linesrc(row, NULL, NULL) : NULL;
	}
	line->file = file ? str_copy(file) : NULL;
}

static int visit_function(Dwarf_Die *die, void *search)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t next = 0;

	while ((next = dwarf_ranges(die, next, &base, &start, &end)) > 0) {
		struct source_line *line = line_at(search, start);

		if (line && !line->file)
			describe(search, die, start, line);
	}
	return DWARF_CB_OK;
}

/* Walks every unit, since clang writes no index of their addresses. */
static bool read_dwarf(struct line_search *search, const struct debug_candidate *candidate)
{
	struct dwarf_file *file = dwarf_file__open(candidate->elf, candidate->path,
						   search->object->path, search->sysroot);
	Dwarf_CU *unit = NULL;
	bool any = false;

	while (file && !dwarf_get_units(dwarf_file__dwarf(file), unit, &unit, NULL, NULL,
					&search->unit, NULL)) {
		Dwarf_Die whole = search->unit;

		if (dwarf_file__complete(file, &whole))
			dwarf_getfuncs(&whole, visit_function, search, 0);
		any = true;
	}
	dwarf_file__close(file);
	return any;
}

static size_t count_symbols_in_place(const struct line_search *search, Elf *elf, Elf_Data *symbols,
				     size_t strings)
{
	u64 thumb_bit = gelf_getclass(elf) == ELFCLASS32;
	size_t found = 0;
	GElf_Sym symbol;

	for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
		const struct source_line *line = line_at(search, symbol.st_value);
		const char *name = elf_strptr(elf, strings, symbol.st_name);

		found += line && name && !strcmp(name, line->function->name) &&
			 (symbol.st_value & ~thumb_bit) == line->function->address &&
			 (!symbol.st_size || symbol.st_size == line->function->size);
	}
	return found;
}

static bool is_verifiable(const struct trace_object *object, Elf *elf)
{
	return object->build_id_size || (object->checksum && elf__has_code(elf));
}

/*
 * With no build ID and no code to compare, the most that can be asked is that every function is
 * where it was.
 */
static bool is_same_build(const struct line_search *search, Elf *elf)
{
	const struct trace_object *object = search->object;
	struct build build = { object->build_id, object->build_id_size, object->checksum };
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	if (is_verifiable(object, elf))
		return build__matches(&build, elf);
	while ((section = next_section(elf, section, &header))) {
		if (header.sh_type == SHT_SYMTAB)
			return count_symbols_in_place(search, elf, elf_getdata(section, NULL),
						      header.sh_link) >= search->count;
	}
	return true;
}

static bool accept_dwarf(struct debug_places *places, const struct debug_candidate *candidate)
{
	struct line_search *search = container_of(places, struct line_search, places);
	const char *link;
	u32 crc;

	if (!candidate->elf || (search->any_name && !is_verifiable(search->object, candidate->elf)))
		return false;
	if (!is_same_build(search, candidate->elf)) {
		if (!search->stale && !search->any_name)
			search->stale = str_copy(candidate->path);
		return false;
	}
	search->has_file = true;
	link = debuglink_of(candidate->elf, &crc);
	if (link && !search->link)
		search->link = str_copy(link);
	if (!read_dwarf(search, candidate))
		return false;
	if (!is_verifiable(search->object, candidate->elf))
		log_warn("the trace has no build ID for %s, so only its symbols were checked",
			 candidate->path);
	elf_end(candidate->elf);
	close(candidate->fd);
	return true;
}

static bool try_link(struct line_search *search, const char *root)
{
	return search->link && debug_places__by_link(&search->places, root, search->link);
}

/* Only the file itself has its link, so its own name stands in for that at first. */
static bool try_root(struct line_search *search, const char *root)
{
	return debug_places__by_link(&search->places, root, search->places.name) ||
	       debug_places__by_build_id(&search->places, root) || try_link(search, root);
}

/* A file that is not of the build is then no sign of a mistake. */
static bool try_any_name(struct line_search *search, const char *root)
{
	const struct trace_object *object = search->object;
	bool found;

	search->any_name = true;
	found = (object->build_id_size || object->checksum) &&
		debug_places__by_contents(&search->places, root);
	search->any_name = false;
	return found;
}

int source_lines__find(const struct trace_object *object, const char *sysroot,
		       struct source_line *lines, size_t count)
{
	const char *name = basename(object->path);
	char *folder = str_format("%.*s", (int)(name - object->path), object->path);
	char *build_id = hex_text(object->build_id, object->build_id_size);
	struct line_search search = {
		.places = { folder, name, build_id, accept_dwarf },
		.object = object, .sysroot = sysroot, .lines = lines, .count = count,
	};
	int err = 0;

	/* The sysroot again, if only the host's file has said what its debug file is called. */
	if ((sysroot && try_root(&search, sysroot)) || try_root(&search, "") ||
	    (sysroot && (try_link(&search, sysroot) || try_any_name(&search, sysroot))) ||
	    debug_places__at(&search.places, debuginfod__debug_file(build_id)))
		err = 0;
	else if (search.stale && !search.has_file)
		err = log_error(ESTALE, "%s is another build than the %s that was traced\n"
				"give the folder with that build as --sysroot", search.stale, name);
	else
		log_warn("no source lines for %s: %s\n"
			 "build it with -g, and give the folder with the unstripped file as --sysroot",
			 object->path, search.has_file ? "it has no debug information" : "it is not here");
	free(search.link);
	free(search.stale);
	free(build_id);
	free(folder);
	return err;
}
