// SPDX-License-Identifier: GPL-2.0
/*
 * The thread is pointed at the routine of arch/remote.h, and left there for as long as it
 * blocks. Its list has up to three steps, each a call and an exit:
 *
 *   ppoll()		waits for the file, for what is left of the file's own timeout
 *   the call		for the rest of the buffer in which it was cut, or of its time
 *   the call		for the buffers after that one
 *
 * Each exit adds what had been done before its step, so the program gets one result.
 * If another stop cuts a step short, a new list replaces the old, so they do not nest.
 */
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <poll.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "proc/procfs.h"
#include "ptrace/lasting.h"
#include "ptrace/memory.h"
#include "ptrace/resume.h"
#include "ptrace/seccomp.h"
#include "util/alloc.h"
#include "util/log.h"
#include "util/map.h"
#include "util/now.h"

/* On the thread's stack, beneath the frame. */
struct resumption {
	struct remote_call list[MAX_RESUMED_ENTRIES];
	struct remote_call original;
	unsigned long goal;
	unsigned long frame;
	union {
		long narrow[2];
		s64 wide[2];
	} timeout;
	struct ring_wait ring;
	struct pollfd files[2];
	struct iovec piece;
	struct msghdr messages[2];
} __aligned(16);

struct call_list_builder {
	const struct tracee *thread;
	struct resumption plan;
	struct wait wait;
	unsigned long address;	/* of the plan */
	unsigned long done;
	size_t count;		/* of entries */
};

#define remote_address(builder, member) ((builder)->address + offsetof(struct resumption, member))

/* What a followed thread goes back to through @frame. */
struct way_back {
	unsigned long frame;
	struct regs regs;
};

static struct map ways_back;
static unsigned int nr_resumed;
static const char *cut_call;

unsigned int count_resumed_calls(void)
{
	return nr_resumed;
}

void warn_of_cut_calls(void)
{
	const char *name = __atomic_exchange_n(&cut_call, NULL, __ATOMIC_RELAXED);

	if (name)
		log_warn("a stop made %s() return less, or later, than it would have\n"
			 "the thread's seccomp filter or stack did not let it resume the call", name);
}

/* Those of a followed process are read only when they are needed. */
static const struct process *with_mappings(const struct process *process)
{
	if (!process->nr_mappings)
		process__refresh((struct process *)process);
	return process;
}

bool tracee__may_change_timeout(const struct tracee *tracee, const struct wait *wait, u64 pc)
{
	const struct mapping *code;

	if (!wait->type->timeout || wait->type->time_form != TIME_MS)
		return false;
	code = process__mapping_at(with_mappings(tracee->process), pc);
	return code && is_c_library(code);
}

static u64 time_until(u64 deadline)
{
	u64 now = now_ns();

	return deadline > now ? deadline - now : 0;
}

unsigned long milliseconds_until(u64 deadline)
{
	return (time_until(deadline) + NSEC_PER_MSEC - 1) / NSEC_PER_MSEC;
}

/* A filter that cannot be read is taken for ours if it may be; we make such calls ourselves. */
static bool filters_allow(const struct tracee *thread, const struct remote_call *call, long own_call)
{
	struct sock_filter *code;
	bool allowed = true;
	int length = 0;
	u64 ours;

	if (!procfs_status(thread->tid, "Seccomp", 0))
		return true;
	code = zalloc(BPF_MAXINSNS, sizeof(*code));
	for (unsigned long index = 0; allowed && length >= 0; index++) {
		length = tracee__request(thread, PTRACE_SECCOMP_GET_FILTER, index, (unsigned long)code);
		allowed = length < 0 || filter_allows(code, length, remote.audit_arch, call);
	}
	free(code);
	if (!allowed || length == -ENOENT || call->number == own_call)
		return allowed;
	ours = procfs_status(getpid(), "Seccomp_filters", 0);
	return ours && ours == procfs_status(thread->tid, "Seccomp_filters", 0);
}

static void add_call(struct call_list_builder *builder, const struct remote_call *call)
{
	struct remote_call *entry = &builder->plan.list[builder->count];

	*entry = *call;
	/* The result is not needed there, and the call must stay as it is in case it restarts. */
	entry->result_at = remote_address(builder, original.result_at);
	builder->count++;
}

/* Returns the arguments of the exit, which the list goes past if the result is @expected. */
static unsigned long *add_step(struct call_list_builder *builder, const struct remote_call *call,
			       unsigned long expected)
{
	struct remote_call *exit;

	add_call(builder, call);
	exit = &builder->plan.list[builder->count++];
	*exit = (struct remote_call){
		.args = {
			[EXIT_UNLESS] = expected,
			[EXIT_ERROR] = builder->done,
			[EXIT_ADD] = builder->done,
			[EXIT_GAP] = builder->plan.frame - builder->address -
				     builder->count * sizeof(*exit),
			[EXIT_OWNER] = builder->address,
		},
		.number = 1,
	};
	return exit->args;
}

static unsigned long add_timeout(struct call_list_builder *builder, enum time_form form)
{
	u64 left = time_until(builder->thread->deadline);

	if (form == TIME_MS)
		return milliseconds_until(builder->thread->deadline);
	if (form == TIME_64) {
		builder->plan.timeout.wide[0] = (s64)(left / NSEC_PER_SEC);
		builder->plan.timeout.wide[1] = (s64)(left % NSEC_PER_SEC);
	} else {
		builder->plan.timeout.narrow[0] = (long)(left / NSEC_PER_SEC);
		builder->plan.timeout.narrow[1] = (long)(left % NSEC_PER_SEC);
	}
	return remote_address(builder, timeout);
}

/*
 * Like a transfer that is under way, ppoll() ends at any handler, even with SA_RESTART.
 * And such a send leaves its socket's error for the next call, where a new one would take
 * it or raise SIGPIPE; the second entry is ready only then, and so ends the list.
 */
static bool add_poll(struct call_list_builder *builder)
{
	const struct wait *wait = &builder->wait;
	int fd = (int)call_arg(&builder->plan.original, wait->type->fd);
	bool timed = builder->thread->deadline;
	struct remote_call poll = {
		.args = {
			remote_address(builder, files),
			builder->done && wait->socket && wait->type->events == POLLOUT ? 2 : 1,
			timed ? add_timeout(builder, TIME_LONGS) : 0, 0, sizeof(u64),
		},
		.number = __NR_ppoll,
	};
	unsigned long *exit;

	if (!timed && !wait->pollable)
		return true;
	if (!filters_allow(builder->thread, &poll, -1) ||
	    procfs_limit(builder->thread->tid, "Max open files", 0) < poll.args[1])
		return !timed || builder->done;
	builder->plan.files[0] = (struct pollfd){ .fd = fd, .events = wait->type->events };
	builder->plan.files[1] = (struct pollfd){ .fd = fd };
	exit = add_step(builder, &poll, 1);
	exit[EXIT_CLEAR] = ~0UL;
	exit[EXIT_ADD] = builder->done ?: (unsigned long)wait->expired;
	return true;
}

static void add_buffers(struct call_list_builder *builder, struct remote_call *call,
			unsigned int index,
			unsigned long vector, size_t count, unsigned long expected)
{
	struct msghdr *message = &builder->plan.messages[index];
	struct remote_call step = *call;

	step.args[1] = vector;
	if (builder->wait.type->shape == SHAPE_VECTOR) {
		step.args[2] = count;
	} else {
		/* The address and the control messages have gone with the first part. */
		*message = (struct msghdr){ .msg_iov = (void *)vector, .msg_iovlen = count };
		step.args[1] = remote_address(builder, messages) + index * sizeof(*message);
		if (expected)
			step.args[2] &= ~(MSG_OOB | MSG_EOR);
	}
	add_step(builder, &step, expected);
	builder->done += expected;
}

/* The program's array is left as it is, and is too long to copy to a stack that may be small. */
static bool add_vector(struct call_list_builder *builder, struct remote_call *call)
{
	unsigned long address, skipped = builder->done, left = builder->wait.goal - builder->done;
	struct iovec *piece = &builder->plan.piece;
	size_t count, i = 0;
	struct iovec *vector = wait__read_vector(&builder->wait, builder->thread,
						 &builder->plan.original, &address, &count);

	while (i < count && skipped >= vector[i].iov_len)
		skipped -= vector[i++].iov_len;
	piece->iov_base = (void *)((unsigned long)vector[i].iov_base + skipped);
	piece->iov_len = min(vector[i].iov_len - skipped, left);
	free(vector);
	if (i++ == count)
		return false;
	add_buffers(builder, call, 0, remote_address(builder, piece), 1,
		    piece->iov_len < left ? piece->iov_len : 0);
	if (piece->iov_len < left)
		add_buffers(builder, call, 1, address + i * sizeof(*vector), count - i, 0);
	return true;
}

static bool add_ring(struct call_list_builder *builder, struct remote_call *call)
{
	struct ring_wait *ring = &builder->plan.ring;

	if (builder->thread->deadline) {
		if (process__read(builder->thread->process, call->args[4], ring, sizeof(*ring)))
			return false;
		ring->timeout = add_timeout(builder, TIME_64);
		call->args[4] = remote_address(builder, ring);
	}
	if (builder->done)
		call->args[1] = 0;
	add_step(builder, call, 0);
	return true;
}

/* Makes @call ask for what is left. */
static void advance(const struct call_list_builder *builder, struct remote_call *call)
{
	const struct call_type *type = builder->wait.type;
	unsigned long done = builder->done;

	if (type->flags && type->events == POLLOUT)
		call_arg(call, type->flags) = (call_arg(call, type->flags) & ~MSG_FASTOPEN) | MSG_NOSIGNAL;
	if (type->shape == SHAPE_EVENTS) {
		call->args[1] -= done;
		call->args[2] -= done;
		call->args[3] += done * sizeof(struct io_event);
	} else if (type->shape != SHAPE_VECTOR && type->count) {
		call_arg(call, type->count) = builder->wait.goal - done;
		if (type->data)
			call_arg(call, type->data) +=
				done * (type->shape == SHAPE_MESSAGES ? sizeof(struct mmsghdr) : 1);
	}
	/* It would have returned, and not waited, once its pipe was empty. */
	if (type->number == __NR_splice)
		call->args[5] |= SPLICE_F_NONBLOCK;
	if (type->number == __NR_recvfrom)
		call->args[4] = call->args[5] = 0;
}

static bool build(struct call_list_builder *builder)
{
	const struct call_type *type = builder->wait.type;
	struct remote_call call = builder->plan.original;

	builder->plan.goal = builder->wait.goal;
	/* The kernel has kept the interruption as the socket's error. Asking for no message takes it. */
	if (builder->done && type->shape == SHAPE_MESSAGES && type->events == POLLIN)
		add_call(builder, &(struct remote_call){ { call.args[0] }, call.number, 0 });
	if (builder->wait.file_timeout && !add_poll(builder))
		return false;
	if (builder->done)
		advance(builder, &call);
	if (type->timeout && builder->thread->deadline)
		call_arg(&call, type->timeout) = add_timeout(builder, type->time_form);

	if (type->shape == SHAPE_RING)
		return add_ring(builder, &call);
	if (builder->done && (type->shape == SHAPE_VECTOR || type->shape == SHAPE_MESSAGE))
		return add_vector(builder, &call);
	add_step(builder, &call, 0);
	return true;
}

static bool is_allowed(const struct call_list_builder *builder)
{
	static const struct remote_call sigreturn = {
		.args = { ANY_ARG, ANY_ARG, ANY_ARG, ANY_ARG, ANY_ARG, ANY_ARG },
		.number = __NR_rt_sigreturn,
	};

	for (size_t i = 0; i < builder->count; i++) {
		const struct remote_call *call = &builder->plan.list[i];

		if (call->result_at && !filters_allow(builder->thread, call, builder->plan.original.number))
			return false;
	}
	return !remote.uses_sigreturn || filters_allow(builder->thread, &sigreturn, -1);
}

/* For a thread that is at a call of its list: the exit of that step, and the plan. */
static bool read_step(const struct process *process, const struct regs *regs, u64 routine,
		      struct remote_call *exit, struct resumption *plan)
{
	return regs->words[remote.pc] - routine < ROUTINE_BYTES &&
	       !process__read(process, regs->words[remote.sp] + sizeof(*exit), exit,
			      sizeof(*exit)) &&
	       !exit->result_at && exit->args[EXIT_OWNER] &&
	       !process__read(process, exit->args[EXIT_OWNER], plan, sizeof(*plan));
}

/* The new list goes beside the old, which must hold until the registers have changed. */
static bool take_over(struct call_list_builder *builder, const struct cut *cut, u64 routine)
{
	struct resumption old;
	struct remote_call exit;
	unsigned long nearest;

	if (!read_step(builder->thread->process, &cut->regs, routine, &exit, &old))
		return false;
	builder->plan.original = old.original;
	builder->plan.frame = old.frame;
	builder->done += exit.args[EXIT_ADD];
	nearest = ALIGN_DOWN(old.frame - sizeof(old), 16);
	builder->address = exit.args[EXIT_OWNER] == nearest ? nearest - sizeof(old) : nearest;
	builder->wait.goal = old.goal;
	return true;
}

static void keep_way_back(const struct tracee *thread, const struct regs *regs, unsigned long frame)
{
	struct map_entry *entry;

	if (!lasting_tracer->kinship(thread->process->pid))
		return;
	entry = map__get(&ways_back, thread->tid);
	entry->pointer = entry->pointer ?: zalloc(1, sizeof(struct way_back));
	*(struct way_back *)entry->pointer = (struct way_back){ frame, *regs };
}

void forget_resumed_call(pid_t tid)
{
	const struct map_entry *entry = map__find(&ways_back, tid);

	if (entry)
		free(entry->pointer);
	map__remove(&ways_back, tid);
}

void forget_resumed_calls(void)
{
	map__for_each(&ways_back, entry)
		free(entry->pointer);
	map__clear(&ways_back);
}

static bool write_frame(struct call_list_builder *builder, const struct cut *cut, int mem_fd)
{
	const struct tracee *thread = builder->thread;
	struct remote_frame frame;
	u64 mask;

	if (tracee__get_mask(thread, &mask) || !remote.frame(thread->tid, &cut->regs, mask, &frame))
		return false;
	builder->plan.original = cut->call;
	builder->plan.frame = frame.address;
	keep_way_back(thread, &cut->regs, frame.address);
	builder->address = ALIGN_DOWN(frame.address - sizeof(builder->plan), 16);
	return !memory__write(mem_fd, frame.address, frame.bytes, frame.size);
}

static bool redirect(struct tracee *tracee, const struct cut *cut, int mem_fd)
{
	struct call_list_builder builder = { .thread = tracee, .wait = cut->wait,
					     .done = max(cut->result, 0L) };
	struct regs regs = cut->regs;
	u64 routine = code_cave__find(with_mappings(tracee->process));

	if (!routine || !(take_over(&builder, cut, routine) || write_frame(&builder, cut, mem_fd)) ||
	    !build(&builder) || !is_allowed(&builder) ||
	    memory__write(mem_fd, builder.address, &builder.plan, sizeof(builder.plan)) ||
	    memory__write(mem_fd, routine, remote.routine, remote.routine_end - remote.routine))
		return false;
	nr_resumed++;
	remote.enter(&regs);
	regs.words[remote.pc] = routine;
	regs.words[remote.sp] = builder.address;
	tracee->resumed_at = builder.address;
	tracee->seen.repetition = (struct repetition){ .list = builder.address, .awaited = true };
	tracee->cut = cut->regs;
	remote.set_result(&tracee->cut, cut->result);
	return !tracee__set_regs(tracee, &regs);
}

bool tracee__resume_call(struct tracee *tracee, const struct cut *cut)
{
	int mem_fd = cut->wait.problem ? -1 : tracee__open_memory(tracee);
	bool resumed = mem_fd >= 0 && redirect(tracee, cut, mem_fd);

	if (mem_fd >= 0)
		close(mem_fd);
	if (!resumed && procfs_is_alive(tracee->tid))
		WRITE_ONCE(cut_call, cut->wait.type->name);
	return resumed;
}

void tracee__leave_routine(const struct tracee *tracee)
{
	const struct map_entry *entry = map__find(&ways_back, tracee->tid);
	struct way_back *back = entry ? entry->pointer : NULL;
	struct resumption plan;
	struct remote_call exit;
	struct regs regs;
	long result = -EINTR;

	if (!back || tracee__get_regs(tracee, &regs) ||
	    !read_step(tracee->process, &regs, code_cave__find(with_mappings(tracee->process)),
		       &exit, &plan) || plan.frame != back->frame)
		return;
	if (!tracee__is_before_call(tracee, &regs)) {
		if (!tracee__is_after_call(tracee, &regs))
			return;
		/* What ppoll() returns is no count. */
		if (!exit.args[EXIT_CLEAR])
			result = remote.result(&regs);
	}
	if (exit.args[EXIT_ERROR])
		result = (long)exit.args[EXIT_ERROR] + max(result, 0L);
	remote.set_result(&back->regs, result);
	tracee__set_regs(tracee, &back->regs);
}

void tracee__yield_to_handler(struct tracee *tracee)
{
	struct regs regs;

	if (remote.restart_is_broken && tracee->restart)
		tracee__interrupt_for_handler(tracee);
	if (tracee->resumed_at && !tracee__get_regs(tracee, &regs) &&
	    regs.words[remote.sp] == tracee->resumed_at &&
	    regs.words[remote.pc] == code_cave__find(tracee->process) &&
	    tracee__handler_is_due(tracee, procfs_mask(tracee->tid, "SigBlk")))
		tracee__set_regs(tracee, &tracee->cut);
}
