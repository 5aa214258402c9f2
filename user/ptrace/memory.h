/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writes to a process through /proc/PID/mem, which reaches its code too. Errors are unreported.
 *
 * From Linux 7, a page that is not writable can by default be written only by the tracer of
 * the very thread whose file it is, for as long as it is attached.
 */
#ifndef PTRACE_MEMORY_H
#define PTRACE_MEMORY_H

#include "abi/layout.h"
#include "proc/process.h"

/* A descriptor for the very address space that @process was opened with. */
int memory__open(const struct process *process);
int memory__write(int fd, u64 address, const void *data, size_t size);

/* Both of those, for a single write. */
int memory__write_once(const struct process *process, u64 address, const void *data, size_t size);

/* Whether this kernel has that rule, or a stricter one. */
bool only_tracer_writes_code(void);

/* Gives the process its own copy of each page, which is most of the cost of patching. */
void memory__prepare_patches(const struct process *process, int fd,
			     const struct sledtrace_patch *patches, u32 count);

/*
 * Writes or undoes @patches, except the busy ones, while all threads are held. Code
 * that is not as expected stays as it is, and the result is then -ESTALE.
 */
int memory__patch(int fd, const struct sledtrace_patch *patches, u32 count, bool undo);

int gate__open(int fd, const struct sledtrace_start *start);
int gate__close(int fd, const struct runtime *runtime);

#endif
