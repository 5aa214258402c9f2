// SPDX-License-Identifier: GPL-2.0
#include "sites/notifier.h"
#include "sites/private.h"
#include "sites/stretch.h"
#include "util/alloc.h"

/* Enough to set up a frame and leave it again, as uClibc-ng's does. */
#define MAX_NOTIFIER_BYTES 16

static size_t return_size(const struct arch *arch, struct code code)
{
	for (size_t i = 0; i < ARRAY_SIZE(arch->returns) && arch->returns[i].size; i++) {
		const struct bare_return *bare = &arch->returns[i];

		if (bare->thumb == code.thumb &&
		    bare->encoding == (code__u32(code, 0) & ~0U >> (32 - 8 * bare->size)))
			return bare->size;
	}
	return 0;
}

static struct code after_landing_pad(const struct image *image, u64 address, bool thumb)
{
	const struct arch *arch = image__arch(image);
	struct code code = image__code(image, address, thumb);

	return arch->landing_pad_size ? code__skip(code, arch->landing_pad_size(code)) : code;
}

bool image__only_returns(const struct image *image, u64 address, bool thumb)
{
	return return_size(image__arch(image), after_landing_pad(image, address, thumb));
}

/* Nops that start the next function are its sled. */
static size_t padding_size(const struct image *image, const struct function *function,
			   struct code code)
{
	const struct function *owner = image__function_at(image, code.address);
	const struct arch *arch = image__arch(image);

	if (owner && owner != function)
		return 0;
	if (arch->trap_padding && code__u8(code, 0) == arch->trap_padding)
		return 1;
	return arch->nop_size(code);
}

/* The padding after a bare return never runs. */
static bool site_with_padding(const struct image *image, const struct function *function,
			      struct site *site)
{
	const struct arch *arch = image__arch(image);
	struct code code = after_landing_pad(image, function->address, function->thumb);
	size_t step;

	if (!image__bare_site(image, code.address, code.thumb, site))
		return false;
	site->role = SITE_ENTRY;
	site->resume = RESUME_SKIP;
	for (step = return_size(arch, code); step; step = padding_size(image, function, code)) {
		code = code__skip(code, step);
		if (code.address >= site->next)
			return true;
	}
	return false;
}

bool image__notifier_site(const struct image *image, const struct function *notifier,
			  struct site *site)
{
	struct code code = image__code(image, notifier->address, notifier->thumb);

	if (site_with_padding(image, notifier, site))
		return true;
	if (!notifier->size || notifier->size > min(code.size, (size_t)MAX_NOTIFIER_BYTES))
		return false;
	code.size = notifier->size;
	*site = image__site_at(image, notifier->address, notifier->thumb);
	return !image__arch(image)->move_entry(code, site) && site->role == SITE_ENTRY &&
	       !site->frame.signing && !site->final_call;
}

/* The role is that of any site in the midst of a function, whose hook keeps every register. */
struct site *image__notifier_calls(const struct image *image, const struct function *notifier,
				   const struct function *caller, size_t *count)
{
	struct outline outline = { .image = image };
	struct code_stretch stretch;
	struct site *sites = NULL;
	bool usable = true;

	*count = 0;
	stretch__init(&stretch, &outline, caller->address, caller->thumb);
	stretch__decode(&stretch, &outline);
	for (size_t i = 0; stretch.is_function && i < stretch.count; i++) {
		const struct move *move = &stretch.moves[i];
		struct site *site;

		if (move->kind != MOVE_CALL || (stretch.marks[i] & MARK_LITERAL) ||
		    move->target != (notifier->address | notifier->thumb))
			continue;
		site = array_append(sites, *count);
		usable &= image__bare_site(image, move->code.address, caller->thumb, site) &&
			  site->size == move->code.size && !move->conditional && !move->in_block;
		site->role = SITE_AFTER_SYSCALL;
		site->resume = RESUME_SKIP;
	}
	stretch__free(&stretch);
	if (!usable)
		*count = 0;
	return sites;
}
