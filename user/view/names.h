/* SPDX-License-Identifier: GPL-2.0 */
/* What functions, objects and threads are called in the views. None of it is escaped. */
#ifndef VIEW_NAMES_H
#define VIEW_NAMES_H

#include "trace/trace.h"

/* Without the compiler's suffixes; the first, if functions were folded. */
const char *function__symbol(const struct traced_function *function);

/* Demangled, without parameters; "a or b" for folded ones. */
const char *function__name(struct traced_function *function);

/* By that, with or without its parameters, or by any one of its names. */
bool function__matches(struct traced_function *function, const char *glob);

/*
 * Once the trace is read, gives each function that was called a label of its
 * own: its name; with parameters if that is shared; with its place if that is too.
 */
void trace__label_functions(struct trace *trace);

/* The same while the trace is being read, when any function may yet be called. */
void trace__label_all_functions(struct trace *trace);

/* The last component of its path. */
const char *object_name(const struct trace_object *object);

/* Whether @name is that, or its whole path. */
bool object_has_name(const struct trace_object *object, const char *name);

/* Of a file's name without what follows ".so": libfoo.so.1.2 is libfoo.so.1.3. */
size_t unversioned_length(const char *name);
int compare_files(const char *a, const char *b);

/* Whether the programs of two traces are one, which has been kept under another name. */
bool is_renamed_program(const struct trace *a, const struct trace *b);

/* "thread 812 (worker)", or with --follow "process 810 (server), thread 812 (worker)"; to be freed. */
char *thread__title(const struct thread *thread);

/* By process, then ID, then level, then age. */
int thread__compare(const struct thread *a, const struct thread *b);

/* The threads with anything to show, in that order. To be freed. */
struct thread **trace__sorted_threads(const struct trace *trace, u32 *count);

#endif
