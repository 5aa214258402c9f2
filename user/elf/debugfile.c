// SPDX-License-Identifier: GPL-2.0
/* Finds the file that has a stripped image's symbols. */
#include <unistd.h>
#include <zlib.h>

#include "elf/debugfile.h"
#include "elf/debuginfod.h"
#include "elf/debugplaces.h"
#include "elf/file.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/log.h"
#include "util/text.h"

struct debug_search {
	struct debug_places places;
	const struct stripped_file *file;
	struct debug_file *found;
	char *stale;		/* the first candidate that is of another build */
	int err;
};

const char *debuglink_of(Elf *elf, u32 *crc)
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(next_section_named(elf, NULL, ".gnu_debuglink", &header),
				     NULL);
	size_t length = data && data->d_buf ? strnlen(data->d_buf, data->d_size) : 0;

	if (!length || ALIGN(length + 1, 4) + sizeof(*crc) > data->d_size)
		return NULL;
	memcpy(crc, (const u8 *)data->d_buf + ALIGN(length + 1, 4), sizeof(*crc));
	return basename((const char *)data->d_buf);
}

static bool is_same_build(const struct debug_search *search, Elf *elf)
{
	size_t size;
	const u8 *bytes = (const u8 *)elf_rawfile(elf, &size);
	const struct stripped_file *file = search->file;

	return build__matches(&file->build, elf) ||
	       (!file->build.id_size && file->link && bytes &&
		crc32_z(0, bytes, size) == file->link_crc);
}

static void adopt(struct image *image, const char *path, Elf *elf, int fd)
{
	image->file->debug = elf;
	image->file->debug_fd = fd;
	image->file->debug_path = image__keep_string(image, str_copy(path));
}

void image__adopt_symbols(struct image *image, const char *path, int fd)
{
	Elf *elf = elf__open(fd);

	if (elf)
		adopt(image, path, elf, fd);
	else
		close(fd);
}

bool image__use_debug_file(struct image *image, const char *path)
{
	int fd = open_if_regular(path);
	Elf *elf = fd < 0 ? NULL : elf__open(fd);
	struct build build = image__build(image);

	if (elf_kind(elf) == ELF_K_ELF && elf__has_symtab(elf) && build__matches(&build, elf)) {
		adopt(image, path, elf, fd);
		return true;
	}
	elf_end(elf);
	if (fd >= 0)
		close(fd);
	return false;
}

bool image__fetch_debug_file(struct image *image)
{
	char *build_id = image__build_id_text(image), *path = debuginfod__debug_file(build_id);
	bool found = path && image__use_debug_file(image, path);

	free(build_id);
	free(path);
	return found;
}

/* What is meant for this image must be right; a namesake need not be. */
static bool accept_symbols(struct debug_places *places, const struct debug_candidate *candidate)
{
	struct debug_search *search = container_of(places, struct debug_search, places);
	bool readable = candidate->elf && elf__has_symtab(candidate->elf);

	if (readable && is_same_build(search, candidate->elf)) {
		*search->found = (struct debug_file){
			str_copy(candidate->path), candidate->elf, candidate->fd
		};
		return true;
	}
	if (readable && candidate->namesake)
		log_warn("%s is from another build than %s, so its symbols are not used",
			 candidate->path, search->file->path);
	else if (readable)
		search->stale = search->stale ?: str_copy(candidate->path);
	else if (!candidate->namesake)
		search->err = log_error(ESTALE, "debug file %s is damaged, or has no symbols\n"
					"copy or build it again", candidate->path);
	return false;
}

/* The image's folder on the board: a file that is named on the host may lie in the sysroot. */
static char *folder_of(const struct image *image, const char *sysroot)
{
	char *path = realpath(image->path, NULL) ?: str_copy(image->path);
	char *root = realpath(sysroot, NULL), *folder;
	size_t length = root ? strlen(root) : 0;
	const char *inside = length && !strncmp(path, root, length) && path[length] == '/' ?
			     path + length : path;

	folder = str_format("%.*s", (int)(basename(inside) - inside), inside);
	free(root);
	free(path);
	return folder;
}

int debug_file__find(const struct stripped_file *file, const char *folder, const char *sysroot,
		     struct debug_file *found)
{
	char *build_id = hex_text(file->build.id, file->build.id_size);
	struct debug_search search = {
		.places = { folder, basename(file->path), build_id, accept_symbols },
		.file = file, .found = found,
	};
	struct debug_places *places = &search.places;

	*found = (struct debug_file){};
	if (debug_places__by_build_id(places, sysroot) ||
	    (file->link && debug_places__by_link(places, sysroot, file->link)) ||
	    debug_places__by_copy(places, sysroot))
		search.err = 0;
	else if (search.stale)
		search.err = log_error(ESTALE, "debug file %s is for another build of %s\n"
				       "use the sysroot that it was built with", search.stale,
				       file->path);
	free(search.stale);
	free(build_id);
	return search.err;
}

int image__find_debug_file(struct image *image, const char *sysroot)
{
	struct stripped_file file = { .path = image->path, .build = image__build(image) };
	char *folder = folder_of(image, sysroot);
	struct debug_file found;
	int err;

	file.link = debuglink_of(image->file->elf, &file.link_crc);
	err = debug_file__find(&file, folder, sysroot, &found);
	if (found.elf)
		adopt(image, found.path, found.elf, found.fd);
	free(found.path);
	free(folder);
	return err;
}
