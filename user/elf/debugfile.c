// SPDX-License-Identifier: GPL-2.0
/* Finds the file that has a stripped image's symbols, in the places where gdb would look. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "elf/file.h"
#include "util/alloc.h"
#include "util/log.h"

struct search {
	struct image *image;
	const char *link;	/* the name in .gnu_debuglink, or NULL */
	u32 link_crc;
	char *stale;		/* the first candidate that is of another build */
	int err;
};

const char *debuglink_of(Elf *elf, u32 *crc)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names = 0;

	elf_getshdrstrndx(elf, &names);
	while ((section = next_section(elf, section, &header))) {
		const char *name = elf_strptr(elf, names, header.sh_name) ?: "";
		Elf_Data *data = !strcmp(name, ".gnu_debuglink") ? elf_getdata(section, NULL) : NULL;
		size_t length = data && data->d_buf ? strnlen(data->d_buf, data->d_size) : 0;

		if (!length || ALIGN(length + 1, 4) + sizeof(*crc) > data->d_size)
			continue;
		memcpy(crc, (const u8 *)data->d_buf + ALIGN(length + 1, 4), sizeof(*crc));
		return basename((const char *)data->d_buf);
	}
	return NULL;
}

/* A debug file keeps its notes, but its program headers no longer point at them. */
bool has_build_id(Elf *elf, const u8 *id, size_t size)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = next_section(elf, section, &header))) {
		Elf_Data *data = header.sh_type == SHT_NOTE ? elf_getdata(section, NULL) : NULL;
		size_t next = 0, name, value;
		GElf_Nhdr note;

		while (data && (next = gelf_getnote(data, next, &note, &name, &value))) {
			if (note.n_type == NT_GNU_BUILD_ID && note.n_descsz == size &&
			    !memcmp((u8 *)data->d_buf + value, id, note.n_descsz))
				return true;
		}
	}
	return false;
}

static bool is_same_build(const struct search *search, Elf *elf)
{
	size_t size;
	const u8 *bytes = (const u8 *)elf_rawfile(elf, &size);

	if (search->image->build_id_size)
		return has_build_id(elf, search->image->build_id, search->image->build_id_size);
	return bytes && crc32_z(0, bytes, size) == search->link_crc;
}

static bool has_symtab(Elf *elf)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = next_section(elf, section, &header))) {
		if (header.sh_type == SHT_SYMTAB)
			return elf_getdata(section, NULL);
	}
	return false;
}

/* Takes over @path. What is @meant for this image must be right; a namesake need not be. */
static bool try_file(struct search *search, char *path, bool meant)
{
	struct image_file *file = search->image->file;
	struct stat status;
	int fd = !stat(path, &status) && S_ISREG(status.st_mode) ?
		 open(path, O_RDONLY | O_CLOEXEC) : -1;
	Elf *elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ_MMAP, NULL);
	bool readable = elf && has_symtab(elf);

	if (readable && is_same_build(search, elf)) {
		file->debug = elf;
		file->debug_fd = fd;
		free(path);
		return true;
	}
	if (readable && meant && !search->stale)
		search->stale = str_copy(path);
	else if (readable && !meant)
		log_warn("%s is from another build than %s, so its symbols are not used", path,
			 search->image->path);
	else if (fd >= 0 && meant && !readable)
		search->err = log_error(ESTALE, "debug file %s is damaged, or has no symbols\n"
					"copy or build it again", path);
	elf_end(elf);
	if (fd >= 0)
		close(fd);
	free(path);
	return false;
}

static bool try_build_id(struct search *search, const char *root)
{
	char *id = image__build_id_text(search->image);
	bool found = strlen(id) > 2 &&
		     (try_file(search, str_format("%s" DEBUG_FOLDER "/.build-id/%.2s/%s.debug", root,
						  id, id + 2), true) ||
		      try_file(search, str_format("%s/.build-id/%.2s/%s.debug", root, id, id + 2),
			       true));

	free(id);
	return found;
}

static bool try_link(struct search *search, const char *root, const char *folder)
{
	const char *link = search->link;
	/* Buildroot and others name the stripped file itself, which is then no debug file. */
	bool meant = link && strcmp(link, basename(search->image->path)) != 0;

	return link &&
	       (try_file(search, str_format("%s%s/.debug/%s", root, folder, link), true) ||
		try_file(search, str_format("%s" DEBUG_FOLDER "%s/%s", root, folder, link), true) ||
		try_file(search, str_format("%s%s/%s", root, folder, link), meant) ||
		try_file(search, str_format("%s/%s", root, link), meant));
}

static bool try_unstripped(struct search *search, const char *root, const char *folder)
{
	const char *name = basename(search->image->path);

	return search->image->build_id_size &&
	       (try_file(search, str_format("%s%s/%s", root, folder, name), false) ||
		try_file(search, str_format("%s/%s", root, name), false));
}

/* The image's folder on the board: a file that is named on the host may lie in the sysroot. */
static char *folder_of(const struct image *image, const char *sysroot)
{
	char *path = realpath(image->path, NULL) ?: str_copy(image->path);
	char *root = realpath(sysroot, NULL), *folder;
	size_t length = root ? strlen(root) : 0;
	const char *inside = length && !strncmp(path, root, length) && path[length] == '/' ?
			     path + length : path;

	folder = str_format("%.*s", (int)((strrchr(inside, '/') ?: inside) - inside), inside);
	free(root);
	free(path);
	return folder;
}

int image__find_debug_file(struct image *image, const char *sysroot)
{
	struct search search = { .image = image };
	char *folder = folder_of(image, sysroot);

	search.link = debuglink_of(image->file->elf, &search.link_crc);
	if (try_build_id(&search, sysroot) || try_link(&search, sysroot, folder) ||
	    try_unstripped(&search, sysroot, folder))
		search.err = 0;
	else if (search.stale)
		search.err = log_error(ESTALE, "debug file %s is for another build of %s\n"
				       "use the sysroot that it was built with", search.stale,
				       image->path);
	free(search.stale);
	free(folder);
	return search.err;
}
