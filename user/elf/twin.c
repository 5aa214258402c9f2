// SPDX-License-Identifier: GPL-2.0
#include "elf/debuginfod.h"
#include "elf/debugplaces.h"
#include "elf/file.h"
#include "elf/twin.h"
#include "util/alloc.h"
#include "util/log.h"
#include "util/text.h"

/* Each is the path of the first such file. */
struct twin_search {
	struct debug_places places;
	const struct build *build;
	char *code, *symbols;	/* of the right build */
	char *stale;		/* with the symbols of another */
	bool is_by_name;	/* the candidates are meant for the file */
};

static void note_path(char **first, const char *path)
{
	*first = *first ?: str_copy(path);
}

/* Keeps no file open, and so accepts none. */
static bool note_candidate(struct debug_places *places, const struct debug_candidate *candidate)
{
	struct twin_search *search = container_of(places, struct twin_search, places);
	Elf *elf = candidate->elf;

	if (!elf || (search->code && search->symbols))
		return false;
	if (!build__matches(search->build, elf)) {
		/*
		 * Only the link in its stripped file can vouch for a debug file with no build
		 * ID.
		 */
		if (search->is_by_name && elf__has_symtab(elf) &&
		    (search->build->id_size || elf__has_code(elf)))
			note_path(&search->stale, candidate->path);
		return false;
	}
	if (elf__has_code(elf))
		note_path(&search->code, candidate->path);
	if (elf__has_symtab(elf))
		note_path(&search->symbols, candidate->path);
	return false;
}

static void search_sysroot(struct twin_search *search, const char *sysroot)
{
	struct debug_places *places = &search->places;
	char *link = str_format("%s.debug", places->name);

	search->is_by_name = true;
	debug_places__by_link(places, sysroot, places->name);
	debug_places__by_build_id(places, sysroot);
	debug_places__by_link(places, sysroot, link);
	search->is_by_name = false;
	if (!search->symbols)
		debug_places__by_contents(places, sysroot);
	free(link);
}

static int open_found(const struct twin_search *search, const char *sysroot, struct image **twin)
{
	int err;

	if (!search->code)
		return search->symbols ? image__open_symbols(search->symbols, twin) : 0;
	err = image__open_path(search->code, twin);
	if (err || (*twin)->has_symtab)
		return err;
	if (search->symbols)
		image__use_debug_file(*twin, search->symbols);
	else if (sysroot)
		err = image__find_debug_file(*twin, sysroot);
	err = err ?: image__read_symbols(*twin);
	if (err || !(*twin)->has_symtab) {
		image__close(*twin);
		*twin = NULL;
	}
	return err;
}

int image__open_twin(const char *path, const struct build *build, const char *sysroot,
		     struct image **twin)
{
	const char *name = basename(path);
	char *folder = str_format("%.*s", (int)(name - path), path);
	char *id = hex_text(build->id, build->id_size);
	struct twin_search search = { { folder, name, id, note_candidate }, .build = build };
	int err;

	*twin = NULL;
	if (sysroot)
		search_sysroot(&search, sysroot);
	if (!search.symbols)
		debug_places__at(&search.places, debuginfod__debug_file(id));
	if (!search.code)
		debug_places__at(&search.places, str_copy(path));
	if (!search.code && search.symbols)
		debug_places__at(&search.places, debuginfod__executable(id));
	err = open_found(&search, sysroot, twin);
	if (!err && !*twin && search.stale)
		err = log_error(ESTALE, "%s is another build than the %s that was traced, so its names are not used\n"
				"give the folder with that build as --sysroot", search.stale, name);
	free(search.code);
	free(search.symbols);
	free(search.stale);
	free(folder);
	free(id);
	return err;
}
