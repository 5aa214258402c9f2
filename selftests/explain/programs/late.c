// SPDX-License-Identifier: GPL-2.0
/*
 * usage: late SCENE...
 *
 * The thread 'rt' calls step_SCENE() a few times, and the last call is late for the cause that the
 * scene plants. It prints "SCENE NS", with its own measure of that cause, or "SCENE skip REASON".
 * All threads are real-time ones on one CPU, so the load of the machine changes little.
 */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <semaphore.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#include "../../record/programs/program.h"

#define DELAY_NS	20000000
#define NR_USUAL_CALLS	5
#define NR_MINOR_PAGES	2000
#define NR_BATCHES	20
#define NR_PAGER_PAGES	10
#define NR_DISK_PAGES	200

enum { LOW = 10, MID = 40, RT = 80, HOG = 90 };

struct helper {
	const char *name;
	int priority;
	void (*run)(void);
	pthread_t thread;
};

static pthread_mutex_t cfg_lock = PTHREAD_MUTEX_INITIALIZER, log_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t pi_lock, *heap_lock;
static pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t data_ready = PTHREAD_COND_INITIALIZER;
static sem_t work_done, is_set, may_start;
static struct {
	volatile long values[20];
	pthread_mutex_t lock;
} state = { .lock = PTHREAD_MUTEX_INITIALIZER };

static pthread_mutex_t *contended;
static struct helper helpers[2];
static int nr_helpers, to_hog[2], from_hog[2], data_pipe[2];
static volatile char *pages;
static long page_size;
static long long measured;
static const char *excuse;

static UNTRACED long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

#define measure(statement) ({ long long start_ = now(); statement; measured = now() - start_; })

/* Reading the clock may be a system call, so this does that seldom. */
static UNTRACED void spin(long long ns)
{
	for (long long end = now() + ns; now() < end;)
		for (volatile int i = 0; i < 50000; i++)
			;
}

static UNTRACED void nap(long ns)
{
	nanosleep(&(struct timespec){ .tv_nsec = ns }, NULL);
}

/* musl has no sched_setscheduler(). */
static UNTRACED bool become(const char *name, int priority)
{
	struct sched_param param = { .sched_priority = priority };

	prctl(PR_SET_NAME, name);
	return !syscall(SYS_sched_setscheduler, 0, SCHED_FIFO, &param);
}

/* It stays until the program ends, so that the recorder has time to read its name. */
static UNTRACED void *run_helper(void *argument)
{
	struct helper helper = *(struct helper *)argument;

	become(helper.name, helper.priority);
	helper.run();
	for (;;)
		pause();
	return NULL;
}

/* Returns once @run has posted is_set. */
static UNTRACED void start(const char *name, int priority, void (*run)(void))
{
	struct helper *helper = &helpers[nr_helpers++];

	*helper = (struct helper){ .name = name, .priority = priority, .run = run };
	require(!pthread_create(&helper->thread, NULL, run_helper, helper));
	while (sem_wait(&is_set))
		;
}

static UNTRACED void take(pthread_mutex_t *lock)
{
	measure(pthread_mutex_lock(lock));
	pthread_mutex_unlock(lock);
}

TRACED void reload_config(void)
{
	pthread_mutex_lock(contended);
	sem_post(&is_set);
	spin(DELAY_NS);
	pthread_mutex_unlock(contended);
	keep(0);
}

static UNTRACED void crunch(void)
{
	sem_post(&is_set);
	while (sem_wait(&may_start))
		;
	spin(2 * DELAY_NS);
}

static UNTRACED void hold(pthread_mutex_t *lock)
{
	contended = lock;
	start("low", LOW, reload_config);
}

static UNTRACED void hold_and_preempt(pthread_mutex_t *lock)
{
	start("mid", MID, crunch);
	hold(lock);
	sem_post(&may_start);
}

/* Defines step_@name(), whose late call does @work, and what to @prepare before that call. */
#define SCENE(name, prepare, work)				\
	static UNTRACED void prepare_##name(void)		\
	{							\
		prepare;					\
	}							\
	TRACED void step_##name(bool is_late)			\
	{							\
		state.values[0]++;				\
		if (is_late) {					\
			work;					\
		}						\
	}

SCENE(inversion, hold_and_preempt(&cfg_lock), take(&cfg_lock))
SCENE(lock, hold(&cfg_lock), take(&cfg_lock))
SCENE(inheritance, hold_and_preempt(&pi_lock), take(&pi_lock))
SCENE(member, hold(&state.lock), take(&state.lock))
SCENE(heap, hold(heap_lock), take(heap_lock))
SCENE(sleep, (void)0, measure(nap(DELAY_NS)))
SCENE(healthy, (void)0, measured = 1)

static UNTRACED void hold_one_and_wait(void)
{
	pthread_mutex_lock(&log_lock);
	sem_post(&is_set);
	pthread_mutex_lock(&cfg_lock);
	pthread_mutex_unlock(&cfg_lock);
	pthread_mutex_unlock(&log_lock);
}

static UNTRACED void start_middle(void)
{
	start("mid", MID, hold_one_and_wait);
}

SCENE(chain, hold(&cfg_lock); start_middle(), take(&log_lock))
SCENE(deadlock, pthread_mutex_lock(&cfg_lock); start_middle(), take(&log_lock))

static UNTRACED void write_table(void)
{
	pthread_rwlock_wrlock(&table_lock);
	sem_post(&is_set);
	spin(DELAY_NS);
	pthread_rwlock_unlock(&table_lock);
}

SCENE(rwlock, start("low", LOW, write_table), measure(pthread_rwlock_rdlock(&table_lock)))

static UNTRACED void produce(void)
{
	sem_post(&is_set);
	nap(DELAY_NS);
	pthread_cond_signal(&data_ready);
}

static UNTRACED void consume(void)
{
	pthread_mutex_lock(&cfg_lock);
	measure(pthread_cond_wait(&data_ready, &cfg_lock));
	pthread_mutex_unlock(&cfg_lock);
}

SCENE(condition, start("low", LOW, produce), consume())

static UNTRACED void work(void)
{
	sem_post(&is_set);
	spin(DELAY_NS);
	sem_post(&work_done);
}

SCENE(semaphore, start("low", LOW, work), measure(sem_wait(&work_done)))

static UNTRACED void feed(void)
{
	sem_post(&is_set);
	nap(DELAY_NS);
	require(write(data_pipe[1], "x", 1) == 1);
}

SCENE(read, start("low", LOW, feed), char byte; measure(require(read(data_pipe[0], &byte, 1) == 1)))

TRACED void recalibrate(void)
{
	measure(spin(DELAY_NS));
}

SCENE(callee, (void)0, recalibrate(); keep(0))

static UNTRACED void run_hog(void)
{
	char byte;

	close(to_hog[1]);
	become("hog", HOG);
	while (read(to_hog[0], &byte, 1) == 1) {
		spin(DELAY_NS);
		require(write(from_hog[1], &byte, 1) == 1);
	}
	_exit(0);
}

static UNTRACED void call_hog(void)
{
	char byte;

	measure(require(write(to_hog[1], "x", 1) == 1));
	require(read(from_hog[0], &byte, 1) == 1);
}

SCENE(preemption, nap(DELAY_NS / 10), call_hog())

static UNTRACED void map_pages(int count, int fd)
{
	pages = mmap(NULL, count * page_size, PROT_READ | PROT_WRITE,
		     fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, fd, 0);
	require(pages != MAP_FAILED);
	madvise((void *)pages, count * page_size, fd < 0 ? MADV_NOHUGEPAGE : MADV_RANDOM);
}

static UNTRACED void touch(int first, int count, bool writes)
{
	for (int i = first; i < first + count; i++) {
		if (writes)
			pages[i * page_size] = 1;
		else
			keep(pages[i * page_size]);
	}
}

/*
 * A virtual machine's host may take the CPU away between two faults, and the measure is then not one
 * of faults alone. Equal batches show that: one of them stands out.
 */
static UNTRACED void touch_new_pages(void)
{
	long long total = 0, longest = 0;

	for (int i = 0; i < NR_MINOR_PAGES; i += NR_MINOR_PAGES / NR_BATCHES) {
		measure(touch(i, NR_MINOR_PAGES / NR_BATCHES, true));
		total += measured;
		if (measured > longest)
			longest = measured;
	}
	measured = total;
	if (longest > total * 3 / 2 / NR_BATCHES)
		excuse = "the machine was interrupted";
}

SCENE(minor, map_pages(NR_MINOR_PAGES, -1), touch_new_pages())

/* Those of linux/userfaultfd.h, which not every C library's toolchain has. */
#define UFFDIO_API	_IOWR(0xaa, 0x3f, uint64_t[3])
#define UFFDIO_REGISTER	_IOWR(0xaa, 0x00, uint64_t[4])
#define UFFDIO_ZEROPAGE	_IOWR(0xaa, 0x04, uint64_t[4])

static int fault_fd, nr_cold_pages;

static UNTRACED void serve_pages(void)
{
	uint64_t message[4];

	sem_post(&is_set);
	for (int i = 0; i < NR_PAGER_PAGES; i++) {
		uint64_t fill[4] = { (uintptr_t)pages + i * page_size, page_size };

		require(read(fault_fd, message, sizeof(message)) == sizeof(message));
		nap(DELAY_NS / NR_PAGER_PAGES);
		require(!ioctl(fault_fd, UFFDIO_ZEROPAGE, fill));
	}
}

static UNTRACED bool start_pager(void)
{
	uint64_t api[3] = { 0xaa }, range[4] = { 0, NR_PAGER_PAGES * page_size, 1 };

	map_pages(NR_PAGER_PAGES, -1);
	range[0] = (uintptr_t)pages;
	fault_fd = syscall(SYS_userfaultfd, 0);
	if (fault_fd < 0 || ioctl(fault_fd, UFFDIO_API, api) ||
	    ioctl(fault_fd, UFFDIO_REGISTER, range))
		return false;
	start("low", LOW, serve_pages);
	return true;
}

static UNTRACED bool map_cold_file(void)
{
	char path[] = "/var/tmp/late-XXXXXX", *zeros;
	int fd = mkstemp(path);
	unsigned char is_cached;

	if (fd < 0)
		return false;
	unlink(path);
	zeros = calloc(NR_DISK_PAGES, page_size);
	require(write(fd, zeros, NR_DISK_PAGES * page_size) == NR_DISK_PAGES * page_size);
	free(zeros);
	require(!fsync(fd));
	posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
	map_pages(NR_DISK_PAGES, fd);
	return !mincore((void *)pages, page_size, &is_cached) && !(is_cached & 1);
}

static UNTRACED long major_faults(void)
{
	struct rusage usage;

	require(!getrusage(RUSAGE_THREAD, &usage));
	return usage.ru_majflt;
}

/* A board has all its files in RAM. Most kernels count a fault that waits for a pager as major. */
static UNTRACED void touch_cold_pages(void)
{
	long before = major_faults();

	measure(touch(0, nr_cold_pages, false));
	if (major_faults() == before)
		excuse = "there is no disk, and userfaultfd makes no major faults";
}

static UNTRACED void map_cold_pages(void)
{
	nr_cold_pages = map_cold_file() ? NR_DISK_PAGES : start_pager() ? NR_PAGER_PAGES : 0;
}

SCENE(major, map_cold_pages(), touch_cold_pages())

#define ENTRY(name) { #name, prepare_##name, step_##name }

static const struct scene {
	const char *name;
	void (*prepare)(void);
	void (*step)(bool is_late);
} scenes[] = {
	ENTRY(inversion), ENTRY(lock), ENTRY(inheritance), ENTRY(member), ENTRY(heap), ENTRY(sleep),
	ENTRY(healthy), ENTRY(chain), ENTRY(deadlock), ENTRY(rwlock), ENTRY(condition),
	ENTRY(semaphore), ENTRY(read), ENTRY(callee), ENTRY(preemption), ENTRY(minor), ENTRY(major),
	{}
};

static UNTRACED void play(const char *name)
{
	const struct scene *scene = scenes;
	struct sched_param lowest = { .sched_priority = 1 };

	while (scene->name && strcmp(scene->name, name) != 0)
		scene++;
	require(scene->name);
	for (int i = 0; i < NR_USUAL_CALLS; i++)
		scene->step(false);
	excuse = NULL;
	nr_helpers = 0;
	scene->prepare();
	scene->step(true);
	if (excuse)
		printf("%s skip %s\n", name, excuse);
	else
		printf("%s %lld\n", name, measured);

	/* The helpers finish, and then other work gets a turn: the kernel would else throttle us. */
	syscall(SYS_sched_setparam, 0, &lowest);
	nap(DELAY_NS / 2);
	become("rt", RT);
}

static UNTRACED void keep_to_one_cpu(void)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(sched_getcpu(), &set);
	require(!sched_setaffinity(0, sizeof(set), &set));
}

int main(int argc, char **argv)
{
	pthread_mutexattr_t inheriting;

	page_size = sysconf(_SC_PAGESIZE);
	pthread_mutexattr_init(&inheriting);
	pthread_mutexattr_setprotocol(&inheriting, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(&pi_lock, &inheriting);
	heap_lock = malloc(sizeof(pthread_mutex_t));
	pthread_mutex_init(heap_lock, NULL);
	require(!sem_init(&work_done, 0, 0) && !sem_init(&is_set, 0, 0));
	require(!sem_init(&may_start, 0, 0));
	require(!pipe(to_hog) && !pipe(from_hog) && !pipe(data_pipe));
	keep_to_one_cpu();
	if (!fork())
		run_hog();
#ifdef __GLIBC__
	puts("libc glibc");
#endif
	printf("heap_lock %p\n", (void *)heap_lock);
	wait_for_go();
	if (!become("rt", RT)) {
		puts("refused real-time priorities");
		return 0;
	}
	for (int i = 1; i < argc; i++)
		play(argv[i]);
	return 0;
}
