// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <unistd.h>

#include "elf/debugplaces.h"
#include "elf/file.h"
#include "util/alloc.h"
#include "util/file.h"

#define DEBUG_FOLDER "/usr/lib/debug"

/* Takes over @path. */
static bool try_file(struct debug_places *places, char *path, bool namesake)
{
	int fd = open_if_regular(path);
	Elf *elf = fd < 0 ? NULL : elf__open(fd);
	struct debug_candidate candidate = {
		path, elf_kind(elf) == ELF_K_ELF ? elf : NULL, fd, namesake
	};
	bool accepted = fd >= 0 && places->accept(places, &candidate);

	if (fd >= 0 && !accepted) {
		elf_end(elf);
		close(fd);
	}
	free(path);
	return accepted;
}

/* @name in the file's own folder, as that lies below @root and @tree. */
static char *in_folder(const struct debug_places *places, const char *root, const char *tree,
		       const char *subfolder, const char *name)
{
	const char *slash = (*root || *tree) && *places->folder != '/' ? "/" : "";

	return str_format("%s%s%s%s%s%s", root, tree, slash, places->folder, subfolder, name);
}

/* The kernel gives a path without links, and /lib may be one to /usr/lib on one side alone. */
static char *across_usr(const struct debug_places *places, const char *root, const char *name)
{
	bool is_in_usr = !strncmp(places->folder, "/usr/", strlen("/usr/"));

	return str_format("%s%s%s%s", root, is_in_usr ? "" : "/usr",
			  places->folder + (is_in_usr ? strlen("/usr") : 0), name);
}

static bool try_plain(struct debug_places *places, const char *root, const char *name)
{
	/* Buildroot and others link a stripped file to its own name. */
	bool namesake = !strcmp(name, places->name);

	return try_file(places, in_folder(places, root, "", "", name), namesake) ||
	       (*root && try_file(places, across_usr(places, root, name), namesake)) ||
	       try_file(places, str_format("%s/%s", *root ? root : ".", name), namesake);
}

bool debug_places__by_build_id(struct debug_places *places, const char *root)
{
	const char *id = places->build_id;

	return strlen(id) > 2 &&
	       (try_file(places, str_format("%s" DEBUG_FOLDER "/.build-id/%.2s/%s.debug", root, id, id + 2),
			 false) ||
		try_file(places, str_format("%s/.build-id/%.2s/%s.debug", root, id, id + 2), false));
}

bool debug_places__by_link(struct debug_places *places, const char *root, const char *link)
{
	return try_file(places, in_folder(places, root, "", ".debug/", link), false) ||
	       try_file(places, in_folder(places, root, DEBUG_FOLDER, "", link), false) ||
	       try_plain(places, root, link);
}

bool debug_places__by_copy(struct debug_places *places, const char *root)
{
	return try_plain(places, root, places->name);
}

bool debug_places__by_contents(struct debug_places *places, const char *root)
{
	DIR *folder = opendir(root);
	const struct dirent *entry;
	bool accepted = false;

	while (folder && !accepted && (entry = readdir(folder)))
		accepted = try_file(places, str_format("%s/%s", root, entry->d_name), true);
	if (folder)
		closedir(folder);
	return accepted;
}

bool debug_places__at(struct debug_places *places, char *path)
{
	return path && try_file(places, path, false);
}
