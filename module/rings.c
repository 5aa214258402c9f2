// SPDX-License-Identifier: GPL-2.0
/* The memory of the rings, and its mappings in the target and the reader. */
#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/mman.h>
#include <linux/module.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "recording.h"

static unsigned long ring_offset(const struct area *area, u32 index)
{
	return SLEDTRACE_RING_OFFSET(area->nr_rings, area->ring_size, index);
}

static u32 ring_index(const struct area *area, unsigned long offset)
{
	return (offset - ring_offset(area, 0)) / area->ring_size;
}

/* vmalloc_user() aligns to SHMLBA, so that aliasing caches give every mapping one colour. */
static void *ring_memory(struct area *area, u32 index)
{
	struct ring *ring = &area->rings[index];

	lockdep_assert_held(&area->alloc_lock);
	if (!ring->data) {
		/* Pairs with the acquire in area_claim(). */
		smp_store_release(&ring->data, vmalloc_user(area->ring_size));
	}
	if (ring->data && index >= area->nr_reachable)
		WRITE_ONCE(area->nr_reachable, index + 1);
	return ring->data;
}

/* Once this has succeeded, the ring's addresses stay writable for the target's lifetime. */
int area_claim(struct area *area, u32 index)
{
	int err = 0;

	if (READ_ONCE(area->closed))
		return -ESHUTDOWN;
	/* Pairs with the release in ring_memory(). */
	if (smp_load_acquire(&area->rings[index].data))
		return 0;

	mutex_lock(&area->alloc_lock);
	if (area->closed)
		err = -ESHUTDOWN;
	else if (!ring_memory(area, index))
		err = -ENOMEM;
	mutex_unlock(&area->alloc_lock);
	return err;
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
		mutex_lock(&area->alloc_lock);
		memory = ring_memory(area, index);
		mutex_unlock(&area->alloc_lock);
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

static const struct vm_operations_struct area_vm_ops = {
	.fault	= area_fault,
	.close	= area_unmapped,
};

int area_mmap(struct area *area, struct vm_area_struct *vma)
{
	if (!(vma->vm_flags & VM_SHARED) || vma->vm_pgoff ||
	    vma->vm_end - vma->vm_start != area->size)
		return -EINVAL;

	/* VM_IO keeps mlockall() from allocating every ring that could ever be claimed. */
	vm_flags_set(vma, VM_IO | VM_DONTCOPY | VM_DONTEXPAND | VM_DONTDUMP);
	vma->vm_ops = &area_vm_ops;
	vma->vm_private_data = area;
	return 0;
}

static int area_file_mmap(struct file *file, struct vm_area_struct *vma)
{
	return area_mmap(file->private_data, vma);
}

/* msync() comes here, in the thread that called it: a doorbell that needs no descriptor. */
static int area_file_fsync(struct file *file, loff_t start, loff_t end, int datasync)
{
	struct area *area = file->private_data;

	if (!start && end >= ring_offset(area, 0))
		return drain_notice(area);
	if (start < ring_offset(area, 0) || start >= area->size)
		return -EINVAL;
	return drain_doorbell(area, ring_index(area, start), end - start >= PAGE_SIZE);
}

static void area_free(struct area *area)
{
	u32 i;

	for (i = 0; i < area->nr_reachable; i++)
		vfree(area->rings[i].data);
	vfree(area->shared);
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

/* True if the area's addresses are all mapped, from @file or anonymously if that is NULL. */
static bool area_backed_by(struct mm_struct *mm, const struct area *area, const struct file *file)
{
	unsigned long next = area->address, end = area->address + area->size;

	mmap_read_lock(mm);
	while (next < end) {
		struct vm_area_struct *vma = find_vma(mm, next);

		if (!vma || vma->vm_start > next || vma->vm_file != file)
			break;
		next = vma->vm_end;
	}
	mmap_read_unlock(mm);
	return next >= end;
}

static int map_area(struct recording *rec, void *arg)
{
	struct area *area = arg;
	unsigned long address;

	if (!area_backed_by(rec->mm, area, NULL))
		return -EFAULT;
	address = vm_mmap(area->file, area->address, area->size, PROT_READ | PROT_WRITE,
			  MAP_SHARED | MAP_FIXED, 0);
	return IS_ERR_VALUE(address) ? (int)address : 0;
}

static int map_anonymous(unsigned long address, unsigned long size, unsigned long prot)
{
	if (size)
		address = vm_mmap(NULL, address, size, prot,
				  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, 0);
	return IS_ERR_VALUE(address) ? (int)address : 0;
}

/*
 * A thread may be in a hook, about to write to its ring, so the rings that were
 * claimed become anonymous memory. The rest become inaccessible, which takes
 * no memory even under mlockall() and keeps the addresses for the next recording.
 */
static int unmap_area(struct recording *rec, void *arg)
{
	struct area *area = arg;
	unsigned long kept = ring_offset(area, READ_ONCE(area->nr_reachable));

	if (!area_backed_by(rec->mm, area, area->file))
		return -EFAULT;
	return map_anonymous(area->address, kept, PROT_READ | PROT_WRITE) ?:
	       map_anonymous(area->address + kept, area->size - kept, PROT_NONE);
}

static bool request_valid(const struct sledtrace_rings *request)
{
	return !(request->flags & ~(SLEDTRACE_RINGS_FORWARD | SLEDTRACE_RINGS_NO_WAIT)) &&
	       request->nr_rings && request->nr_rings <= SLEDTRACE_MAX_RINGS &&
	       request->nr_inherited <= request->nr_rings &&
	       is_power_of_2(request->ring_size) &&
	       request->ring_size >= SLEDTRACE_AREA_ALIGN && request->ring_size > PAGE_SIZE &&
	       request->ring_size <= SLEDTRACE_MAX_RING_SIZE &&
	       IS_ALIGNED(request->address, SLEDTRACE_AREA_ALIGN) &&
	       target_range_ok(request->address,
			       SLEDTRACE_RING_OFFSET(request->nr_rings, request->ring_size,
						     request->nr_rings));
}

static struct area *area_alloc(const struct sledtrace_rings *request, u32 session)
{
	struct area *area = kvzalloc(struct_size(area, rings, request->nr_rings), GFP_KERNEL);
	u32 i;

	if (!area)
		return NULL;
	area->address = request->address;
	area->session = session;
	area->nr_rings = request->nr_rings;
	area->ring_size = request->ring_size;
	area->flags = request->flags;
	area->nr_reachable = request->nr_inherited;
	area->size = ring_offset(area, area->nr_rings);
	area->reader = current;
	get_task_struct(current);
	mutex_init(&area->alloc_lock);
	init_waitqueue_head(&area->reader_wait);
	init_waitqueue_head(&area->room_wait);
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

	area = area_alloc(request, rec->session);
	if (!area)
		return -ENOMEM;
	area->file = anon_inode_getfile("[sledtrace]", &area_fops, area, O_RDWR);
	if (IS_ERR(area->file)) {
		err = PTR_ERR(area->file);
		area_free(area);
		return err;
	}

	err = target_call(rec, map_area, area);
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
	mutex_lock(&area->alloc_lock);
	WRITE_ONCE(area->closed, true);
	mutex_unlock(&area->alloc_lock);
	wake_up_all(&area->room_wait);
}

void area_destroy(struct recording *rec)
{
	if (!rec->area)
		return;
	target_call(rec, unmap_area, rec->area);
	fput(rec->area->file);
}
