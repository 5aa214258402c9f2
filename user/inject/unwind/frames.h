/* SPDX-License-Identifier: GPL-2.0 */
/* Call-frame information for the three kinds of code that we put into a process. */
#ifndef INJECT_UNWIND_FRAMES_H
#define INJECT_UNWIND_FRAMES_H

#include "abi/guide.h"
#include "cfi/writer.h"
#include "plan/stub-areas.h"

/* One FDE for all of them. The process's own unwinders go on to the waypoint of @guide. */
void describe_pads(struct cfi *cfi, const struct runtime *runtime, const struct guide *guide);
void describe_pads_for_debugger(struct cfi *cfi, const struct runtime *runtime);

/* The trampolines and the C code of this build, loaded at @address. */
int describe_runtime(struct cfi *cfi, u64 address);

/* Generates it anew, in STUB_MAX_BYTES at @bytes. */
struct code stub__code(const struct stub *stub, u8 *bytes);

/* Opens and closes the CIE that describe_stub() needs. */
void begin_stubs(struct cfi *cfi);
void describe_stub(struct cfi *cfi, const struct stub *stub);

struct runtime_symbol {
	const char *name;
	u32 offset;
	u32 size;
};

/* The functions of this build's runtime, to be freed. Sets @count. */
struct runtime_symbol *runtime_symbols(size_t *count);

#endif
