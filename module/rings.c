// SPDX-License-Identifier: GPL-2.0
/*
 * The memory of the rings, and its mappings in the target and the reader.
 *
 * Only the module maps any of it into the target, which can neither move, grow nor copy
 * those mappings. So the end of a recording finds them all, and the memory is freed.
 */
#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/mman.h>
#include <linux/module.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>
#include <asm/shmparam.h>

#include "recording.h"

/* However many rings a target claims, they take no more than this part of the RAM. */
#define RAM_SHARE	4

static unsigned long ring_offset(const struct area *area, u32 index)
{
	return SLEDTRACE_RING_OFFSET(area->nr_rings, area->ring_size, index);
}

static bool has_counter(const struct area *area)
{
	return area->flags & SLEDTRACE_RINGS_COUNTER;
}

static u32 ring_index(const struct area *area, unsigned long offset)
{
	return (offset - ring_offset(area, 0)) / area->ring_size;
}

/*
 * The caller's control group pays for a ring. Its data is aligned to SHMLBA, so that
 * aliasing caches give every mapping one colour.
 */
static void *ring_memory(struct area *area, u32 index)
{
	struct ring *ring = &area->rings[index];

	mutex_lock(&area->alloc_lock);
	if (!ring->allocation)
		ring->allocation = vmalloc_with(area->ring_size + SHMLBA - PAGE_SIZE,
						GFP_MAPPABLE | __GFP_ZERO | __GFP_NOWARN);
	if (ring->allocation && !ring->data) {
		/* Pairs with the acquire in forward_locked(). */
		smp_store_release(&ring->data, PTR_ALIGN(ring->allocation, SHMLBA));
		WRITE_ONCE(area->nr_reachable, max(area->nr_reachable, index + 1));
	}
	mutex_unlock(&area->alloc_lock);
	return ring->data;
}

static vm_fault_t area_fault(struct vm_fault *vmf)
{
	struct area *area = vmf->vma->vm_private_data;
	unsigned long offset = vmf->pgoff << PAGE_SHIFT;
	void *memory = area->shared;

	if (vmf->pgoff >= area->size >> PAGE_SHIFT)
		return VM_FAULT_SIGBUS;

	if (offset >= ring_offset(area, 0)) {
		u32 index = ring_index(area, offset);

		offset -= ring_offset(area, index);
		memory = ring_memory(area, index);
		if (!memory)
			return VM_FAULT_OOM;
	}
	vmf->page = vmalloc_to_page(memory + offset);
	get_page(vmf->page);
	return 0;
}

/* The target's exit or exec ends up here, and the reader need not wait for its next tick. */
static void area_unmapped(struct vm_area_struct *vma)
{
	drain_wake_reader(vma->vm_private_data);
}

static int area_refuse_move(MREMAP_PARAMETERS)
{
	return -EINVAL;
}

static const struct vm_operations_struct area_vm_ops = {
	.fault	= area_fault,
	.close	= area_unmapped,
	.mremap	= area_refuse_move,
};

/* Under VM_IO, MADV_DOFORK cannot undo VM_DONTCOPY. */
static int set_up_vma(struct area *area, struct vm_area_struct *vma)
{
	vm_flags_set(vma, VM_IO | VM_DONTCOPY | VM_DONTEXPAND | VM_DONTDUMP);
	vma->vm_ops = &area_vm_ops;
	vma->vm_private_data = area;
	return 0;
}

/* The reader's view, of the whole area. */
int area_mmap(struct area *area, struct vm_area_struct *vma)
{
	if (!(vma->vm_flags & VM_SHARED) || vma->vm_pgoff ||
	    vma->vm_end - vma->vm_start != area->size)
		return -EINVAL;
	return set_up_vma(area, vma);
}

static const struct vm_operations_struct counter_vm_ops = {
	.mremap	= area_refuse_move,
};

/* The target could come here by itself, through remap_file_pages(). */
static int area_file_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct area *area = file->private_data;

	if (READ_ONCE(area->mapper) != current)
		return -EPERM;
	set_up_vma(area, vma);
	if (vma->vm_pgoff != SLEDTRACE_COUNTER_OFFSET(area->nr_rings) >> PAGE_SHIFT ||
	    !has_counter(area))
		return 0;
	vma->vm_ops = &counter_vm_ops;
	return counter_mmap(vma);
}

static bool is_anonymous(struct mm_struct *mm, unsigned long next, unsigned long end)
{
	mmap_read_lock(mm);
	while (next < end) {
		struct vm_area_struct *vma = find_vma(mm, next);

		if (!vma || vma->vm_start > next || vma->vm_file)
			break;
		next = vma->vm_end;
	}
	mmap_read_unlock(mm);
	return next >= end;
}

/* Puts a part of the area in the place of anonymous memory, in the current address space. */
static int map_part(struct area *area, unsigned long address, unsigned long offset,
		    unsigned long size, unsigned long prot)
{
	lockdep_assert_held(&area->map_lock);
	if (!is_anonymous(current->mm, address, address + size))
		return -EFAULT;
	WRITE_ONCE(area->mapper, current);
	address = vm_mmap(area->file, address, size, prot, MAP_SHARED | MAP_FIXED, offset);
	WRITE_ONCE(area->mapper, NULL);
	return IS_ERR_VALUE(address) ? (int)address : 0;
}

static int map_ring(struct area *area, u32 index, u64 address)
{
	int err;

	if (!IS_ALIGNED(address, SLEDTRACE_AREA_ALIGN) || !target_range_ok(address, area->ring_size))
		return -EINVAL;
	if ((unsigned long)index * (area->ring_size >> PAGE_SHIFT) > ram_pages() / RAM_SHARE)
		return -ENOMEM;
	if (mutex_lock_killable(&area->map_lock))
		return -EINTR;
	if (area->closed)
		err = -ESHUTDOWN;
	else if (!ring_memory(area, index))
		err = -ENOMEM;
	else
		err = map_part(area, address, ring_offset(area, index), area->ring_size,
			       PROT_READ | PROT_WRITE);
	if (!err)
		WRITE_ONCE(area->rings[index].address, address);
	mutex_unlock(&area->map_lock);
	return err;
}

/* The thread's own ID keeps a stray write from having a ring mapped over the program's data. */
static int serve_claim(struct area *area)
{
	pid_t tid = task_pid_vnr(current);
	u32 i;

	for (i = 0; i < area->nr_rings; i++) {
		struct sledtrace_ring *shared = &area->shared->rings[i];

		if (READ_ONCE(shared->claimant) != tid)
			continue;
		WRITE_ONCE(shared->claimant, 0);
		return map_ring(area, i, shared->address) ?: SLEDTRACE_BELL_OK;
	}
	return -EINVAL;
}

/* msync() comes here, in the thread that called it: a doorbell that needs no descriptor. */
static int area_file_fsync(struct file *file, loff_t start, loff_t end, int datasync)
{
	struct area *area = file->private_data;
	bool wait = end - start >= PAGE_SIZE;

	if (!start)
		return wait ? drain_notice(area) : serve_claim(area);
	if (start == SLEDTRACE_PEEK_OFFSET)
		return peek_serve();
	if (start < ring_offset(area, 0) || start >= area->size)
		return -EINVAL;
	return drain_doorbell(area, ring_index(area, start), wait);
}

static void area_free(struct area *area)
{
	u32 i;

	for (i = 0; i < area->nr_reachable; i++)
		vfree(area->rings[i].allocation);
	vfree(area->shared);
	if (has_counter(area))
		counter_put();
	put_task_struct(area->reader);
	kvfree(area);
}

static int area_file_release(struct inode *inode, struct file *file)
{
	area_free(file->private_data);
	return 0;
}

static const struct file_operations area_fops = {
	.owner		= THIS_MODULE,
	.mmap		= area_file_mmap,
	.fsync		= area_file_fsync,
	.release	= area_file_release,
};

/* Finds the first mapping of the area from *@end on. */
static bool next_part(struct mm_struct *mm, const struct area *area, unsigned long *start,
		      unsigned long *end)
{
	struct vm_area_struct *vma;

	mmap_read_lock(mm);
	vma = find_vma(mm, *end);
	while (vma && vma->vm_file != area->file)
		vma = find_vma(mm, vma->vm_end);
	if (vma) {
		*start = vma->vm_start;
		*end = vma->vm_end;
	}
	mmap_read_unlock(mm);
	return vma;
}

/* A thread may be in a hook, about to write, so what is still mapped becomes anonymous memory. */
static int unmap_area(struct recording *rec, void *area)
{
	unsigned long start = 0, end = 0, address;
	int err = 0;

	while (next_part(rec->mm, area, &start, &end)) {
		address = vm_mmap(NULL, start, end - start, PROT_READ | PROT_WRITE,
				  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, 0);
		if (IS_ERR_VALUE(address))
			err = (int)address;
	}
	return err;
}

static int map_header(struct recording *rec, void *arg)
{
	struct area *area = arg;
	unsigned long size = ring_offset(area, 0) - (has_counter(area) ? SLEDTRACE_COUNTER_SIZE :
						     0);
	int err;

	mutex_lock(&area->map_lock);
	err = map_part(area, area->address, 0, size, PROT_READ | PROT_WRITE);
	if (!err && has_counter(area)) {
		err = map_part(area, area->address + size, size, SLEDTRACE_COUNTER_SIZE, PROT_READ);
		if (err)
			unmap_area(rec, area);
	}
	mutex_unlock(&area->map_lock);
	return err;
}

static bool request_valid(const struct sledtrace_rings *request)
{
	return !(request->flags & ~(SLEDTRACE_RINGS_FORWARD | SLEDTRACE_RINGS_NO_WAIT |
				    SLEDTRACE_RINGS_COUNTER)) &&
	       request->nr_rings && request->nr_rings <= SLEDTRACE_MAX_RINGS &&
	       !request->reserved &&
	       is_power_of_2(request->ring_size) &&
	       request->ring_size >= SLEDTRACE_AREA_ALIGN && request->ring_size > PAGE_SIZE &&
	       request->ring_size <= SLEDTRACE_MAX_RING_SIZE &&
	       IS_ALIGNED(request->address, SLEDTRACE_AREA_ALIGN) &&
	       SLEDTRACE_RING_OFFSET(request->nr_rings, request->ring_size, request->nr_rings) <
	       TASK_SIZE &&
	       target_range_ok(request->address, SLEDTRACE_HEADER_SIZE(request->nr_rings));
}

static struct area *area_alloc(const struct sledtrace_rings *request, const struct recording *rec)
{
	struct area *area = kvzalloc(struct_size(area, rings, request->nr_rings), GFP_KERNEL);
	u32 i;

	if (!area)
		return NULL;
	area->address = request->address;
	area->session = rec->session;
	area->pid = rec->pid;
	area->nr_rings = request->nr_rings;
	area->ring_size = request->ring_size;
	area->flags = request->flags & ~SLEDTRACE_RINGS_COUNTER;
	area->size = ring_offset(area, area->nr_rings);
	area->reader = current;
	get_task_struct(current);
	mutex_init(&area->map_lock);
	mutex_init(&area->alloc_lock);
	init_waitqueue_head(&area->reader_wait);
	init_waitqueue_head(&area->room_wait);
	init_waitqueue_head(&area->real_time_wait);
	for (i = 0; i < area->nr_rings; i++)
		mutex_init(&area->rings[i].lock);

	area->shared = vmalloc_user(ring_offset(area, 0));
	if (!area->shared) {
		area_free(area);
		return NULL;
	}
	return area;
}

int area_create(struct recording *rec, const struct sledtrace_rings *request)
{
	struct area *area;
	int err;

	if (!request_valid(request))
		return -EINVAL;
	if ((request->flags & SLEDTRACE_RINGS_FORWARD) && !HAVE_FORWARDING)
		return -EOPNOTSUPP;
	if (rec->area)
		return -EBADFD;

	area = area_alloc(request, rec);
	if (!area)
		return -ENOMEM;
	err = request->flags & SLEDTRACE_RINGS_COUNTER ? counter_get() : 0;
	if (err) {
		area_free(area);
		return err;
	}
	area->flags = request->flags;
	area->file = anon_inode_getfile("[sledtrace]", &area_fops, area, O_RDWR);
	if (IS_ERR(area->file)) {
		err = PTR_ERR(area->file);
		area_free(area);
		return err;
	}

	err = target_call(rec, map_header, area);
	if (err) {
		fput(area->file);
		return err;
	}
	/* Pairs with the acquire in area_of(). */
	smp_store_release(&rec->area, area);
	return 0;
}

/* From here on no ring is claimed and no thread waits. What the rings hold can still be read. */
void area_close(struct area *area)
{
	mutex_lock(&area->map_lock);
	WRITE_ONCE(area->closed, true);
	mutex_unlock(&area->map_lock);
	wake_up_all(&area->room_wait);
	wake_up_all(&area->real_time_wait);
}

void area_destroy(struct recording *rec)
{
	if (!rec->area)
		return;
	target_call(rec, unmap_area, rec->area);
	fput(rec->area->file);
}
