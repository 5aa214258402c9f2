/* SPDX-License-Identifier: GPL-2.0 */
/* An ELF program or library: its functions and its bytes. */
#ifndef ELF_IMAGE_H
#define ELF_IMAGE_H

#include "elf/code.h"

/* Why a function's values may not be where the calling convention has them. */
#define DOUBT_RESULT		BIT(0)	/* the function may return nothing, or elsewhere */
#define DOUBT_ARGUMENT		BIT(1)	/* its callers may leave one out */
#define DOUBT_CONVENTION	BIT(2)	/* it is called in some other way */
#define DOUBT_UNPROVEN		BIT(3)	/* with one of those: there is no sign either way */

/* One per address: aliases are merged, and @name is the best of them. */
struct function {
	const char *name;
	const char **aliases;	/* the other names */
	size_t nr_aliases;
	const char **rivals;	/* those of all its names that may be of different functions */
	u32 nr_rivals;
	u32 unit;		/* numbers the source file that it is private to, or is 0 */
	u64 address;		/* in the file, without the Thumb bit */
	u64 size;		/* 0 if unknown */
	bool thumb;
	bool ifunc;		/* an IFUNC resolver: it returns the function of that name */
	bool unnamed;		/* it has no symbol, and @name is FILE+0xADDRESS */
	bool discovered;	/* and is known from its code, not from a sled table */
	bool listed;		/* a hook list names it */
	bool listed_entry_only;	/* and says that its return address must be left alone */
	u8 listed_doubts;	/* and these DOUBT_* of its values */
	struct site_info *site_info;	/* belongs to user/sites/ */
};

struct image_file;

struct image {
	const char *path;
	u16 machine;
	bool is_64bit;
	bool has_symtab;	/* false once stripped: only exported functions have names */
	u64 entry;
	const u8 *build_id;
	size_t build_id_size;
	struct function *functions;	/* sorted by address */
	size_t nr_functions;
	struct image_file *file;	/* see file.h */
	unsigned int other_users;	/* see cache.h */
};

/* Reads symbols from @fd, which it takes over even on failure; @path is for messages. */
int image__open(int fd, const char *path, struct image **image);
int image__open_path(const char *path, struct image **image);
void image__close(struct image *image);

/* Whether Go's linker has made it, or has made a part of it. */
bool image__is_go(const struct image *image);

/* In hexadecimal, and empty if there is none; to be freed. */
char *image__build_id_text(const struct image *image);

/* The file's bytes at @address, and in @size how many follow; NULL if it has none there. */
const u8 *image__bytes(const struct image *image, u64 address, size_t *size);
int image__file_offset(const struct image *image, u64 address, u64 *offset);

/* The instructions from @address on; empty unless it is in an executable segment. */
struct code image__code(const struct image *image, u64 address, bool thumb);

/* What a mapping symbol says is at @address: 'a' (ARM), 't' (Thumb) or 'd' (data); or 0. */
char image__mapping_at(const struct image *image, u64 address);

/* The function that holds @address, or NULL. */
struct function *image__function_at(const struct image *image, u64 address);

/* The contents of the section called @name, and their @size; NULL if there is none. */
const u8 *image__section(const struct image *image, const char *name, size_t *size);

#endif
