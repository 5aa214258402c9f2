/* SPDX-License-Identifier: GPL-2.0 */
/* An ELF program or library of any supported architecture: its functions and their sleds. */
#ifndef ELF_IMAGE_H
#define ELF_IMAGE_H

#include "arch/site.h"

enum sled_kind {
	SLED_NONE,
	SLED_PATCHABLE,
	SLED_XRAY,
	SLED_PG,
};

/* One per address: aliases are merged, and @name is the best of them. */
struct function {
	const char *name;
	const char **aliases;
	size_t nr_aliases;
	u64 address;		/* in the file, without the Thumb bit */
	u64 size;
	bool thumb;
	enum sled_kind sled;	/* what the compiler left, usable or not */
	struct site *sites;	/* the entry first; none if there is no usable sled */
	size_t nr_sites;
	const char *problem;	/* why a sled is unusable or entry-only, and the way out */
};

struct image_file;

struct image {
	const char *path;
	u16 machine;
	bool is_64bit;
	u64 entry;
	const u8 *build_id;
	size_t build_id_size;
	struct function *functions;	/* sorted by address */
	size_t nr_functions;
	struct image_file *file;	/* private to user/elf/ */
};

/* Reads symbols from @fd, which it takes over; @path is for messages. */
int image__open(int fd, const char *path, struct image **image);
void image__close(struct image *image);

/* Fills in each function's sled, sites and problem. */
void image__find_sleds(struct image *image);

/* The file's bytes at @address, and in @size how many follow; NULL if it has none there. */
const u8 *image__bytes(const struct image *image, u64 address, size_t *size);
int image__file_offset(const struct image *image, u64 address, u64 *offset);
struct function *image__function_at(const struct image *image, u64 address);

/* "patchable", "xray" or "pg". */
const char *sled_kind_name(enum sled_kind kind);

/* NULL if a uprobe and a uretprobe on @function are safe; else why not, and the way out. */
const char *image__uprobe_problem(const struct image *image, const struct function *function);

#endif
