// SPDX-License-Identifier: GPL-2.0
/* Opens an ELF file, checks its headers, and finds things in it by address. */
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "elf/file.h"
#include "elf/machine.h"
#include "util/alloc.h"
#include "util/log.h"
#include "util/search.h"
#include "util/text.h"

int image__damaged(const struct image *image, const char *what)
{
	return log_error(ENOEXEC, "%s is a damaged ELF file: %s\ncopy or build it again",
			 image->path, what);
}

const char *image__keep_string(struct image *image, char *string)
{
	*array_append(image->file->strings, image->file->nr_strings) = string;
	return string;
}

static bool within_file(const struct image_file *file, u64 offset, u64 size)
{
	return offset <= file->size && size <= file->size - offset;
}

static int read_header(struct image *image)
{
	struct image_file *file = image->file;
	GElf_Ehdr header;

	file->elf = elf__open(file->fd);
	if (!file->elf)
		return image__damaged(image, elf_errmsg(-1));
	if (elf_kind(file->elf) != ELF_K_ELF)
		return log_error(ENOEXEC, "%s is not an ELF file\n"
				 "name a compiled program or shared library", image->path);
	file->data = (const u8 *)elf_rawfile(file->elf, &file->size);
	if (!file->data || !gelf_getehdr(file->elf, &header))
		return image__damaged(image, elf_errmsg(-1));
	if (header.e_type != ET_EXEC && header.e_type != ET_DYN)
		return log_error(ENOEXEC, "%s is not a program or shared library\n"
				 "name the file that the linker wrote", image->path);
	if (header.e_ident[EI_DATA] != ELFDATA2LSB)
		return log_error(ENOEXEC,
				 "%s is for an unsupported architecture (big-endian machine %u)\n"
				 "only little-endian files are supported", image->path,
				 header.e_machine);
	if (!within_file(file, header.e_shoff, (u64)header.e_shnum * header.e_shentsize))
		return image__damaged(image, "it ends before its section headers do");

	image->machine = header.e_machine;
	image->is_64bit = header.e_ident[EI_CLASS] == ELFCLASS64;
	image->entry = header.e_entry - image__thumb_bit(image, header.e_entry);
	return 0;
}

static void read_build_id(struct image *image, const GElf_Phdr *notes)
{
	size_t offset, size = notes__build_id(segment_notes(image->file->elf, notes), &offset);

	if (size) {
		image->build_id = image->file->data + notes->p_offset + offset;
		image->build_id_size = size;
	}
}

static int read_segments(struct image *image)
{
	struct image_file *file = image->file;
	GElf_Phdr header;
	size_t count;

	if (elf_getphdrnum(file->elf, &count))
		return image__damaged(image, elf_errmsg(-1));
	for (size_t i = 0; i < count; i++) {
		if (!gelf_getphdr(file->elf, i, &header))
			return image__damaged(image, elf_errmsg(-1));
		if ((header.p_type != PT_LOAD && header.p_type != PT_NOTE) || !header.p_filesz)
			continue;
		if (!within_file(file, header.p_offset, header.p_filesz))
			return image__damaged(image, "it ends before one of its segments does");
		if (header.p_type == PT_NOTE) {
			read_build_id(image, &header);
			continue;
		}
		*array_append(file->segments, file->nr_segments) = (struct segment){
			.address = header.p_vaddr,
			.offset = header.p_offset,
			.size = header.p_filesz,
			.executable = header.p_flags & PF_X,
		};
	}
	return file->nr_segments ? 0 : image__damaged(image, "it has nothing to load");
}

static int check_sections(const struct image *image)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = image__next_section(image, section, &header))) {
		if (header.sh_type != SHT_NOBITS &&
		    !within_file(image->file, header.sh_offset, header.sh_size))
			return image__damaged(image, "it ends before one of its sections does");
	}
	return 0;
}

static int open_image(int fd, const char *path, bool only_symbols, struct image **result)
{
	struct image *image = zalloc(1, sizeof(*image));
	int err;

	image->file = zalloc(1, sizeof(*image->file));
	image->file->fd = fd;
	image->path = image__keep_string(image, str_copy(path));
	image->file->only_symbols = only_symbols;

	err = read_header(image);
	if (!err && !only_symbols)
		err = read_segments(image);
	if (!err)
		err = check_sections(image) ?: image__rebuild_sections(image);
	if (!err)
		err = image__read_symbols(image);
	if (err) {
		image__close(image);
		return err;
	}
	*result = image;
	return 0;
}

int image__open(int fd, const char *path, struct image **image)
{
	return open_image(fd, path, false, image);
}

static int open_path(const char *path, bool only_symbols, struct image **image)
{
	struct stat status;
	int fd;

	if (!stat(path, &status) && !S_ISREG(status.st_mode))
		return log_error(ENOEXEC, "%s is not a regular file\n"
				 "name a compiled program or shared library", path);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return log_error(errno, "cannot open %s: %s", path, strerror(errno));
	return open_image(fd, path, only_symbols, image);
}

int image__open_path(const char *path, struct image **image)
{
	return open_path(path, false, image);
}

int image__open_symbols(const char *path, struct image **image)
{
	return open_path(path, true, image);
}

void image__close(struct image *image)
{
	struct image_file *file;

	if (!image || image->other_users--)
		return;
	file = image->file;
	image__forget_functions(image);
	if (file->analysis)
		file->analysis->free(file->analysis);
	for (size_t i = 0; i < file->nr_strings; i++)
		free(file->strings[i]);
	elf_end(file->elf);
	if (file->rebuilt)
		munmap(file->rebuilt, file->rebuilt_size);
	close(file->fd);
	if (file->debug) {
		elf_end(file->debug);
		close(file->debug_fd);
	}
	elf_end(file->mini);
	free(file->mini_data);
	map__clear(&file->implementations);
	free(file->dynamic_hashes);
	free(file->listed);
	free(file->mappings);
	free(file->strings);
	free(file->segments);
	free(file);
	free(image);
}

char *image__build_id_text(const struct image *image)
{
	return hex_text(image->build_id, image->build_id_size);
}

static const struct segment *segment_at(const struct image *image, u64 address)
{
	for (size_t i = 0; i < image->file->nr_segments; i++) {
		const struct segment *segment = &image->file->segments[i];

		if (address >= segment->address && address - segment->address < segment->size)
			return segment;
	}
	return NULL;
}

const u8 *image__bytes(const struct image *image, u64 address, size_t *size)
{
	const struct segment *segment = segment_at(image, address);

	*size = segment ? segment->size - (address - segment->address) : 0;
	return segment ? image->file->data + segment->offset + (address - segment->address) : NULL;
}

struct code image__code(const struct image *image, u64 address, bool thumb)
{
	const struct segment *segment = segment_at(image, address);
	struct code code = { .address = address, .thumb = thumb };

	if (segment && segment->executable)
		code.bytes = image__bytes(image, address, &code.size);
	return code;
}

int image__file_offset(const struct image *image, u64 address, u64 *offset)
{
	const struct segment *segment = segment_at(image, address);

	if (!segment)
		return -ENOENT;
	*offset = segment->offset + (address - segment->address);
	return 0;
}

size_t image__functions_up_to(const struct image *image, u64 address)
{
	return count_up_to(image->functions, image->nr_functions, address, address);
}

struct function *image__function_at(const struct image *image, u64 address)
{
	size_t count = image__functions_up_to(image, address);
	struct function *function;

	if (!count)
		return NULL;
	function = &image->functions[count - 1];
	return address - function->address < (function->size ?: 1) ? function : NULL;
}
