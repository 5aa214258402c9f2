/* SPDX-License-Identifier: GPL-2.0 */
/* A running process, as /proc shows it: its mappings and the ELF files behind them. */
#ifndef PROC_PROCESS_H
#define PROC_PROCESS_H

#include <sys/types.h>

#include "elf/cache.h"
#include "util/map.h"

struct mapping {
	u64 start;
	u64 end;
	u64 offset;
	u64 inode;		/* 0 if anonymous */
	dev_t device;
	int prot;		/* PROT_* */
	bool shared;
	char *path;		/* "" if it has no name; "[heap]" and the like as they are */
};

/* A file, and where its first byte is mapped. */
struct placement {
	u64 start;
	u64 inode;
	dev_t device;
};

/* The program or one of its libraries: always the file that is mapped, even if replaced. */
struct object {
	struct image *image;
	u64 bias;		/* run-time address minus file address */
	char *open_path;	/* opens that same file from here, for uprobes */
	struct placement placement;
	u32 watched;		/* for plan/watches.c */
	u32 watched_before;	/* the latest plan */
	struct map handlers;	/* for plan/unwind/faults.c, like the next */
	u8 faults;
};

/* What a higher layer does to each image before it becomes an object. */
struct image_loader {
	int (*complete)(struct image *image, const void *context);
	const void *context;
	struct image_cache *cache;	/* of the images that are complete; or NULL */
};

struct process {
	pid_t pid;		/* of the process, even if a thread's ID was given */
	pid_t live_tid;		/* @pid, or another thread if the main one has exited */
	int mem_fd;		/* /proc/PID/mem, read-only */
	char *command;		/* the command line, joined with spaces */
	struct mapping *mappings;	/* sorted by address */
	size_t nr_mappings;
	struct object *objects;	/* the program first */
	size_t nr_objects;
	struct placement *unusable;	/* files that could not be made objects */
	size_t nr_unusable;
	struct image_loader loader;
};

/* Reports no such process, no permission, a kernel thread and a zombie, each as such. */
int process__load(pid_t pid, const struct image_loader *loader, struct process **process);
void process__close(struct process *process);

/* The command line of any thread, to be freed; empty if it has ended. */
char *process__read_command(pid_t tid);

/* Reads the mappings again; the objects stay as they are. */
int process__reload_mappings(struct process *process);

/* The same for a process that may well have ended: false if so, and nothing is reported. */
bool process__refresh(struct process *process);

/* The mapping that holds @address, or NULL. */
const struct mapping *process__mapping_at(const struct process *process, u64 address);

/* Reloads the mappings, which is far quicker than reading the files again. */
bool process__has_new_library(struct process *process);

/* Whether @mapping is of the file of one of the objects. */
bool process__has_object_in(const struct process *process, const struct mapping *mapping);

/* Whether the process has exited or started another program. */
bool process__is_gone(const struct process *process);

/* Returns 0 or a negative errno, unreported. */
int process__read(const struct process *process, u64 address, void *buffer, size_t size);

#endif
