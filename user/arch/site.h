/* SPDX-License-Identifier: GPL-2.0 */
/* A place in a function where one branch can be written, and what a hook there must do. */
#ifndef ARCH_SITE_H
#define ARCH_SITE_H

#include "util/base.h"

/* A short loop, which moves whole. &site.inner has a bit for each. */
#define SITE_MAX_BYTES 32

enum site_role {
	/* Nothing has run yet: the return address is where the caller left it. */
	SITE_ENTRY,
	/* The prologue has run, and saved the return address as &site.frame says. */
	SITE_ENTRY_FRAMED,
	/* The return address cannot be found, or must not be touched. */
	SITE_ENTRY_ONLY,
	/* Every way out of the function has a SITE_EXIT, so no return is diverted. */
	SITE_ENTRY_PAIRED,
	/* Just before a return or a tail call. */
	SITE_EXIT,
	/*
	 * Moved instructions that end at a system call, and ones that start there. The first
	 * run before their hook, which thus sees the registers as the kernel will. Of
	 * its frame, only the return slot is known, and only if the function returns at once.
	 */
	SITE_BEFORE_SYSCALL,
	SITE_AFTER_SYSCALL,
};

/* What the stub does after the hook, in place of the bytes that the branch replaced. */
enum site_resume {
	/* They did nothing. Go on at &site.next. */
	RESUME_SKIP,
	/* They called &site.callee, to return to &site.next: -pg's own counts stay right. */
	RESUME_CALL,
	/* The same, for an ABI that has pushed the link register (__gnu_mcount_nc). */
	RESUME_CALL_PUSHED,
	/* They were one instruction that works anywhere. Run it, and go on at &site.next. */
	RESUME_COPY,
	/*
	 * The same, but run it before the hook. This is the "mov ra, r8" that ends
	 * Nios II's -pg sequence, which comes before the prologue: _mcount has seen
	 * the true caller, and after the move all is as it is at a SITE_ENTRY.
	 */
	RESUME_COPY_FIRST,
	/* As RESUME_CALL, but &site.callee is a GOT slot that holds the address to call. */
	RESUME_CALL_SLOT,
	/* They began with the function's return instruction (XRay on x86-64). Return. */
	RESUME_RETURN,
	/*
	 * There is no sled: they began the function's own instructions, which end at
	 * &site.next. The stub has a copy that is rewritten for its address.
	 */
	RESUME_MOVED,
	/*
	 * They began Go's stack check on x86-64: a comparison, and a branch to &site.callee
	 * if it fails. Run these before the hook, and go on at &site.next.
	 */
	RESUME_CHECK_FIRST,
};

/*
 * arm64: the key that signed the saved return address, with the entry SP as modifier.
 * At a site of RESUME_MOVED, that address is still in x30.
 */
enum site_signing {
	SIGNING_NONE,
	SIGNING_KEY_A,
	SIGNING_KEY_B,
};

/*
 * Offsets from register @base as it is at the site. That is the stack pointer
 * unless the prologue has realigned it. A SITE_EXIT has only @base and @entry_sp.
 */
struct site_frame {
	u8 base;		/* a DWARF register number */
	u8 signing;
	s32 return_slot;	/* where the return address is saved */
	s32 entry_sp;		/* the stack pointer as it was on entry */
};

/* Addresses are those of the file, with no Thumb bit except in @callee. */
struct site {
	u64 address;
	u64 next;
	u64 callee;
	u64 relay;		/* an old stub that the branch leads to, and which jumps on; or 0 */
	struct site_frame frame;
	u32 inner;		/* bit N: no thread may resume N bytes after @address */
	u8 role;
	u8 resume;
	bool thumb;
	u8 condition;		/* ARM: of the return after a SITE_EXIT, else 0xe (always) */
	u8 size;		/* of the branch */
	u8 shared;		/* bytes from @next on that stay, and are also the end of the branch */
	bool final_call;	/* the last moved instruction is a call */
	u8 bytes[SITE_MAX_BYTES];	/* what the file has at @address; see site__length() */
};

/* How many bytes the stub stands in for, which may be more than the branch replaces. */
static inline size_t site__length(const struct site *site)
{
	return site->resume == RESUME_MOVED ? site->next - site->address : site->size;
}

/* Whether a jump to @address would, at once or after some turns of a loop, run into the branch. */
static inline bool site__is_inner(const struct site *site, u64 address)
{
	return address - site->address < SITE_MAX_BYTES &&
	       site->inner & BIT(address - site->address);
}

static inline bool site__is_at_syscall(const struct site *site)
{
	return site->role == SITE_BEFORE_SYSCALL || site->role == SITE_AFTER_SYSCALL;
}

static inline bool site__ends_with_moves(const struct site *site)
{
	return site->resume == RESUME_MOVED && site->role != SITE_BEFORE_SYSCALL;
}

#endif
