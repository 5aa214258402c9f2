// SPDX-License-Identifier: GPL-2.0
/*
 * Each scene_*() waits for one thing. Whoever ends the wait first sees in /proc that it has begun,
 * so no scene depends on timing.
 */
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#include "../../record/programs/program.h"

#define NR_PAGES 64

pthread_mutex_t plain_lock = PTHREAD_MUTEX_INITIALIZER, pi_lock, robust_lock;
pthread_mutex_t left_lock = PTHREAD_MUTEX_INITIALIZER, right_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;
pthread_cond_t news = PTHREAD_COND_INITIALIZER;
sem_t tickets;

struct {
	char padding[64];
	pthread_mutex_t lock;
} device = { .lock = PTHREAD_MUTEX_INITIALIZER };

static volatile int has_prepared, is_in_scene;
static volatile pid_t waiter;
static int ends[2];
static const volatile char *uncached;
static long nr_major_faults;

static UNTRACED bool is_asleep(pid_t tid)
{
	char path[32], text[128] = "";
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/stat", tid);
	fd = open(path, O_RDONLY);
	require(fd >= 0 && read(fd, text, sizeof(text) - 1) > 0);
	close(fd);
	return strstr(text, ") S ") || strstr(text, ") D ");
}

/* /proc may be that of an outer PID namespace. */
static UNTRACED pid_t id_in_proc(void)
{
	char link[64] = "";

	require(readlink("/proc/thread-self", link, sizeof(link) - 1) > 0);
	return (pid_t)strtol(strrchr(link, '/') + 1, NULL, 10);
}

/* The second look is for a thread that had said so, but had yet to leave its CPU. */
static UNTRACED void await_sleep(pid_t tid)
{
	do {
		usleep(2000);
	} while (!is_asleep(tid) || usleep(2000) || !is_asleep(tid));
}

static UNTRACED void await_waiter(void)
{
	has_prepared = 1;
	while (!is_in_scene)
		usleep(1000);
	await_sleep(waiter);
}

static UNTRACED void *helper_for_mutex(void *lock)
{
	pthread_mutex_lock(lock);
	await_waiter();
	pthread_mutex_unlock(lock);
	return NULL;
}

static UNTRACED void *helper_for_rwlock(void *lock)
{
	pthread_rwlock_wrlock(lock);
	await_waiter();
	pthread_rwlock_unlock(lock);
	return NULL;
}

static UNTRACED void *helper_for_condition(void *condition)
{
	await_waiter();
	pthread_cond_signal(condition);
	return NULL;
}

static UNTRACED void *helper_for_semaphore(void *semaphore)
{
	await_waiter();
	sem_post(semaphore);
	return NULL;
}

static UNTRACED void *helper_for_fifo(void *path)
{
	int fd = open(path, O_RDWR);

	await_waiter();
	require(write(fd, "x", 1) == 1);
	close(fd);
	return NULL;
}

static UNTRACED void *helper_for_fault(void *page)
{
	struct uffdio_zeropage zeros = { .range = { (unsigned long)page, getpagesize() } };

	await_waiter();
	require(!ioctl(ends[0], UFFDIO_ZEROPAGE, &zeros));
	return NULL;
}

#define MUTEX_SCENE(name)				\
	TRACED void name(void *lock)			\
	{						\
		is_in_scene = 1;			\
		pthread_mutex_lock(lock);		\
		keep(pthread_mutex_unlock(lock));	\
	}

MUTEX_SCENE(scene_mutex)
MUTEX_SCENE(scene_member)
MUTEX_SCENE(scene_heap)
MUTEX_SCENE(scene_pi)
MUTEX_SCENE(scene_robust)

TRACED void scene_reader(void *lock)
{
	is_in_scene = 1;
	pthread_rwlock_rdlock(lock);
	keep(pthread_rwlock_unlock(lock));
}

TRACED void scene_writer(void *lock)
{
	is_in_scene = 1;
	pthread_rwlock_wrlock(lock);
	keep(pthread_rwlock_unlock(lock));
}

TRACED void scene_condition(void *condition)
{
	pthread_mutex_lock(&plain_lock);
	is_in_scene = 1;
	pthread_cond_wait(condition, &plain_lock);
	keep(pthread_mutex_unlock(&plain_lock));
}

TRACED void scene_semaphore(void *semaphore)
{
	is_in_scene = 1;
	keep(sem_wait(semaphore));
}

/* The descriptor names another file long before the recorder can look. */
TRACED void scene_fifo(void *path)
{
	int fd = open(path, O_RDONLY);
	char byte;

	is_in_scene = 1;
	require(read(fd, &byte, 1) == 1);
	require(dup2(open("/dev/zero", O_RDONLY), fd) == fd && read(fd, &byte, 1) == 1);
	keep(close(fd));
}

TRACED void scene_major(void *page)
{
	struct rusage before, after;

	getrusage(RUSAGE_THREAD, &before);
	is_in_scene = 1;
	keep(*(volatile char *)page);
	keep(*uncached);
	getrusage(RUSAGE_THREAD, &after);
	nr_major_faults = after.ru_majflt - before.ru_majflt;
}

TRACED void scene_pipe(void)
{
	require(poll(&(struct pollfd){ ends[0], POLLIN, 0 }, 1, -1) == 1);
}

/* Of many descriptors, only a late one is ready. */
TRACED void scene_several(int idle)
{
	int ready = fcntl(open("/dev/null", O_RDONLY), F_DUPFD, 170);
	struct pollfd polled[40];
	fd_set set;

	for (int i = 0; i < 40; i++)
		polled[i] = (struct pollfd){ i == 37 ? ready : idle, POLLIN, 0 };
	require(poll(polled, 40, -1) == 1);
	FD_ZERO(&set);
	FD_SET(idle, &set);
	FD_SET(ready, &set);
	require(select(FD_SETSIZE, &set, NULL, NULL, NULL) == 1);
	FD_ZERO(&set);
	FD_SET(idle, &set);
	require(!select(idle + 1, &set, NULL, NULL, &(struct timeval){}));
	require(!poll(polled, 2, 0));
}

TRACED void scene_sleep(void)
{
	struct rusage before, after;

	getrusage(RUSAGE_THREAD, &before);
	do {
		usleep(10000);
		getrusage(RUSAGE_THREAD, &after);
	} while (after.ru_nvcsw == before.ru_nvcsw);
}

TRACED void scene_nap(void)
{
	keep(usleep(120000));
}

TRACED void scene_error(void)
{
	require(access("/no/such/file", F_OK));
}

/* The mapping is gone long before the recorder can look. */
static UNTRACED void touch(int flags, int fd)
{
	size_t size = (size_t)NR_PAGES * getpagesize();
	volatile char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | flags, fd, 0);

	require(pages != MAP_FAILED);
	madvise((void *)pages, size, MADV_NOHUGEPAGE);
	for (size_t at = 0; at < size; at += getpagesize())
		pages[at] = 1;
	munmap((void *)pages, size);
}

TRACED void scene_anonymous(void)
{
	touch(MAP_ANONYMOUS, -1);
	keep(0);
}

TRACED void scene_file(void)
{
	int fd = open("pages", O_RDWR | O_CREAT, 0600);

	require(fd >= 0 && !ftruncate(fd, (off_t)NR_PAGES * getpagesize()));
	touch(0, fd);
	keep(close(fd));
}

/* Until the other process has run during the call, which on one CPU means in its place. */
TRACED void scene_preempted(volatile unsigned int *turns)
{
	for (int i = 0; i < 3; i++) {
		unsigned int before = *turns;

		while (*turns == before)
			;
	}
}

TRACED void scene_yield(volatile unsigned int *turns)
{
	for (unsigned int before = *turns; *turns == before;)
		sched_yield();
}

/* It is longer than any kernel's tick. */
TRACED void scene_spin(void)
{
	clock_t until = clock() + CLOCKS_PER_SEC / 20;

	while (clock() < until) {
		for (volatile int i = 0; i < 1000000; i++)
			;
	}
}

struct launch {
	void *(*run)(void *argument);
	void *argument;
	const char *name;
};

static UNTRACED void *run_named(void *launch)
{
	struct launch copy = *(struct launch *)launch;

	prctl(PR_SET_NAME, copy.name);
	free(launch);
	return copy.run(copy.argument);
}

static UNTRACED pthread_t start(const char *name, void *(*run)(void *), void *argument)
{
	struct launch *launch = malloc(sizeof(*launch));
	pthread_t thread;

	*launch = (struct launch){ run, argument, name };
	has_prepared = 0;
	require(!pthread_create(&thread, NULL, run_named, launch));
	while (!has_prepared)
		usleep(1000);
	return thread;
}

static UNTRACED void play(void (*scene)(void *), void *(*helper)(void *), void *argument)
{
	pthread_t thread = start("helper", helper, argument);
	struct sched_param priority = { 30 };

	if (scene == scene_pi && !pthread_setschedparam(pthread_self(), SCHED_FIFO, &priority))
		puts("real-time 1");
	scene(argument);
	pthread_setschedparam(pthread_self(), SCHED_OTHER, &(struct sched_param){});
	pthread_join(thread, NULL);
	is_in_scene = 0;
}

static UNTRACED void play_locks(void)
{
	pthread_mutex_t *on_heap = calloc(1, sizeof(pthread_mutex_t));
	pthread_mutexattr_t inherits, robust;

	pthread_mutexattr_init(&inherits);
	pthread_mutexattr_setprotocol(&inherits, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(&pi_lock, &inherits);
	pthread_mutexattr_init(&robust);
	pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
	pthread_mutex_init(&robust_lock, &robust);
	sem_init(&tickets, 0, 0);
	play(scene_mutex, helper_for_mutex, &plain_lock);
	play(scene_member, helper_for_mutex, &device.lock);
	play(scene_heap, helper_for_mutex, on_heap);
	play(scene_pi, helper_for_mutex, &pi_lock);
	play(scene_robust, helper_for_mutex, &robust_lock);
	play(scene_reader, helper_for_rwlock, &table_lock);
	play(scene_writer, helper_for_rwlock, &table_lock);
	play(scene_condition, helper_for_condition, &news);
	play(scene_semaphore, helper_for_semaphore, &tickets);
	free(on_heap);
}

/* With no disk, only the first of the two faults can be a major one. In new kernels it is not. */
static UNTRACED void play_major_fault(void)
{
	char *page = mmap(NULL, getpagesize(), PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct uffdio_register range = {
		{ (unsigned long)page, getpagesize() }, UFFDIO_REGISTER_MODE_MISSING, 0
	};
	int fd = open("uncached", O_RDWR | O_CREAT, 0600);

	require(write(fd, "x", 1) == 1 && !fsync(fd) &&
		!posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED));
	uncached = mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, 0);
	ends[0] = syscall(__NR_userfaultfd, 0);
	if (ends[0] < 0)
		return;
	require(!ioctl(ends[0], UFFDIO_API, &(struct uffdio_api){ .api = UFFD_API }) &&
		!ioctl(ends[0], UFFDIO_REGISTER, &range));
	printf("page %p\n", page);
	play(scene_major, helper_for_fault, page);
	printf("major %ld\n", nr_major_faults);
}

static UNTRACED void play_with_a_stranger(void)
{
	volatile unsigned int *turns = mmap(NULL, sizeof(*turns), PROT_READ | PROT_WRITE,
					    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	cpu_set_t one;
	pid_t child;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	require(!sched_setaffinity(0, sizeof(one), &one) && !pipe(ends));
	child = fork();
	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		prctl(PR_SET_NAME, "stranger");
		printf("stranger %d\n", id_in_proc());
		printf("priority %d\n", 120 + nice(1));
		await_sleep(waiter);
		require(write(ends[1], "x", 1) == 1);
		for (;;)
			++*turns;
	}
	scene_pipe();
	scene_preempted(turns);
	scene_yield(turns);
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
}

static UNTRACED void play_all(void)
{
	play_locks();
	require(!mkfifo("fifo", 0600));
	play(scene_fifo, helper_for_fifo, "fifo");
	scene_several(open("fifo", O_RDWR));
	scene_sleep();
	scene_error();
	scene_anonymous();
	scene_file();
	play_major_fault();
	scene_spin();
	play_with_a_stranger();
}

static volatile pid_t stuck[3];

TRACED void scene_deadlock(pthread_mutex_t *other)
{
	stuck[other == &left_lock] = id_in_proc();
	keep(pthread_mutex_lock(other));
}

static UNTRACED void *take_both(void *first)
{
	pthread_mutex_lock(first);
	has_prepared = 1;
	while (!is_in_scene)
		usleep(1000);
	scene_deadlock(first == &left_lock ? &right_lock : &left_lock);
	return NULL;
}

static UNTRACED void *read_pipe(void *fd)
{
	char byte;

	stuck[2] = id_in_proc();
	has_prepared = 1;
	require(read(*(int *)fd, &byte, 1) == 1);
	return NULL;
}

TRACED void scene_storm(int count)
{
	while (count--)
		syscall(__NR_getppid);
}

/* The threads "early" and "forever" are asleep before the recording begins. */
static UNTRACED void play_deadlock(int storm)
{
	static int never[2];
	pthread_t early;

	require(!pipe(ends) && !pipe(never));
	start("forever", read_pipe, never);
	await_sleep(stuck[2]);
	early = start("early", read_pipe, ends);
	await_sleep(stuck[2]);
	start("left", take_both, &left_lock);
	start("right", take_both, &right_lock);
	wait_for_go();
	require(write(ends[1], "x", 1) == 1);
	pthread_join(early, NULL);
	is_in_scene = 1;
	while (!stuck[0] || !stuck[1])
		usleep(1000);
	await_sleep(stuck[0]);
	await_sleep(stuck[1]);
	scene_storm(storm);
	puts("stuck");
	pause();
}

TRACED int scene_recurse(int depth)
{
	return depth ? keep(scene_recurse(depth - 1)) + 1 : 0;
}

/* The pauses have the recorder take parts of blocks. */
static UNTRACED void play_calls(int rounds)
{
	for (int i = 0; i < rounds; i++) {
		scene_recurse(9);
		if (i % 1000 == 500)
			scene_nap();
	}
}

TRACED void scene_answer(int fd)
{
	char byte;

	require(read(fd, &byte, 1) == 1);
}

/* With the ID of the process that reads the FIFO, this is the one that writes to it. */
static UNTRACED void play_pair(const char *path, const char *reader)
{
	int fd = open(path, O_RDWR);

	prctl(PR_SET_NAME, reader ? "writer" : "reader");
	wait_for_go();
	if (!reader) {
		scene_answer(fd);
		return;
	}
	await_sleep((pid_t)strtol(reader, NULL, 10));
	scene_nap();
	require(write(fd, "x", 1) == 1);
}

int main(int argc, char **argv)
{
	require(argc > 2);
	waiter = id_in_proc();
	if (is_mode(argc, argv, "deadlock"))
		play_deadlock((int)strtol(argv[2], NULL, 10));
	if (is_mode(argc, argv, "calls")) {
		play_calls((int)strtol(argv[2], NULL, 10));
		return 0;
	}
	if (is_mode(argc, argv, "pair")) {
		play_pair(argv[2], argv[3]);
		return 0;
	}
	require(!chdir(argv[2]));
	wait_for_go();
	play_all();
	return 0;
}
