// SPDX-License-Identifier: GPL-2.0
/* Binds a recording to an address space, and runs work inside it. */
#include <linux/pid.h>
#include <linux/random.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/workqueue.h>

#include "recording.h"

static DEFINE_MUTEX(recordings_lock);
static LIST_HEAD(recordings);

/* The main thread may have exited while the others run on. */
static struct mm_struct *get_process_mm(pid_t pid)
{
	struct task_struct *process, *thread;
	struct mm_struct *mm = NULL;

	rcu_read_lock();
	process = pid_task(find_vpid(pid), PIDTYPE_PID);
	if (process) {
		for_each_thread(process, thread) {
			mm = get_task_mm(thread);
			if (mm)
				break;
		}
	}
	rcu_read_unlock();
	return mm;
}

/* Starts at random, since a target remembers the last ID across a reload of the module. */
static u32 next_session(void)
{
	static u32 last;

	lockdep_assert_held(&recordings_lock);
	last = last ? last + 2 : get_random_u32() | 1;
	return last;
}

int target_attach(struct recording *rec, struct sledtrace_attach *request)
{
	struct recording *other;
	struct mm_struct *mm;
	int err = 0;

	if (request->flags || request->reserved)
		return -EINVAL;
	if (rec->mm)
		return -EBADFD;
	mm = get_process_mm(request->pid);
	if (!mm)
		return -ESRCH;

	mutex_lock(&recordings_lock);
	list_for_each_entry(other, &recordings, node) {
		if (other->mm == mm)
			err = -EBUSY;
	}
	if (!err) {
		mmgrab(mm);
		rec->mm = mm;
		rec->session = next_session();
		rec->pid = request->pid;
		request->session = rec->session;
		list_add(&rec->node, &recordings);
	}
	mutex_unlock(&recordings_lock);

	mmput(mm);
	return err;
}

void target_detach(struct recording *rec)
{
	mutex_lock(&recordings_lock);
	list_del(&rec->node);
	mutex_unlock(&recordings_lock);
	mmdrop(rec->mm);
}

/* Under task_lock(), a thread that has the target's memory has neither exited nor called exec. */
int target_action(const struct recording *rec, struct sledtrace_action *request)
{
	struct task_struct *process, *thread;
	int err = -ESRCH;

	if (request->reserved || !request->signal || request->signal > _NSIG)
		return -EINVAL;
	rcu_read_lock();
	process = pid_task(find_vpid(rec->pid), PIDTYPE_PID);
	if (!process)
		goto out;
	for_each_thread(process, thread) {
		task_lock(thread);
		if (thread->mm == rec->mm) {
			struct sighand_struct *sighand = rcu_dereference(thread->sighand);
			struct sigaction *action = &sighand->action[request->signal - 1].sa;

			request->handler = (unsigned long)READ_ONCE(action->sa_handler);
			err = 0;
		}
		task_unlock(thread);
		if (!err)
			break;
	}
out:
	rcu_read_unlock();
	return err;
}

bool target_is_gone(const struct recording *rec)
{
	return !atomic_read(&rec->mm->mm_users);
}

bool target_range_ok(u64 address, u64 size)
{
	return size && address < TASK_SIZE && size <= TASK_SIZE - address &&
	       user_range_ok(u64_to_user_ptr(address), size);
}

struct target_work {
	struct work_struct work;
	struct recording *rec;
	int (*fn)(struct recording *rec, void *arg);
	void *arg;
	int result;
};

static void run_in_target(struct work_struct *work)
{
	struct target_work *call = container_of(work, struct target_work, work);
	struct mm_struct *mm = call->rec->mm;

	if (!mmget_not_zero(mm)) {
		call->result = -ESRCH;
		return;
	}
	kthread_use_mm(mm);
	call->result = call->fn(call->rec, call->arg);
	kthread_unuse_mm(mm);
	mmput(mm);
}

/*
 * Runs @fn with the target's address space as its own. A worker does it: only a
 * kernel thread can borrow an mm, and a tracer with SIGKILL pending could not
 * fault a page in. So @fn is never cut short, whatever happens to the tracer.
 */
int target_call(struct recording *rec, int (*fn)(struct recording *rec, void *arg), void *arg)
{
	struct target_work call = { .rec = rec, .fn = fn, .arg = arg };

	INIT_WORK_ONSTACK(&call.work, run_in_target);
	queue_work(system_dfl_wq, &call.work);
	flush_work(&call.work);
	destroy_work_on_stack(&call.work);
	return call.result;
}

/* Pins a private copy of the page at @address, if it allows @access. Only for target_call(). */
struct page *target_pin(struct mm_struct *mm, unsigned long address, unsigned long access)
{
	struct vm_area_struct *vma;
	struct page *page;
	bool allowed;
	long pinned;

	mmap_read_lock(mm);
	vma = find_vma(mm, address);
	allowed = vma && vma->vm_start <= address &&
		  (vma->vm_flags & (access | VM_MAYSHARE)) == access;
	mmap_read_unlock(mm);
	if (!allowed)
		return ERR_PTR(-EFAULT);

	pinned = pin_user_pages_unlocked(address & PAGE_MASK, 1, &page, FOLL_FORCE | FOLL_WRITE);
	if (pinned != 1)
		return ERR_PTR(pinned == -ENOMEM ? -ENOMEM : -EFAULT);
	return page;
}
