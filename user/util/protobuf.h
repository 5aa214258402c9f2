/* SPDX-License-Identifier: GPL-2.0 */
/* Writes Protocol Buffers' wire format into memory. */
#ifndef UTIL_PROTOBUF_H
#define UTIL_PROTOBUF_H

#include "util/base.h"

/* A zeroed one is empty. The caller frees @data. */
struct protobuf {
	u8 *data;
	size_t size, capacity;
};

/* For bool, the enumerations, and the plain signed and unsigned integers. */
void protobuf__number(struct protobuf *buffer, u32 field, u64 number);

/* For fixed64, and the bits of a double. */
void protobuf__fixed(struct protobuf *buffer, u32 field, u64 bits);

void protobuf__bytes(struct protobuf *buffer, u32 field, const void *data, size_t size);

/* What is written between these two is a nested message. The second takes the first's result. */
size_t protobuf__begin(struct protobuf *buffer, u32 field);
void protobuf__end(struct protobuf *buffer, size_t start);

#endif
