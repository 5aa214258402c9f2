/* SPDX-License-Identifier: GPL-2.0 */
/* The inside of an image, for the code that reads its sections and symbols. */
#ifndef ELF_FILE_H
#define ELF_FILE_H

#include "elf/image.h"
#include "elf/open.h"
#include "util/map.h"

/* One name of a function. @address has the Thumb bit until it is added to the image. */
struct symbol {
	const char *name;
	u64 address;
	u64 size;
	bool thumb;
	bool ifunc;
	bool local;
	bool is_rival;		/* it may be another function than those that share its address */
	u8 doubts;		/* DOUBT_*, by the word of a hook list */
	u32 unit;		/* see struct function */
	bool listed;
	bool entry_only;	/* by the word of a hook list */
};

/* The part of a PT_LOAD that is in the file. */
struct segment {
	u64 address;
	u64 offset;
	u64 size;
	bool executable;
};

/* What a higher layer has worked out about an image, and keeps for as long as that lasts. */
struct analysis {
	void (*forget_functions)(struct image *image);
	void (*free)(struct analysis *analysis);
};

struct image_file {
	int fd;
	Elf *elf;
	int debug_fd;
	Elf *debug;			/* the file that has the symbols, if this one is stripped */
	const char *debug_path;
	const char *sysroot;		/* where to look for more of its DWARF, or NULL */
	Elf *mini;			/* see minidebug.c */
	void *mini_data;
	u64 checksum;			/* see build.h */
	struct symbol *listed;		/* those of a hook list */
	size_t nr_listed;
	struct map implementations;	/* of IFUNC resolvers, both with the Thumb bit */
	const u8 *data;
	size_t size;
	void *rebuilt;			/* a mapping that @data is in; see rebuild.c */
	size_t rebuilt_size;
	struct segment *segments;
	size_t nr_segments;
	const char **names;		/* every function's aliases point into this */
	char **strings;			/* those that are not in the file */
	size_t nr_strings;
	u32 *dynamic_hashes;		/* of the names in .dynsym; see linkage.c */
	size_t nr_dynamic_hashes;
	struct mapping_symbol *mappings;	/* see mapping.c */
	size_t nr_mappings;
	struct analysis *analysis;	/* or NULL */
	bool mini_sought;
	bool only_symbols;		/* see image__open_symbols() */
	bool mappings_read;
	bool ifuncs_resolved;
};

/* image.c */
int image__damaged(const struct image *image, const char *what);
const char *image__keep_string(struct image *image, char *string);
/* For a debug file: the image has functions, but no bytes at any address. */
int image__open_symbols(const char *path, struct image **image);
/* The index of the first function that starts after @address. */
size_t image__functions_up_to(const struct image *image, u64 address);

/* rebuild.c: gives section headers to a file that has none. */
int image__rebuild_sections(struct image *image);

/* sections.c: each "next" starts from NULL. */
Elf_Scn *image__next_section(const struct image *image, Elf_Scn *section, GElf_Shdr *header);
Elf_Scn *image__next_named(const struct image *image, Elf_Scn *section, const char *name,
			   GElf_Shdr *header);
/* A section's bytes as they would be if loaded at the file's addresses; free() them. */
u8 *image__relocated_copy(const struct image *image, const GElf_Shdr *header);
bool image__is_library(const struct image *image);

struct relocation {
	u64 address;
	u64 addend;
	u32 type;
	u32 symbol;
	u32 symbol_section;
	bool has_addend;
};

typedef void (*relocation_visitor)(const struct relocation *relocation, void *context);

void image__visit_relocations(const struct image *image, relocation_visitor visit, void *context);
/* The name of its @symbol, or NULL if it has none. */
const char *image__relocation_symbol(const struct image *image, const struct relocation *relocation,
				     GElf_Sym *symbol);

/* debugfile.c: sets &image_file.debug if it finds one. */
int image__find_debug_file(struct image *image, const char *sysroot);
/* The same for the file at @path, and for that of debuginfod. False unless it is of this build. */
bool image__use_debug_file(struct image *image, const char *path);
bool image__fetch_debug_file(struct image *image);
/* The name in .gnu_debuglink, or NULL. */
const char *debuglink_of(Elf *elf, u32 *crc);

/* symbols.c: reading them again forgets all that was known of the functions. */
int image__read_symbols(struct image *image);
void image__forget_functions(struct image *image);
/* Visits each entry of the symbol tables whose type is among @types, a mask of BIT(STT_*). */
typedef void (*symbol_visitor)(const GElf_Sym *symbol, const char *name, void *context);
void image__visit_symbols(const struct image *image, u32 types, symbol_visitor visit,
			  void *context);

/* Visits the symbols that mark a place but are not functions. */
void image__visit_labels(const struct image *image, void (*visit)(u64 address, void *context),
			 void *context);
/* Adds a function at each of @addresses (with the Thumb bit); none may be there already. */
void image__add_unnamed(struct image *image, const u64 *addresses, size_t count);
/* The same for functions that lack only their names. */
void image__add_functions(struct image *image, const struct function *functions, size_t count);

/* Calls it FILE+0xADDRESS. */
void image__name_unnamed(struct image *image, struct function *function);

/* minidebug.c: the file in .gnu_debugdata, or NULL. */
Elf *image__mini_debug_info(struct image *image);

/* gonames.c: the functions in Go's own table, to be freed. Sets @count. */
struct symbol *image__go_symbols(const struct image *image, size_t *count);

#endif
