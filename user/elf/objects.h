/* SPDX-License-Identifier: GPL-2.0 */
#ifndef ELF_OBJECTS_H
#define ELF_OBJECTS_H

#include "elf/process.h"

/* Opens the ELF files behind @process's mappings. Fails only for the program itself. */
int process__open_objects(struct process *process);

#endif
