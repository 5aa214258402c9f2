// SPDX-License-Identifier: GPL-2.0
/*
 * No branch is written over instructions that a thread or a signal frame is among.
 * The back end is the module where that is loaded, and otherwise ptrace.
 */
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>

#include "arch/native.h"
#include "backend/backend.h"
#include "sites/sources.h"
#include "target.h"

#include "kselftest_harness.h"

#define TEST_SECONDS	240
#define HOT_THREADS	3
#define THUMB		(sizeof(long) == 4)
#define BRANCH_BYTES	(THUMB ? 4 : 5)

/* prologues.S. Each sum is of *@a, *@b and 7, and its second instruction reads @b. */
u32 sum(const u32 *a, const u32 *b);
u32 other_sum(const u32 *a, const u32 *b);
u32 moved_sum(const u32 *a, const u32 *b);
long blocking_read(long fd, void *buffer, size_t size);

/* The flags of the handler that interrupts sum(), and of one that interrupts that, or -1. */
static int first_flags, second_flags;
static u32 *guarded;
/* How the first handler gets to where it waits, if not by a plain call. */
static void (*detour)(void);

FIXTURE(inside) {
	struct process *process;
	struct backend *backend;
	pid_t target;
};

FIXTURE_SETUP(inside)
{
}

FIXTURE_TEARDOWN(inside)
{
	if (self->target)
		end_target(self->target);
}

static u8 *code_of(void *function)
{
	return (u8 *)((unsigned long)function & ~1UL);
}

/* A branch to moved_sum(), which does the same. */
static struct sledtrace_patch patch_for(void *function)
{
	struct site site = {
		.address = (unsigned long)code_of(function), .size = BRANCH_BYTES, .thumb = THUMB,
	};
	struct sledtrace_patch patch = {
		.address = site.address,
		.size = site.size,
		.inner = BIT(2) | (THUMB ? 0 : BIT(4)),
	};

	memcpy(patch.expected, code_of(function), site.size);
	memcpy(patch.original, code_of(function), site.size);
	native.stubs->branch(&site, (unsigned long)code_of(moved_sum), patch.hooked);
	return patch;
}

static bool is_patched(const struct process *process, const struct sledtrace_patch *patch)
{
	u8 code[BRANCH_BYTES];

	return !process__read(process, patch->address, code, sizeof(code)) &&
	       !memcmp(code, patch->hooked, sizeof(code));
}

static void handle(int signal, void (*handler)(int), int flags)
{
	sigaction(signal, &(struct sigaction){ .sa_handler = handler, .sa_flags = flags }, NULL);
}

static void add_signal_stack(void)
{
	stack_t stack = { .ss_size = 0x20000 };

	stack.ss_sp = mmap(NULL, stack.ss_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			   -1, 0);
	sigaltstack(&stack, NULL);
}

static void park(int signal __maybe_unused)
{
	volatile char depth[0x6000] = {};

	set_ready();
	while (!READ_ONCE(shared->go) && !depth[0])
		usleep(1000);
}

static void park_deep(void)
{
	volatile char depth[0x280000];

	depth[0] = 0;
	park(depth[0]);
	depth[1] = 0;
}

static void park_in_coroutine(void)
{
	static char stack[0x20000];
	static ucontext_t handler, coroutine;

	getcontext(&coroutine);
	coroutine.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	coroutine.uc_link = &handler;
	makecontext(&coroutine, (void (*)(void))park, 1, 0);
	swapcontext(&handler, &coroutine);
}

static void on_fault(int signal)
{
	if (detour)
		detour();
	else if (second_flags < 0)
		park(signal);
	else
		raise(SIGUSR2);
	mprotect(guarded, sizeof(*guarded), PROT_READ);
}

static void *fault_in_sum(void *unused __maybe_unused)
{
	const u32 one = 1;

	add_signal_stack();
	WRITE_ONCE(shared->result, sum(&one, guarded));
	WRITE_ONCE(shared->returned, 1);
	/* Only a stack pointer shows that the frame beneath it is dead. */
	pause();
	return NULL;
}

static void park_a_thread(void)
{
	const u32 one = 1;
	pthread_t thread;

	guarded = mmap(NULL, sizeof(*guarded), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	handle(SIGSEGV, on_fault, first_flags);
	handle(SIGUSR2, park, second_flags);
	pthread_create(&thread, NULL, fault_in_sum, NULL);
	for (;; usleep(1000)) {
		other_sum(&one, &one);
		WRITE_ONCE(shared->rounds, shared->rounds + 1);
	}
}

static void check_parked(struct __test_metadata *_metadata, FIXTURE_DATA(inside) * self,
			 int first, int second)
{
	struct sledtrace_patch patches[] = { patch_for(sum), patch_for(other_sum) };

	first_flags = first;
	second_flags = second;
	self->target = start_target(park_a_thread);
	ASSERT_EQ(0, process__open(self->target, &self->process));
	ASSERT_EQ(0, backend__open(self->process, BACKEND_AUTO, &self->backend));
	patches[1].flags = 0;
	ASSERT_EQ(0, self->backend->ops->patch(self->backend, patches, ARRAY_SIZE(patches)));
	EXPECT_NE(0, patches[0].flags & SLEDTRACE_PATCH_BUSY);
	EXPECT_FALSE(is_patched(self->process, &patches[0]));
	EXPECT_TRUE(is_patched(self->process, &patches[1]));

	WRITE_ONCE(shared->go, 1);
	ASSERT_TRUE(wait_until(&shared->returned, 1));
	EXPECT_EQ(8, shared->result);
	for (unsigned int tries = 0; tries < 100 && !is_patched(self->process, patches); tries++) {
		patches[0] = patch_for(sum);
		ASSERT_EQ(0, self->backend->ops->patch(self->backend, patches, 1));
	}
	EXPECT_TRUE(is_patched(self->process, &patches[0]));
	self->backend->ops->close(self->backend);
	EXPECT_FALSE(is_patched(self->process, &patches[0]));
}

TEST_F(inside, a_frame_on_the_normal_stack_holds_the_patch_off)
{
	check_parked(_metadata, self, 0, -1);
}

TEST_F(inside, so_does_one_on_the_alternate_stack)
{
	check_parked(_metadata, self, SA_ONSTACK, -1);
}

TEST_F(inside, and_one_that_a_handler_on_the_alternate_stack_has_interrupted)
{
	check_parked(_metadata, self, 0, SA_ONSTACK);
}

TEST_F(inside, even_if_that_handler_takes_siginfo)
{
	check_parked(_metadata, self, 0, SA_ONSTACK | SA_SIGINFO);
}

TEST_F(inside, or_one_beneath_a_handler_that_is_megabytes_deep)
{
	detour = park_deep;
	check_parked(_metadata, self, 0, -1);
}

TEST_F(inside, or_one_whose_handler_has_switched_to_a_coroutine)
{
	detour = park_in_coroutine;
	check_parked(_metadata, self, 0, -1);
}

TEST_F_TIMEOUT(inside, record_skips_such_a_function_and_traces_the_others, TEST_SECONDS)
{
	pid_t recorder;

	second_flags = -1;
	self->target = start_target(park_a_thread);
	recorder = start_recording(self->target, "-f sum -f other_sum");
	EXPECT_MESSAGE("cannot hook 'sum' in inside: a thread or a signal frame stays among");
	WRITE_ONCE(shared->go, 1);
	EXPECT_TRUE(wait_until(&shared->returned, 1) && is_running_well());
	EXPECT_EQ(8, shared->result);
	ASSERT_EQ(0, end_recording(recorder, SIGTERM));
	EXPECT_LT(0, recorded_calls("other_sum"));
}

static void *spin_deep(void *unused)
{
	volatile char depth[0xe0000];

	depth[0] = 0;
	__atomic_fetch_add(&shared->rounds, 1, __ATOMIC_RELAXED);
	while (!READ_ONCE(shared->go) && !depth[0])
		;
	return unused;
}

static void spin_three_deep(void)
{
	pthread_t thread;

	for (unsigned int i = 0; i < 3; i++)
		pthread_create(&thread, NULL, spin_deep, NULL);
	set_ready();
	pause();
}

TEST_F_TIMEOUT(inside, the_module_gives_up_rather_than_hold_the_cpus_for_long, TEST_SECONDS)
{
	struct sledtrace_patch patch = patch_for(sum);

	if (module__probe())
		SKIP(return, "the module is not loaded");
	self->target = start_target(spin_three_deep);
	ASSERT_TRUE(wait_until(&shared->rounds, 3));
	ASSERT_EQ(0, process__open(self->target, &self->process));
	ASSERT_EQ(0, backend__open(self->process, BACKEND_MODULE, &self->backend));
	ASSERT_EQ(0, self->backend->ops->patch(self->backend, &patch, 1));
	EXPECT_FALSE(is_patched(self->process, &patch));

	WRITE_ONCE(shared->go, 1);
	for (unsigned int tries = 0; tries < 1000 && !is_patched(self->process, &patch); tries++) {
		patch = patch_for(sum);
		ASSERT_EQ(0, self->backend->ops->patch(self->backend, &patch, 1));
		usleep(1000);
	}
	EXPECT_TRUE(is_patched(self->process, &patch));
	self->backend->ops->close(self->backend);
}

static int pipe_ends[2];

static void read_a_byte(void)
{
	char byte;

	set_ready();
	WRITE_ONCE(shared->result, blocking_read(pipe_ends[0], &byte, 1));
	WRITE_ONCE(shared->returned, 1);
}

/* The thread is past the branch, until a stop or a signal makes the kernel repeat its call. */
TEST_F_TIMEOUT(inside, no_branch_replaces_a_system_call_that_may_restart, TEST_SECONDS)
{
	ASSERT_EQ(0, pipe(pipe_ends));
	self->target = start_target(read_a_byte);
	ASSERT_TRUE(wait_for_state(self->target, 'S'));
	EXPECT_EQ(1, record_briefly(self->target, "--method patch -f read_at_once"));
	EXPECT_MESSAGE("system call");
	ASSERT_EQ(1, write(pipe_ends[1], "x", 1));
	ASSERT_TRUE(wait_until(&shared->returned, 1));
	EXPECT_EQ(1, shared->result);
}

static void sum_up(u32 rounds)
{
	for (u32 i = 0; i < rounds; i++) {
		if (sum(&i, &rounds) != i + rounds + 7)
			WRITE_ONCE(shared->wrong, 1);
	}
}

static void on_timer(int signal __maybe_unused)
{
	sum_up(scaled(20000, 200));
}

static void *stay_hot(void *with_signal_stack)
{
	if (with_signal_stack)
		add_signal_stack();
	for (;;) {
		sum_up(1000);
		WRITE_ONCE(shared->rounds, shared->rounds + 1);
	}
	return NULL;
}

static void run_hot(void)
{
	struct timeval period = { .tv_usec = scaled(200, 10000) };
	pthread_t thread;
	sigset_t timer;

	handle(SIGALRM, on_timer, SA_ONSTACK);
	for (unsigned long i = 0; i < HOT_THREADS; i++)
		pthread_create(&thread, NULL, stay_hot, (void *)(i % 2));
	sigemptyset(&timer);
	sigaddset(&timer, SIGALRM);
	pthread_sigmask(SIG_BLOCK, &timer, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ period, period }, NULL);
	set_ready();
	pthread_join(thread, NULL);
}

TEST_F_TIMEOUT(inside, patches_race_with_hot_threads_and_timers, TEST_SECONDS)
{
	unsigned int written = 0, busy = 0;

	self->target = start_target(run_hot);
	ASSERT_EQ(0, process__open(self->target, &self->process));
	while (written < scaled(100, 20)) {
		struct sledtrace_patch patch = patch_for(sum);

		ASSERT_EQ(0, backend__open(self->process, BACKEND_AUTO, &self->backend));
		ASSERT_EQ(0, self->backend->ops->patch(self->backend, &patch, 1));
		ASSERT_EQ(!(patch.flags & SLEDTRACE_PATCH_BUSY), is_patched(self->process, &patch));
		busy += !is_patched(self->process, &patch);
		written += is_patched(self->process, &patch);
		usleep(3000);
		self->backend->ops->close(self->backend);
		usleep(3000);
	}
	TH_LOG("written %u times, and busy %u times", written, busy);
	EXPECT_TRUE(is_running_well());
}

TEST_F_TIMEOUT(inside, record_hooks_a_function_that_threads_never_stop_calling, TEST_SECONDS)
{
	self->target = start_target(run_hot);
	for (unsigned int round = 0; round < scaled(10, 1); round++) {
		ASSERT_EQ(0, record_briefly(self->target, "-f sum --no-wait --max-threads 16"))
			TH_LOG("%s", messages);
	}
	EXPECT_TRUE(is_running_well());
}

TEST_HARNESS_MAIN
