// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "elf/debugfile.h"
#include "elf/excerpt.h"
#include "elf/file.h"
#include "remote/answers.h"
#include "remote/tools.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/log.h"

static void send_data(struct link *link, const void *data, size_t size)
{
	u8 packet[LINK_MAX_PAYLOAD] = { REPLY_DATA };

	for (size_t at = 0, part; at < size; at += part) {
		part = min(size - at, sizeof(packet) - 1);
		memcpy(packet + 1, data + at, part);
		link__send(link, LINK_REPLY, packet, 1 + part);
	}
}

void send_result(struct link *link, int err)
{
	link__send(link, LINK_REPLY, &(u8){ err < 0 ? REPLY_FAILED : err ?: REPLY_DONE }, 1);
}

void answers__free(struct answers *answers)
{
	if (answers->code)
		fclose(answers->code);
	free(answers->debug_path);
	free(answers->board_path);
	answers->code = NULL;
	answers->debug_path = NULL;
	answers->board_path = NULL;
}

/* False if it is malformed, or would lead out of the sysroot. */
static bool read_stripped_file(const struct query *query, struct stripped_file *file)
{
	const char *end = query->data + sizeof(query->data), *link;

	if (query->id_size >= sizeof(query->data) || end[-1])
		return false;
	file->path = query->data + query->id_size;
	link = file->path + strlen(file->path) + 1;
	file->link = link < end && *link ? basename(link) : NULL;
	file->link_crc = query->link_crc;
	file->build = (struct build){ (const u8 *)query->data, query->id_size, query->checksum };
	return strncmp(file->path, "../", 3) != 0 && !strstr(file->path, "/../");
}

static int send_symbols(struct answers *answers, struct link *link, const struct query *query)
{
	struct stripped_file file;
	struct debug_file found;
	char *folder;
	size_t size;
	u8 *excerpt;
	int err;

	answers__free(answers);
	if (!answers->files.sysroot || !read_stripped_file(query, &file))
		return 0;
	folder = str_format("%.*s", (int)(basename(file.path) - file.path), file.path);
	err = debug_file__find(&file, folder, answers->files.sysroot, &found);
	free(folder);
	if (!found.elf) {
		if (!*answers->first_unknown && !err)
			snprintf(answers->first_unknown, sizeof(answers->first_unknown), "%s",
				 file.path);
		return err;
	}
	answers->debug_path = found.path;
	answers->board_path = str_copy(file.path);
	excerpt = elf__excerpt_symbols(found.elf, &size);
	if (excerpt)
		send_data(link, excerpt, size);
	free(excerpt);
	elf_end(found.elf);
	close(found.fd);
	return 0;
}

static void keep_code(struct answers *answers, const struct query *query)
{
	answers->code = answers->code ?: tmpfile();
	answers->has_lost_code |= !answers->code;
	if (answers->code)
		fwrite(query->data, 1, min((size_t)query->number, sizeof(query->data)),
		       answers->code);
}

static int check_debug_file(const struct answers *answers, bool *is_wanted, bool *has_code)
{
	struct image *image;
	int err = image__open_symbols(answers->debug_path, &image);

	if (err)
		return err;
	for (size_t i = 0; i < image->nr_functions && !*is_wanted; i++)
		*is_wanted = filter__selects(answers->files.typed, &image->functions[i]);
	*is_wanted &= !!image__arch(image);
	*has_code = elf__has_code(image->file->elf);
	image__close(image);
	return 0;
}

static int open_with_code(const struct answers *answers, struct image **image)
{
	int err, fd;

	if (!answers->code)
		return image__open_path(answers->debug_path, image);
	fd = fflush(answers->code) ? -1 : fcntl(fileno(answers->code), F_DUPFD_CLOEXEC, 0);
	if (fd < 0) {
		log_failure("cannot keep a copy of %s: %s", answers->board_path, strerror(errno));
		return -EIO;
	}
	err = image__open(fd, answers->board_path, image);
	if (err)
		return err;
	image__adopt_symbols(*image, answers->debug_path, open_if_regular(answers->debug_path));
	err = image__read_symbols(*image);
	if (err)
		image__close(*image);
	return err;
}

/* Where a value is depends on the code too, which a debug file lacks. */
static int send_types(const struct answers *answers, struct link *link)
{
	const struct pc_files *files = &answers->files;
	bool is_wanted = false, has_code = false;
	struct image *image;
	char *text;
	size_t size;
	FILE *out;
	int err;

	if (!answers->debug_path || !files->typed)
		return 0;
	err = check_debug_file(answers, &is_wanted, &has_code);
	if (err || !is_wanted)
		return err;
	if (answers->has_lost_code)
		return log_error(EIO, "cannot make a temporary file for %s", answers->board_path);
	if (!has_code && !answers->code)
		return REPLY_NEEDS_CODE;
	err = open_with_code(answers, &image);
	if (err)
		return err;
	image->file->sysroot = files->sysroot;
	out = open_memstream(&text, &size);
	if (!out)
		out_of_memory();
	files->print_types(out, image, files->typed);
	if (fclose(out))
		out_of_memory();
	send_data(link, text, size);
	free(text);
	image__close(image);
	return 0;
}

static int send_tool(const struct answers *answers, struct link *link, u32 machine)
{
	const struct arch *arch = arch_of_machine(machine);
	struct board_tool tool = {};
	int err = arch ? board_tool__open(&tool, arch, answers->version) : 0;

	send_data(link, tool.data, tool.size);
	board_tool__close(&tool);
	return err;
}

void answers__take(struct answers *answers, struct link *link, const struct query *query)
{
	int result = 0;

	if (query->kind == QUERY_CODE) {
		keep_code(answers, query);
		return;
	}
	if (query->kind == QUERY_SYMBOLS)
		result = send_symbols(answers, link, query);
	else if (query->kind == QUERY_TYPES)
		result = send_types(answers, link);
	else if (query->kind == QUERY_HOOKS && answers->files.hooks)
		send_data(link, answers->files.hooks, strlen(answers->files.hooks));
	else if (query->kind == QUERY_TOOL)
		result = send_tool(answers, link, query->number);
	send_result(link, result);
}
