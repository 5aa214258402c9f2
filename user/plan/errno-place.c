// SPDX-License-Identifier: GPL-2.0
#include "arch/arch.h"
#include "elf/file.h"
#include "elf/linkage.h"
#include "plan/errno-place.h"
#include "plan/libc.h"
#include "sites/sources.h"
#include "util/alloc.h"

#define NO_SYMBOL (~0ULL)

static void take_errno(const GElf_Sym *symbol, const char *name, void *found)
{
	if (!strcmp(name, "__libc_errno"))
		*(u64 *)found = symbol->st_value;
}

/* A static glibc has the function only if the program's own code uses errno. */
static u64 static_offset(const struct image *image)
{
	const struct tls_layout *layout = &image__arch(image)->tls;
	u64 within = NO_SYMBOL;
	GElf_Phdr header;

	if (!image__is_library(image))
		image__visit_symbols(image, BIT(STT_TLS), take_errno, &within);
	for (int i = 0; within != NO_SYMBOL && gelf_getphdr(image->file->elf, i, &header); i++) {
		if (header.p_type != PT_TLS || !header.p_align || header.p_vaddr % header.p_align)
			continue;
		if (layout->is_below)
			return within - ALIGN(header.p_memsz, header.p_align);
		return within + ALIGN((u64)layout->header_bytes, header.p_align) - layout->bias;
	}
	return 0;
}

static struct errno_place listed_place(const struct image *image, const struct hook_list *list)
{
	struct errno_place place = {};
	size_t count;
	struct hook_list_line *lines = hook_list__lines(list, image, &count);

	for (size_t i = 0; i < count; i++) {
		const u64 *numbers = lines[i].numbers;

		if (lines[i].kind == LISTED_ERRNO &&
		    (!numbers[0] || image__code(image, numbers[0], false).size))
			place = (struct errno_place){ numbers[0], numbers[1] };
	}
	free(lines);
	return place;
}

struct errno_place image__errno_place(const struct image *image, const struct hook_list *list)
{
	struct errno_place place = {};

	if (image__libc(image) != LIBC_UNKNOWN) {
		const struct function *function = image__function_named(image, "__errno_location");

		place.function = function ? function->address | function->thumb : 0;
		place.offset = function ? 0 : static_offset(image);
	}
	return place.function || place.offset || !list ? place : listed_place(image, list);
}

struct errno_place process__errno_place(const struct process *process)
{
	struct errno_place place = {};

	for (size_t i = 0; i < process->nr_objects && !place.function && !place.offset; i++) {
		place = image__errno_place(process->objects[i].image, process__hook_list(process));
		place.function += place.function ? process->objects[i].bias : 0;
	}
	return place;
}
