// SPDX-License-Identifier: GPL-2.0
/* Finds the file that has a stripped image's symbols. */
#include <unistd.h>
#include <zlib.h>

#include "elf/build.h"
#include "elf/debuginfod.h"
#include "elf/debugplaces.h"
#include "elf/file.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/log.h"

struct debug_search {
	struct debug_places places;
	struct image *image;
	const char *link;
	u32 link_crc;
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
	struct build build = image__build(search->image);

	return build__matches(&build, elf) ||
	       (!build.id_size && search->link && bytes &&
		crc32_z(0, bytes, size) == search->link_crc);
}

static void adopt(struct image *image, const char *path, Elf *elf, int fd)
{
	image->file->debug = elf;
	image->file->debug_fd = fd;
	image->file->debug_path = image__keep_string(image, str_copy(path));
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
		adopt(search->image, candidate->path, candidate->elf, candidate->fd);
		return true;
	}
	if (readable && candidate->namesake)
		log_warn("%s is from another build than %s, so its symbols are not used",
			 candidate->path, search->image->path);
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

int image__find_debug_file(struct image *image, const char *sysroot)
{
	char *folder = folder_of(image, sysroot), *build_id = image__build_id_text(image);
	struct debug_search search = {
		.places = { folder, basename(image->path), build_id, accept_symbols }, .image = image,
	};
	struct debug_places *places = &search.places;

	search.link = debuglink_of(image->file->elf, &search.link_crc);
	if (debug_places__by_build_id(places, sysroot) ||
	    (search.link && debug_places__by_link(places, sysroot, search.link)) ||
	    debug_places__by_copy(places, sysroot))
		search.err = 0;
	else if (search.stale)
		search.err = log_error(ESTALE, "debug file %s is for another build of %s\n"
				       "use the sysroot that it was built with", search.stale,
				       image->path);
	free(search.stale);
	free(build_id);
	free(folder);
	return search.err;
}
