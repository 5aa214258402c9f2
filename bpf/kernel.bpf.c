// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel's side of the watched threads: their absences for --off-cpu, and all the rest for
 * --why. Each start is kept until its end, so that an event is one message, and so that the tool
 * can look at what has not ended. Of other tasks it tells only while a watched thread waits for
 * their CPU. Everything is inlined, since the 32-bit ARM JIT has no calls within a program.
 */
#include "tasks.h"

/* Waking an idle CPU is not worth a message. */
#define LEAST_IDLE_NS		100000

/* Longer than a throttled thread waits beside an idle CPU. */
#define STALE_COUNT_NS		2000000000

/* So many entries of a poll() are looked through, and so many words of a set of select(). */
#define MAX_POLLED		64
#define MAX_SET_WORDS		32

/* The tool sets this: see backend/kernel/fault-cost.c. */
__u64 fault_cost_ns;

struct interrupt_state {
	__u64 from;		/* 0 unless it may have come upon a watched thread */
	__u32 number;
	__u32 kind;
};

/*
 * The lock of the CPU's run queue is held wherever @waiting changes, but for a migration to it.
 * A count that this race has left too high only costs messages, until the CPU is found idle.
 */
struct cpu_state {
	struct interrupt_state hard, soft;
	__u64 task;		/* that has it; 0 until that is known */
	__u64 since;		/* if any is waiting: from when on its run is yet to be reported */
	__u64 joined;		/* when @waiting last grew */
	__u64 waiting;		/* watched threads that are in its queue, and not running */
};

/* The tool sets its size. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__type(key, __u32);
	__type(value, struct cpu_state);
} cpus SEC(".maps");

static __always_inline struct cpu_state *state_of_cpu(__u32 cpu)
{
	return bpf_map_lookup_elem(&cpus, &cpu);
}

static __always_inline void send(void *context, void *message, __u64 size, __u32 loss)
{
	if (bpf_perf_event_output(context, &output, BPF_F_CURRENT_CPU, message, size))
		count(loss);
}

static __always_inline void send_for(void *context, struct thread_state *thread,
				     struct kernel_head *head, __u64 size)
{
	head->pid = thread->absence.head.pid;
	head->tid = thread->absence.head.tid;
	if (head->kind != KERNEL_PRIORITY)
		head->priority = thread->absence.head.priority;
	head->until = bpf_ktime_get_ns();
	thread->last = head->until;
	send(context, head, size, COUNT_LOST_DETAILS);
}

static __always_inline __u32 class_of(__u64 number)
{
	return number < MAX_SYSCALLS ? settings.classes[number] : SYSCALL_OTHER;
}

/* The scheduler. */

static __always_inline void report_run(void *context, struct cpu_state *cpu, __u32 number,
				       __u64 now, __u32 flags)
{
	struct task_message run = {
		.head = { cpu->since, now, .kind = KERNEL_RUN, .flags = flags, .cpu = number },
	};

	if (!cpu->waiting)
		return;
	describe(&run.task, cpu->task);
	if (run.task.flags && (run.task.tid || now - cpu->since >= LEAST_IDLE_NS))
		send(context, &run, sizeof(run), COUNT_LOST_DETAILS);
	if (flags & KERNEL_IS_OPEN)
		return;
	cpu->since = now;
	if (!run.task.tid && now - cpu->joined > STALE_COUNT_NS)
		cpu->waiting = 0;
}

static __always_inline void join_queue(struct thread_state *thread, struct cpu_state *cpu,
				       __u64 now)
{
	if (!cpu || thread->is_counted)
		return;
	thread->is_counted = 1;
	cpu->joined = now;
	if (!cpu->waiting++)
		cpu->since = now;
}

static __always_inline void leave_queue(struct thread_state *thread, struct cpu_state *cpu)
{
	if (cpu && thread->is_counted && cpu->waiting)
		cpu->waiting--;
	thread->is_counted = 0;
}

static __always_inline void report_absence(void *context, struct absence *absence, __u64 now)
{
	absence->head.until = now;
	send(context, absence,
	     settings.why ? sizeof(*absence) : __builtin_offsetof(struct absence, waker),
	     COUNT_LOST);
}

/* Of a thread that gives up its CPU and was not preempted in the kernel. */
static __always_inline int goes_to_sleep(const struct thread_state *thread)
{
	const struct kernel_head *call = &thread->syscall.head;

	return call->from ? class_of(call->number) != SYSCALL_YIELD : thread->fault.head.from != 0;
}

/* Clang 23 would test two pointers by one OR, which the verifier refuses. */
static __always_inline int is_found(const void *pointer)
{
	int found = pointer != NULL;

	asm volatile("" : "+r" (found));
	return found;
}

SEC("raw_tp/sched_switch")
int on_switch(struct bpf_raw_tracepoint_args *context)
{
	__u64 preempt = context->args[0], previous = context->args[1], next = context->args[2];
	__u64 ids = bpf_get_current_pid_tgid(), now;
	struct thread_state *leaving = may_be_watched(ids) ? watched_thread(previous, ids) : NULL;
	struct thread_state *coming = find_thread(next);
	struct cpu_state *cpu = NULL;
	__u32 number = 0;

	if (settings.why) {
		number = bpf_get_smp_processor_id();
		cpu = state_of_cpu(number);
	}
	now = is_found(leaving) || is_found(coming) || (cpu && cpu->waiting) ? bpf_ktime_get_ns() : 0;
	if (cpu) {
		cpu->task = previous;
		if (now)
			report_run(context, cpu, number, now, 0);
		cpu->task = next;
		/* Under PREEMPT_RT, a soft interrupt can lose its CPU. */
		cpu->soft.kind = INTERRUPT_NONE;
	}
	if (coming && coming->absence.head.from) {
		if (coming->absence.head.cpu != UNKNOWN_CPU)
			leave_queue(coming, cpu);
		/* A wake-up that was seen to begin counts, even if its end was not seen. */
		if (coming->waking && !coming->absence.woken) {
			coming->absence.woken = coming->waking;
			coming->waking = 0;
		}
		coming->absence.head.cpu = number;
		report_absence(context, &coming->absence, now);
		coming->absence.head.from = 0;
		coming->last = now;
	}
	if (!leaving || leaving->has_exited)
		return 0;
	leaving->absence.head.from = now;
	leaving->absence.head.kind = preempt ? KERNEL_RUNNABLE : KERNEL_BLOCKED;
	leaving->absence.head.flags = 0;
	leaving->absence.head.cpu = number;
	leaving->absence.woken = 0;
	if (!settings.why)
		return 0;
	leaving->absence.head.priority = priority_of(previous, EFFECTIVE_PRIORITY);
	if (preempt || !goes_to_sleep(leaving))
		join_queue(leaving, cpu, now);
	return 0;
}

/* One that has slept since before the watch began has not been current. */
static __always_inline struct thread_state *adopt_sleeper(__u64 task, __u32 kernel_tid)
{
	struct watched_key key = { INDEX_OF_SLEEPERS, kernel_tid };
	struct watched_ids *ids = bpf_map_lookup_elem(&processes, &key);
	struct thread_state *thread = ids ? adopt(task, kernel_tid, ids->pid, ids->tid) : NULL;

	if (!thread)
		return NULL;
	bpf_map_delete_elem(&processes, &key);
	thread->absence.head.from = LONG_AGO;
	thread->absence.woken = bpf_ktime_get_ns();
	thread->absence.head.cpu = UNKNOWN_CPU;
	return thread;
}

/* This runs in the waker's context, perhaps before the thread has even left its CPU. */
SEC("raw_tp/sched_waking")
int on_waking(struct bpf_raw_tracepoint_args *context)
{
	__u64 task = context->args[0], ids = settings.task.ids ? ids_of(task) : 0;
	const struct interrupt_state *interrupt;
	struct thread_state *thread;
	struct cpu_state *cpu;

	if (ids && !may_be_watched(ids))
		return 0;
	thread = find_thread(task) ?: adopt_sleeper(task, ids);
	cpu = state_of_cpu(bpf_get_smp_processor_id());
	if (!thread || !cpu)
		return 0;
	thread->waking = bpf_ktime_get_ns();
	interrupt = cpu->hard.kind ? &cpu->hard : &cpu->soft;
	thread->absence.head.detail = interrupt->kind;
	thread->absence.head.number = interrupt->number;
	describe(&thread->absence.waker, current_task());
	return 0;
}

SEC("raw_tp/sched_wakeup")
int on_wakeup(struct bpf_raw_tracepoint_args *context)
{
	struct thread_state *thread = find_thread(context->args[0]);
	__u64 woken;

	if (!thread)
		return 0;
	woken = settings.why ? thread->waking ?: bpf_ktime_get_ns() : LONG_AGO;
	if (!thread->waking)
		thread->absence.waker.flags = 0;
	thread->waking = 0;
	if (!thread->absence.head.from)
		return 0;
	thread->absence.woken = woken;
	if (settings.why)
		join_queue(thread, state_of_cpu(thread->absence.head.cpu), woken);
	return 0;
}

/*
 * This runs in the creator's context. A new thread's ID is known only in the outermost namespace,
 * and its queue only if there is just one.
 */
SEC("raw_tp/sched_wakeup_new")
int on_new_task(struct bpf_raw_tracepoint_args *context)
{
	const struct thread_state *creator = known_current_thread();
	__u64 task = context->args[0], ids, now;
	struct thread_state *thread;

	if (!creator || !settings.task.ids || creator->kernel_tid != creator->absence.head.tid)
		return 0;
	ids = ids_of(task);
	if (ids >> 32 != bpf_get_current_pid_tgid() >> 32 || creator->absence.head.pid != ids >> 32)
		return 0;
	thread = adopt(task, ids, ids >> 32, ids);
	if (!thread)
		return 0;
	now = bpf_ktime_get_ns();
	thread->absence.head.from = now;
	thread->absence.head.kind = KERNEL_RUNNABLE;
	thread->absence.head.flags = KERNEL_IS_WOKEN;
	thread->absence.head.cpu = state_of_cpu(1) ? UNKNOWN_CPU : 0;
	join_queue(thread, state_of_cpu(thread->absence.head.cpu), now);
	return 0;
}

/* For a thread that is waiting for a CPU, one absence ends here and another begins. */
SEC("raw_tp/sched_migrate_task")
int on_migrate(struct bpf_raw_tracepoint_args *context)
{
	struct thread_state *thread = find_thread(context->args[0]);
	struct kernel_head *head;
	struct cpu_state *cpu;
	__u64 now;

	if (!thread)
		return 0;
	head = &thread->absence.head;
	cpu = thread->is_counted ? state_of_cpu(head->cpu) : NULL;
	if (!cpu) {
		head->cpu = context->args[1];
		return 0;
	}
	now = bpf_ktime_get_ns();
	if (!thread->waking) {
		report_run(context, cpu, head->cpu, now, 0);
		report_absence(context, &thread->absence, now);
		if (head->kind == KERNEL_BLOCKED && thread->absence.woken)
			head->flags = KERNEL_IS_WOKEN;
		head->kind = KERNEL_RUNNABLE;
		head->from = now;
	}
	leave_queue(thread, cpu);
	head->cpu = context->args[1];
	join_queue(thread, state_of_cpu(head->cpu), now);
	return 0;
}

/* The task has its old priority still. */
SEC("raw_tp/sched_pi_setprio")
int on_inheritance(struct bpf_raw_tracepoint_args *context)
{
	struct task_message message = { .head = { .kind = KERNEL_PRIORITY, .cpu = UNKNOWN_CPU } };
	struct thread_state *thread = find_thread(context->args[0]);

	if (!thread)
		return 0;
	describe(&message.task, context->args[1]);
	message.head.priority = priority_of(context->args[0], NORMAL_PRIORITY);
	if (message.task.flags && message.task.priority < message.head.priority)
		message.head.priority = message.task.priority;
	else
		message.task.flags = 0;
	send_for(context, thread, &message.head, sizeof(message));
	return 0;
}

SEC("raw_tp/sched_process_exit")
int on_exit(struct bpf_raw_tracepoint_args *context)
{
	struct thread_state *thread = find_thread(context->args[0]);

	if (thread)
		thread->has_exited = 1;
	return 0;
}

/* The next task at this address may be anybody's. */
SEC("raw_tp/sched_process_free")
int on_free(struct bpf_raw_tracepoint_args *context)
{
	__u64 task = context->args[0];

	bpf_map_delete_elem(&threads, &task);
	return 0;
}

/* The tool runs this for each CPU, to learn of a task that has yet to give it up. */
SEC("raw_tp")
int show_run(struct bpf_raw_tracepoint_args *context)
{
	struct cpu_state *cpu = state_of_cpu(context->args[0]);

	if (cpu)
		report_run(context, cpu, context->args[0], bpf_ktime_get_ns(), KERNEL_IS_OPEN);
	return 0;
}

/* System calls. */

static __always_inline void *argument(const struct syscall_message *call, int index)
{
	const void *place = (const void *)call->registers + settings.argument_offsets[index];

	if (settings.task.word_size == sizeof(__u32))
		return (void *)(__u64)*(const __u32 *)place;
	return (void *)(*(const __u64 *)place & settings.address_mask);
}

SEC("raw_tp/sys_enter")
int on_syscall(struct bpf_raw_tracepoint_args *context)
{
	struct thread_state *thread = current_thread();
	struct syscall_message *call;
	__u32 class;

	if (!thread)
		return 0;
	call = &thread->syscall;
	class = class_of(context->args[1]);
	thread->fault.head.from = 0;
	call->head.from = class == SYSCALL_IGNORED ? 0 : bpf_ktime_get_ns();
	thread->last = call->head.from ?: thread->last;
	/* What a signal or a stop has interrupted goes on as the call that it was. */
	if (class == SYSCALL_IGNORED || (class == SYSCALL_RESTART && call->head.kind))
		goto out;
	call->head.kind = KERNEL_SYSCALL;
	call->head.number = context->args[1];
	call->head.fd = 0;
	bpf_probe_read_kernel(call->registers, settings.registers_size,
			      (void *)(context->args[0] + settings.registers_offset));
	if (class == SYSCALL_FUTEX || class == SYSCALL_POLL)
		bpf_probe_read_user(call->words, sizeof(call->words), argument(call, 0));
	if (class == SYSCALL_SELECT) {
		bpf_probe_read_user(call->words, sizeof(call->words) / 2, argument(call, 1));
		bpf_probe_read_user(call->words + NR_SET_WORDS, sizeof(call->words) / 2,
				    argument(call, 2));
	}
out:
	thread->knows_syscalls = 1;
	return 0;
}

/* By now the kernel has brought the path's page in. */
static __always_inline void send_with_path(void *context, struct thread_state *thread,
					   const void *path)
{
	struct {
		struct syscall_message call;
		char path[MAX_KERNEL_TEXT];
	} message;
	__u64 size = bpf_probe_read_user_str(message.path, sizeof(message.path), path);

	message.call = thread->syscall;
	if (size >= sizeof(message.path))
		size = 0;
	message.call.head.detail = !!size;
	send_for(context, thread, &message.call.head, sizeof(message.call) + size);
}

/* This and the next return 1 + a descriptor, or 0. */
static __always_inline __u32 first_ready_entry(const struct syscall_message *call)
{
	const void *entries = argument(call, 0);
	__u32 count = (__u64)argument(call, 1);

#pragma nounroll
	for (__u64 i = 0; i < MAX_POLLED && i < count; i++) {
		struct {
			__s32 fd;
			__u16 events, revents;
		} entry;

		bpf_probe_read_user(&entry, sizeof(entry), entries + i * sizeof(entry));
		if (entry.revents)
			return entry.fd + 1;
	}
	return 0;
}

static __always_inline __u32 first_ready_bit(const struct syscall_message *call)
{
	const __u32 *readable = argument(call, 1), *writable = argument(call, 2);
	__u32 count = (__u64)argument(call, 0), ready = 0, fd;

#pragma nounroll
	for (fd = 0; fd < 32 * MAX_SET_WORDS && fd < count; fd += 32) {
		__u32 words[2] = {};

		if (readable)
			bpf_probe_read_user(&words[0], sizeof(words[0]), readable + fd / 32);
		if (writable)
			bpf_probe_read_user(&words[1], sizeof(words[1]), writable + fd / 32);
		ready = words[0] | words[1];
		if (ready)
			break;
	}
	if (!ready)
		return 0;
	/* The ones up to its lowest are counted with no branch, for the verifier's sake. */
	ready ^= ready - 1;
	ready -= ready >> 1 & 0x55555555;
	ready = (ready & 0x33333333) + (ready >> 2 & 0x33333333);
	return fd + (((ready + (ready >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24);
}

SEC("raw_tp/sys_exit")
int on_return(struct bpf_raw_tracepoint_args *context)
{
	struct thread_state *thread = current_thread();
	struct syscall_message *call;
	__u32 class;

	if (!thread)
		return 0;
	call = &thread->syscall;
	if (!thread->knows_syscalls) {
		thread->knows_syscalls = 1;
		call->head.from = LONG_AGO;
		call->head.number = MAX_SYSCALLS;
		call->head.kind = KERNEL_SYSCALL;
	}
	if (!call->head.from)
		return 0;
	class = class_of(call->head.number);
	call->result = context->args[1];
	if (class == SYSCALL_PIPE)
		bpf_probe_read_user(call->words, 2 * sizeof(__u32), argument(call, 0));
	if ((class == SYSCALL_POLL || class == SYSCALL_SELECT) && (__s32)call->result > 0)
		call->head.fd = class == SYSCALL_POLL ? first_ready_entry(call) :
							first_ready_bit(call);
	if (class >= SYSCALL_PATH)
		send_with_path(context, thread,
			       class >= SYSCALL_PATH_AT ? argument(call, 1) : argument(call, 0));
	else
		send_for(context, thread, &call->head,
			 __builtin_offsetof(struct syscall_message,
					    registers) + settings.registers_size);
	if (call->head.from == LONG_AGO)
		call->head.kind = 0;
	call->head.from = 0;
	thread->fault.head.from = 0;
	return 0;
}

/* Page faults. The kernel counts each as it begins, and again as minor or major once it is done. */

SEC("perf_event")
int on_fault(void *context)
{
	__u64 address = *(volatile __u64 *)(context + FAULT_ADDRESS_MARK);
	struct thread_state *thread = current_thread();

	if (thread) {
		thread->fault.head.from = start_of_fault(bpf_ktime_get_ns(), thread->last,
							 fault_cost_ns);
		thread->fault.head.kind = KERNEL_FAULT;
		thread->fault.address = address;
	}
	return 0;
}

static __always_inline int end_fault(void *context, __u32 flags)
{
	struct thread_state *thread = known_current_thread();

	if (thread && thread->fault.head.from) {
		thread->fault.head.flags = flags;
		send_for(context, thread, &thread->fault.head, sizeof(thread->fault));
		thread->fault.head.from = 0;
	}
	return 0;
}

SEC("perf_event")
int on_minor_fault(void *context)
{
	return end_fault(context, 0);
}

SEC("perf_event")
int on_major_fault(void *context)
{
	return end_fault(context, KERNEL_IS_MAJOR);
}

/* Interrupts. A hard one can come upon a soft one, and no other upon either. */

static __always_inline int begin_interrupt(__u32 kind, __u32 number)
{
	struct cpu_state *cpu = state_of_cpu(bpf_get_smp_processor_id());
	struct interrupt_state *interrupt;

	if (!cpu)
		return 0;
	interrupt = kind == INTERRUPT_SOFT ? &cpu->soft : &cpu->hard;
	interrupt->kind = kind;
	interrupt->number = number;
	interrupt->from = may_be_watched(bpf_get_current_pid_tgid()) ? bpf_ktime_get_ns() : 0;
	if (kind != INTERRUPT_SOFT && !cpu->task)
		cpu->task = current_task();
	return 0;
}

static __always_inline int end_interrupt(void *context, int is_soft)
{
	__u32 number = bpf_get_smp_processor_id();
	struct cpu_state *cpu = state_of_cpu(number);
	struct interrupt_state *interrupt;
	struct thread_state *thread;

	if (!cpu)
		return 0;
	interrupt = is_soft ? &cpu->soft : &cpu->hard;
	thread = interrupt->kind && interrupt->from ? find_thread(current_task()) : NULL;
	if (thread) {
		struct kernel_head head = {
			.from = interrupt->from, .kind = KERNEL_INTERRUPT, .cpu = number,
			.detail = interrupt->kind, .number = interrupt->number,
		};

		thread->absence.head.priority = priority_of(current_task(), EFFECTIVE_PRIORITY);
		send_for(context, thread, &head, sizeof(head));
	}
	interrupt->kind = INTERRUPT_NONE;
	return 0;
}

SEC("raw_tp/irq_handler_entry")
int on_irq(struct bpf_raw_tracepoint_args *context)
{
	return begin_interrupt(INTERRUPT_HARD, context->args[0]);
}

SEC("raw_tp")
int on_timer_vector(struct bpf_raw_tracepoint_args *context)
{
	return begin_interrupt(INTERRUPT_TIMER, context->args[0]);
}

SEC("raw_tp")
int on_other_vector(struct bpf_raw_tracepoint_args *context)
{
	return begin_interrupt(INTERRUPT_OTHER, context->args[0]);
}

SEC("raw_tp/irq_handler_exit")
int on_irq_exit(void *context)
{
	return end_interrupt(context, 0);
}

SEC("raw_tp/softirq_entry")
int on_softirq(struct bpf_raw_tracepoint_args *context)
{
	return begin_interrupt(INTERRUPT_SOFT, context->args[0]);
}

SEC("raw_tp/softirq_exit")
int on_softirq_exit(void *context)
{
	return end_interrupt(context, 1);
}
