/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A job is the body of a public function. It owns its process: it may print to standard output,
 * catch signals, wait for any child and run out of memory, as every layer beneath it does. That
 * process is a private one (lib/worker.h), unless the caller has handed over its own.
 */
#ifndef LIB_JOB_H
#define LIB_JOB_H

#include <sledtrace.h>
#include <sys/stat.h>

#include "filter/filter.h"
#include "util/log.h"

struct library_job {
	/* @opts has every member of this version, whatever the caller was compiled with. */
	int (*run)(const void *opts, const struct sledtrace_io *io);
	size_t opts_size;	/* 0 if it has none */
};

/* Defines the public function sledtrace_@id(), whose job is @body. */
#define DEFINE_JOB(id, body)								\
	int sledtrace_##id(const struct sledtrace_##id##_opts *opts,			\
			   const struct sledtrace_io *io)				\
	{										\
		static const struct library_job job = { body, sizeof(*opts) };		\
											\
		return job__run(&job, opts, io);					\
	}										\
	_Static_assert(!offsetof(struct sledtrace_##id##_opts, size), "the size comes first")

/* For the caller's process: runs @job to its end, wherever @io says. */
int job__run(const struct library_job *job, const void *opts, const struct sledtrace_io *io);

/* For the job's own process. */
int job__run_here(const struct library_job *job, const void *opts, const struct sledtrace_io *io);

/* An older caller's missing members are zero. False unless a newer caller's extra members are. */
bool copy_sized(void *copy, size_t size, const void *sized);

/* For the caller's process: makes a whole @copy of @io, which may be NULL. */
int io__copy(struct sledtrace_io *copy, const struct sledtrace_io *io);

/* For the caller's process, where nothing may use util/log.h or util/alloc.h. Yields -@err. */
int __printf(3, 4) io__error(const struct sledtrace_io *io, int err, const char *fmt, ...);

/* The rest is for jobs. */
#define option_error(...)	log_error(SLEDTRACE_EOPTION, __VA_ARGS__)

#define for_each_string(each, list) \
	for (const char *const *each = (list); (each) && *(each); (each)++)

/* For public constants that are used as the internal ones. */
#define ASSERT_SAME(a, b)	_Static_assert((u64)(a) == (u64)(b), #a " differs from " #b)

/* These refuse what only a program can give, since the commands' own parsers never would. */
int check_range(const char *option, u64 value, u64 least, u64 most);
int check_choice(const char *option, unsigned int value, unsigned int last);

/* Whether @path is the file that has @status. */
bool is_same_file(const char *path, const struct stat *status);

void filter__add_lists(struct filter *filter, const char *const *include,
		       const char *const *exclude);

#endif
