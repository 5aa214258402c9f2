// SPDX-License-Identifier: GPL-2.0
/* For LD_AUDIT: pauses the loader once it has found libgcc's lookup, and has yet to store that. */
#include <link.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#if __SIZEOF_LONG__ == 8
#define la_symbind	la_symbind64
#else
#define la_symbind	la_symbind32
#endif

#define UNUSED		__attribute__((__unused__))

#define symbol_t	ElfW(Sym)

unsigned int la_version(unsigned int version)
{
	return version;
}

unsigned int la_objopen(struct link_map *map, Lmid_t namespace UNUSED, uintptr_t *cookie UNUSED)
{
	return LA_FLG_BINDTO | (strstr(map->l_name, "libgcc_s") ? LA_FLG_BINDFROM : 0);
}

uintptr_t la_symbind(symbol_t *symbol, unsigned int index UNUSED, uintptr_t *from UNUSED,
		     uintptr_t *to UNUSED, unsigned int *flags UNUSED, const char *name)
{
	char c;

	if ((!strcmp(name, "_dl_find_object") || !strcmp(name, "__gnu_Unwind_Find_exidx")) &&
	    write(STDOUT_FILENO, "@start\n", strlen("@start\n")) > 0) {
		while (read(STDIN_FILENO, &c, 1) == 1 && c != '\n')
			;
	}
	return symbol->st_value;
}
