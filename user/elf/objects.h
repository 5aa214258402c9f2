/* SPDX-License-Identifier: GPL-2.0 */
#ifndef ELF_OBJECTS_H
#define ELF_OBJECTS_H

#include "elf/process.h"

/* Opens the ELF files behind @process's mappings. Of a library, only stale symbols fail it. */
int process__open_objects(struct process *process);

#endif
