// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "elf/debugfile.h"
#include "elf/file.h"
#include "remote/pc.h"
#include "util/alloc.h"
#include "util/log.h"

#ifndef MFD_EXEC
#define MFD_EXEC 0x10U
#endif

static bool is_connected;
static u32 flags;

static void set_descriptor_flags(int value)
{
	fcntl(PC_COMMAND_FD, F_SETFD, value);
	fcntl(PC_QUERY_FD, F_SETFD, value);
}

void pc__connect(void)
{
	const char *value = getenv(PC_VARIABLE);

	if (!value)
		return;
	is_connected = true;
	flags = strtoul(value, NULL, 10);
	unsetenv(PC_VARIABLE);
	set_descriptor_flags(FD_CLOEXEC);
	prctl(PR_SET_NAME, "sledtrace");
}

void pc__pass_on(void)
{
	char value[16];

	if (!is_connected)
		return;
	snprintf(value, sizeof(value), "%u", flags);
	setenv(PC_VARIABLE, value, 1);
	set_descriptor_flags(0);
}

bool pc__is_connected(void)
{
	return is_connected;
}

bool pc__has(u32 flag)
{
	return flags & flag;
}

static void send_query(const struct query *query, size_t data_size)
{
	send(PC_QUERY_FD, query, offsetof(struct query, data) + data_size, MSG_NOSIGNAL);
}

static int create_file(bool is_program)
{
	int fd = is_program ? memfd_create("sledtrace", MFD_CLOEXEC | MFD_EXEC) : -1;

	return fd >= 0 ? fd : memfd_create("sledtrace", MFD_CLOEXEC);
}

/* Returns how the reply has ended, or an error. Sets @fd to a file with its data, or to -1. */
static int ask(const struct query *query, size_t data_size, int *fd)
{
	u8 packet[LINK_MAX_PAYLOAD];
	ssize_t size;
	int err = 0;

	*fd = -1;
	send_query(query, data_size);
	while ((size = read(PC_QUERY_FD, packet, sizeof(packet))) > 0 && *packet == REPLY_DATA) {
		if (*fd < 0 && !err)
			*fd = create_file(query->kind == QUERY_TOOL);
		errno = *fd < 0 ? errno : ENOSPC;
		if (!err && (*fd < 0 || write(*fd, packet + 1, size - 1) != size - 1))
			err = log_error(errno, "the board cannot hold what the PC has sent: %s",
					strerror(errno));
	}
	if (size <= 0)
		err = log_error(ECONNRESET, "the link to the PC is down");
	else if (*packet == REPLY_FAILED)
		err = -ESTALE;
	if (err && *fd >= 0)
		close(*fd);
	return err ?: *packet;
}

static char *path_of(int fd)
{
	return str_format("/proc/self/fd/%d", fd);
}

/* Takes over @fd. */
static int read_list(int fd, const char *name, struct hook_list **list)
{
	char *path = path_of(fd), *text = NULL;
	int err = hook_list__load(path, &text);

	free(path);
	close(fd);
	if (!err)
		return hook_list__parse(name, text, list);
	free(text);
	return err;
}

static void send_code(const struct image_file *file)
{
	struct query query = { .kind = QUERY_CODE };

	for (size_t at = 0; at < file->size; at += query.number) {
		query.number = min(file->size - at, sizeof(query.data));
		memcpy(query.data, file->data + at, query.number);
		send_query(&query, query.number);
	}
}

static int add_types(struct image *image)
{
	struct query query = { .kind = QUERY_TYPES };
	struct hook_list *list;
	int fd, result = ask(&query, 0, &fd);

	if (result == REPLY_NEEDS_CODE) {
		send_code(image->file);
		result = ask(&query, 0, &fd);
	}
	if (result < 0 || fd < 0)
		return min(result, 0);
	result = read_list(fd, "the PC's list of types", &list);
	if (!result)
		image__give_types(image, list);
	return result;
}

int pc__add_symbols(struct image *image)
{
	struct build build = image__build(image);
	struct query query = {
		.kind = QUERY_SYMBOLS, .checksum = build.checksum, .id_size = build.id_size,
	};
	const char *link = debuglink_of(image->file->elf, &query.link_crc) ?: "";
	size_t size = build.id_size + strlen(image->path) + strlen(link) + 2;
	int fd, result;

	if (size > sizeof(query.data))
		return 0;
	if (build.id_size)
		memcpy(query.data, build.id, build.id_size);
	stpcpy(stpcpy(query.data + build.id_size, image->path) + 1, link);
	result = ask(&query, size, &fd);
	if (result < 0 || fd < 0)
		return min(result, 0);
	image__adopt_symbols(image, image->path, fd);
	return add_types(image);
}

int pc__read_hooks(const char *name, struct hook_list **list)
{
	int fd, result = ask(&(struct query){ .kind = QUERY_HOOKS }, 0, &fd);

	if (result >= 0 && fd < 0)
		return log_error(EINVAL, "%s lists no functions", name);
	return result < 0 ? result : read_list(fd, name, list);
}

/* A file that is open for writing cannot always be executed, so it is opened again. */
char *pc__fetch_tool(u16 machine)
{
	int fd, result = ask(&(struct query){ .kind = QUERY_TOOL, .number = machine }, 0, &fd);
	char *path;

	if (result < 0 || fd < 0)
		return NULL;
	path = path_of(fd);
	result = open(path, O_RDONLY | O_CLOEXEC);
	free(path);
	close(fd);
	return path_of(result);
}

int pc__choose_output(u32 number)
{
	int fd;

	return min(ask(&(struct query){ .kind = QUERY_OUTPUT, .number = number }, 0, &fd), 0);
}
