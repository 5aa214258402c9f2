/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which C library a process has, by its symbols or its start-up code, and never by a file's
 * name.
 */
#ifndef PLAN_LIBC_H
#define PLAN_LIBC_H

#include "arch/fingerprints.h"
#include "proc/process.h"

/* The one that is in it, by its symbols. */
enum libc_kind image__libc(const struct image *image);

/* Whether it has one that is recognised, with the names of its functions. */
bool object__is_c_library(const struct object *object);

/* A static program's uClibc-ng passes for glibc, if it has no symbols. */
enum libc_kind process__libc(const struct process *process);

/*
 * Nothing is known of such a loader: how it binds symbols, or what it does with return
 * addresses.
 */
bool process__has_unknown_loader(const struct process *process);

/* Whether it may have a thread that shares another's thread pointer, and shows no sign of that. */
bool process__may_hide_twins(const struct process *process);

#endif
