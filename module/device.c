// SPDX-License-Identifier: GPL-2.0
/* /dev/sledtrace: checks who is asking, and undoes everything when the file is closed. */
#include <linux/capability.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "recording.h"

union request {
	u64 clock_scale;
	u32 version;
	struct sledtrace_action action;
	struct sledtrace_attach attach;
	struct sledtrace_map map;
	struct sledtrace_rings rings;
	struct sledtrace_patches patches;
	struct sledtrace_pauses pauses;
	struct sledtrace_range range;
	struct sledtrace_releases releases;
	struct sledtrace_start start;
	struct sledtrace_status status;
};

/* The hooks go quiet together, before the first of them is removed. */
static void recording_stop(struct recording *rec)
{
	rec->stopped = true;
	gate_close(rec);
	if (rec->area)
		area_close(rec->area);
	patch_restore(rec);
}

static int change_target(struct recording *rec, unsigned int cmd, union request *request)
{
	if (rec->stopped)
		return -EBADFD;

	switch (cmd) {
	case SLEDTRACE_IOC_MAP:
		return map_install(rec, &request->map);
	case SLEDTRACE_IOC_RINGS:
		return area_create(rec, &request->rings);
	case SLEDTRACE_IOC_PATCH:
		return patch_apply(rec, &request->patches);
	case SLEDTRACE_IOC_FORGET:
		return patch_forget(rec, &request->range);
	default:
		return gate_open(rec, &request->start);
	}
}

static int hold_counter(struct recording *rec)
{
	int err = rec->has_counter ? 0 : counter_get();

	/* Pairs with the acquire in device_mmap(). */
	smp_store_release(&rec->has_counter, !err);
	return err;
}

static int dispatch(struct recording *rec, unsigned int cmd, union request *request)
{
	switch (cmd) {
	case SLEDTRACE_IOC_VERSION:
		request->version = SLEDTRACE_ABI_VERSION;
		return 0;
	case SLEDTRACE_IOC_COUNTER:
		return hold_counter(rec);
	case SLEDTRACE_IOC_ATTACH:
		return target_attach(rec, &request->attach);
	case SLEDTRACE_IOC_MAP:
	case SLEDTRACE_IOC_RINGS:
	case SLEDTRACE_IOC_PATCH:
	case SLEDTRACE_IOC_FORGET:
	case SLEDTRACE_IOC_START:
		return rec->mm ? change_target(rec, cmd, request) : -EBADFD;
	case SLEDTRACE_IOC_STOP:
		if (!rec->mm)
			return -EBADFD;
		recording_stop(rec);
		return 0;
	case SLEDTRACE_IOC_RELEASE:
		return rec->mm ? release_memory(rec, &request->releases) : -EBADFD;
	case SLEDTRACE_IOC_STATUS:
		if (!rec->mm)
			return -EBADFD;
		request->status.stall_ns = rec->stall_ns;
		request->status.flags = target_is_gone(rec) ? SLEDTRACE_STATUS_GONE : 0;
		return 0;
	case SLEDTRACE_IOC_ACTION:
		return rec->mm ? target_action(rec, &request->action) : -EBADFD;
	case SLEDTRACE_IOC_PAUSES:
		if (!rec->mm)
			return -EBADFD;
		request->pauses = rec->pauses;
		rec->pauses.count = 0;
		return 0;
	case SLEDTRACE_IOC_CLOCK:
		if (!rec->area || rec->gate_size)
			return -EBADFD;
		rec->area->clock_scale = request->clock_scale;
		return 0;
	case SLEDTRACE_IOC_FLUSH:
		return rec->area ? drain_flush(rec->area) : -EBADFD;
	case SLEDTRACE_IOC_PROGRESS:
		if (!rec->area)
			return -EBADFD;
		drain_progress(rec->area);
		return 0;
	default:
		return -ENOTTY;
	}
}

static long device_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct recording *rec = file->private_data;
	void __user *user = (void __user *)arg;
	size_t size = _IOC_SIZE(cmd);
	union request request;
	int err;

	/* Checked again, because the file may have been passed on or privileges dropped. */
	if (!capable(CAP_SYS_PTRACE))
		return -EPERM;
	if (size > sizeof(request))
		return -ENOTTY;

	memset(&request, 0, sizeof(request));
	if ((_IOC_DIR(cmd) & _IOC_WRITE) && copy_from_user(&request, user, size))
		return -EFAULT;

	if (mutex_lock_killable(&rec->lock))
		return -EINTR;
	err = dispatch(rec, cmd, &request);
	mutex_unlock(&rec->lock);

	if (!err && (_IOC_DIR(cmd) & _IOC_READ) && copy_to_user(user, &request, size))
		return -EFAULT;
	return err;
}

static struct area *area_of(struct file *file)
{
	struct recording *rec = file->private_data;

	/* Pairs with the release in area_create(). */
	return smp_load_acquire(&rec->area);
}

static __poll_t device_poll(struct file *file, poll_table *table)
{
	struct area *area = area_of(file);

	return area ? drain_poll(area, file, table) : EPOLLERR;
}

static int device_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct recording *rec = file->private_data;
	struct area *area = area_of(file);

	if (!capable(CAP_SYS_PTRACE))
		return -EPERM;
	/* Pairs with the release in hold_counter(). */
	if (smp_load_acquire(&rec->has_counter) &&
	    vma->vm_pgoff == SLEDTRACE_AREA_ALIGN >> PAGE_SHIFT)
		return counter_mmap(vma);
	return area ? area_mmap(area, vma) : -EBADFD;
}

static int device_open(struct inode *inode, struct file *file)
{
	struct recording *rec;

	if (!capable(CAP_SYS_PTRACE))
		return -EPERM;

	rec = kzalloc(sizeof(*rec), GFP_KERNEL);
	if (!rec)
		return -ENOMEM;
	mutex_init(&rec->lock);
	INIT_LIST_HEAD(&rec->patch_sets);
	file->private_data = rec;
	return nonseekable_open(inode, file);
}

static int device_release(struct inode *inode, struct file *file)
{
	struct recording *rec = file->private_data;

	if (rec->mm) {
		recording_stop(rec);
		area_destroy(rec);
		target_detach(rec);
	}
	if (rec->has_counter)
		counter_put();
	kfree(rec);
	return 0;
}

static const struct file_operations device_fops = {
	.owner		= THIS_MODULE,
	.open		= device_open,
	.release	= device_release,
	.unlocked_ioctl	= device_ioctl,
	.compat_ioctl	= device_ioctl,
	.poll		= device_poll,
	.mmap		= device_mmap,
};

static struct miscdevice device = {
	.minor	= MISC_DYNAMIC_MINOR,
	.name	= "sledtrace",
	.fops	= &device_fops,
	.mode	= 0600,
};
module_misc_device(device);

struct device *sledtrace_device(void)
{
	return device.this_device;
}

MODULE_DESCRIPTION("Hooks the functions of a running process for sledtrace");
MODULE_LICENSE("GPL");
