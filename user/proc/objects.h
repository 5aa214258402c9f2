/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PROC_OBJECTS_H
#define PROC_OBJECTS_H

#include "elf/linkage.h"
#include "proc/process.h"

/* Opens the ELF files behind @process's mappings. Of a library, only stale symbols fail it. */
int process__open_objects(struct process *process);

/* Appends the libraries that the mappings have gained. False, reported, if one was unusable. */
bool process__add_objects(struct process *process);

/* Whether the file of this private @mapping is an ELF file. */
bool process__may_map_library(const struct process *process, const struct mapping *mapping);

bool object__is_mapped(const struct process *process, const struct object *object);

/* Where segment @index of its file is in the process; false if there is no such segment. */
bool object__segment(const struct object *object, size_t index, struct extent *extent);

/* Both of these may move the objects. */
void process__drop_object(struct process *process, size_t index);

#endif
