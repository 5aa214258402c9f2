/* SPDX-License-Identifier: GPL-2.0 */
/* The file, pipe or device that a trace goes to. Every error is reported. */
#ifndef TRACE_OUTFILE_H
#define TRACE_OUTFILE_H

#include <stdbool.h>
#include <sys/uio.h>

struct outfile;

/* "-" is standard output. An existing regular file is kept as @path.old. The mode is 0600. */
int outfile__create(const char *path, struct outfile **file);

/* Or a socket, or a serial line: anything but storage. */
bool outfile__is_pipe(const struct outfile *file);

/* On a busy machine, a pipe carries only as much as it holds for each turn of its reader. */
void outfile__widen_pipe(struct outfile *file);

/* Whether @path is, or would be, an ordinary file, beside which there can be others. */
bool outfile__has_folder(const char *path);

/* Whether creating it would work now. It changes nothing. */
int outfile__check(const char *path);

/* Whether @path is standard output, and its other end is closed. It writes nothing to find out. */
bool outfile__has_lost_reader(const char *path);

/* Writes all of @parts, which it changes. Never returns -EFBIG; -EINTR as util/stop.h says. */
int outfile__write(struct outfile *file, struct iovec *parts, int count);

/* From now on, whatever is written to "-" is written to @copy first. NULL ends that. */
void outfile__copy_stdout_to(struct outfile *copy);

/* Both free @file. The second removes it and puts the old one back. */
int outfile__close(struct outfile *file);
void outfile__discard(struct outfile *file);

/* Until this or its closing, discarding it also brings back the .old file that it has replaced. */
void outfile__commit(struct outfile *file);

#endif
