// SPDX-License-Identifier: GPL-2.0
/*
 * Copies memory for a hook that cannot trust a pointer. process_vm_readv() does as much, but a
 * kernel may lack it and a seccomp filter may forbid it.
 */
#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>

#include "recording.h"

#define PIECE_BYTES	256UL

/*
 * While the lock is held, nothing else can be mapped there. Returns -EAGAIN for a page that has to
 * be faulted in, unless that would wait for a thread of the program, which may be this one. Of a
 * mixed mapping, only the kernel's own call can tell which pages are memory.
 */
static int copy_resident(void *to, unsigned long from, size_t size)
{
	struct mm_struct *mm = current->mm;
	struct vm_area_struct *vma;
	unsigned long flags = 0;
	int err = -EFAULT;

	mmap_read_lock(mm);
	vma = find_vma(mm, from);
	if (vma && vma->vm_start <= from)
		flags = vma->vm_flags;
	if (flags & VM_MIXEDMAP) {
		err = -EINVAL;
	} else if ((flags & (VM_READ | VM_IO | VM_PFNMAP)) == VM_READ) {
		pagefault_disable();
		if (!__copy_from_user_inatomic(to, (const void __user *)from, size))
			err = 0;
		else if (!(flags & (VM_UFFD_MISSING | VM_UFFD_MINOR)))
			err = -EAGAIN;
		pagefault_enable();
	}
	mmap_read_unlock(mm);
	return err;
}

/* All in one page. */
static int copy_piece(void *to, unsigned long from, size_t size)
{
	int err = copy_resident(to, from, size);
	struct page *page;

	if (err != -EAGAIN || pin_user_pages_unlocked(from & PAGE_MASK, 1, &page, 0) != 1)
		return err;
	err = copy_resident(to, from, size);
	unpin_user_page(page);
	return err;
}

int peek_serve(void)
{
	unsigned long arguments[6], from, size, done = 0;
	u8 piece[PIECE_BYTES];
	void __user *to;

	current_syscall_arguments(arguments);
	to = (void __user *)arguments[3];
	from = untagged_addr(arguments[4]);
	size = min_t(unsigned long, arguments[5], SLEDTRACE_MAX_PEEK);
	while (done < size) {
		size_t length = min(size - done, PIECE_BYTES - (from + done) % PIECE_BYTES);
		int err = copy_piece(piece, from + done, length);

		if (err == -EINVAL)
			return err;
		if (err || copy_to_user(to + done, piece, length))
			break;
		done += length;
	}
	return done;
}
