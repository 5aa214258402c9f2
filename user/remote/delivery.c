// SPDX-License-Identifier: GPL-2.0
#include "remote/delivery.h"

void delivery__write(struct delivery *delivery, const void *data, size_t size)
{
	if (!delivery->file && !delivery->err) {
		delivery->err = outfile__create(delivery->path, &delivery->file);
		if (!delivery->err) {
			outfile__commit(delivery->file);
			outfile__widen_pipe(delivery->file);
		}
	}
	if (!delivery->err)
		delivery->err = outfile__write(delivery->file,
					       &(struct iovec){ (void *)data, size }, 1);
	delivery->size += size;
}

int delivery__close(struct delivery *delivery)
{
	int err = delivery->file ? outfile__close(delivery->file) : 0;

	delivery->file = NULL;
	return delivery->err ?: err;
}
