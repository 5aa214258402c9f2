// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>

#include "lib/job.h"
#include "lib/worker.h"
#include "remote/pc.h"
#include "util/alloc.h"
#include "util/text.h"

#define BAD_SIZE	"%s has the size %zu, which is too small, or sets members that "	\
			"libsledtrace " SLEDTRACE_VERSION " lacks\n"				\
			"set its size to its sizeof, or use a newer library"

/* That of its first version. */
#define MIN_IO_SIZE	(offsetof(struct sledtrace_io, argv) + sizeof(char *const *))

static size_t given_size(const void *sized)
{
	return sized ? *(const size_t *)sized : 0;
}

bool copy_sized(void *copy, size_t size, const void *sized)
{
	size_t given = given_size(sized);

	if (given <= sizeof(size_t))
		return false;
	memset(copy, 0, size);
	memcpy(copy, sized, min(size, given));
	for (size_t i = size; i < given; i++) {
		if (((const u8 *)sized)[i])
			return false;
	}
	return true;
}

int io__error(const struct sledtrace_io *io, int err, const char *fmt, ...)
{
	char text[256];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	if (io->on_message)
		io->on_message(io->context, SLEDTRACE_ERROR, text);
	return -err;
}

int io__copy(struct sledtrace_io *copy, const struct sledtrace_io *io)
{
	*copy = (struct sledtrace_io){};
	if (!io || (copy_sized(copy, sizeof(*copy), io) && io->size >= MIN_IO_SIZE))
		return 0;
	return io__error(io, SLEDTRACE_EOPTION, BAD_SIZE, "struct sledtrace_io", io->size);
}

int job__run_here(const struct library_job *job, const void *opts, const struct sledtrace_io *io)
{
	void *whole = zalloc(job->opts_size, 1);
	int result;

	if (io->take_over)
		pc__connect();
	if (job->opts_size && !copy_sized(whole, job->opts_size, opts))
		result = option_error(BAD_SIZE, "the struct of options", given_size(opts));
	else
		result = job->run(whole, io);
	free(whole);
	return result;
}

int job__run(const struct library_job *job, const void *opts, const struct sledtrace_io *given)
{
	struct sledtrace_io io;
	struct crew crew;
	int result = io__copy(&io, given);

	if (result)
		return result;
	if (io.take_over)
		return job__run_here(job, opts, &io);
	crew__init(&crew, &io);
	result = crew__add(&crew, job, opts, io.in_fd, io.out_fd) ?: crew__wait(&crew);
	crew__free(&crew);
	return result;
}

int check_range(const char *option, u64 value, u64 least, u64 most)
{
	if (value && (value < least || value > most))
		return option_error("%s: %llu is not from %llu to %llu", option, value, least,
				    most);
	return 0;
}

int check_choice(const char *option, unsigned int value, unsigned int last)
{
	return value > last ? option_error("%s: %u is none of its choices", option, value) : 0;
}

bool is_same_file(const char *path, const struct stat *status)
{
	struct stat other;

	return !stat(path, &other) && other.st_dev == status->st_dev &&
	       other.st_ino == status->st_ino;
}

void filter__add_lists(struct filter *filter, const char *const *include,
		       const char *const *exclude)
{
	for_each_string(glob, include)
		filter__include(filter, *glob);
	for_each_string(glob, exclude)
		filter__exclude(filter, *glob);
}

void sledtrace_print_text(FILE *out, const char *text)
{
	text_print(out, text);
}

const char *sledtrace_version(void)
{
	return SLEDTRACE_VERSION;
}
