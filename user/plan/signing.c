// SPDX-License-Identifier: GPL-2.0
#include "arch/native.h"
#include "elf/file.h"
#include "plan/signing.h"

bool image__signs_returns(const struct image *image)
{
	for (size_t i = 0; native.signing_keys && i < image->file->nr_segments; i++) {
		const struct segment *segment = &image->file->segments[i];
		struct code code = { image->file->data + segment->offset, segment->size, 0, false };

		if (segment->executable && native.signing_keys(code))
			return true;
	}
	return false;
}

bool process__signs_returns(const struct process *process, size_t first)
{
	for (size_t i = first; i < process->nr_objects; i++) {
		if (image__signs_returns(process->objects[i].image))
			return true;
	}
	return false;
}

bool process__may_sign_returns(const struct process *process, bool loads)
{
	return native.can_sign && native.can_sign() && (loads || process__signs_returns(process, 0));
}

u8 image__signing_keys_at(const struct image *image, u64 address)
{
	const struct function *function = image__function_at(image, address);
	struct code code = image__code(image, address, false);

	if (!function || function->address != address)
		return 0;
	code.size = min((u64)code.size, (u64)function->size);
	return native.signing_keys(code);
}
