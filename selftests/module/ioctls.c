// SPDX-License-Identifier: GPL-2.0
/* The module's interface, used directly and wrongly. The board fails the run if its kernel warns. */
#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "../kselftest_harness.h"
#include "uapi/sledtrace.h"

#define DEVICE		"/dev/sledtrace"
#define NOBODY		65534
#define RING		SLEDTRACE_AREA_ALIGN
#define HEADER_SIZE	SLEDTRACE_HEADER_SIZE(2)
#define AREA_SIZE	SLEDTRACE_RING_OFFSET(2, RING, 2)

#define pointer(p)	((unsigned long)(p))
#define request(fd, name, ...) \
	(ioctl(fd, SLEDTRACE_IOC_##name, __VA_ARGS__) ? errno : 0)

static int attach(int fd, pid_t pid)
{
	return request(fd, ATTACH, &(struct sledtrace_attach){ .pid = pid });
}

static char *reserve(size_t size, int prot)
{
	char *base = mmap(NULL, size + RING, prot, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return base + -pointer(base) % RING;
}

static int patch(int fd, char *address, const char *expected, const char *hooked)
{
	struct sledtrace_patch one = { .address = pointer(address), .size = 4 };

	memcpy(one.expected, expected, 4);
	memcpy(one.original, expected, 4);
	memcpy(one.hooked, hooked, 4);
	return request(fd, PATCH, &(struct sledtrace_patches){ pointer(&one), 1, 0 });
}

/* Has the module map a ring, as a hook does. NULL if it refuses. */
static char *claim(struct sledtrace_area *area, unsigned int index)
{
	char *data = reserve(RING, PROT_NONE);

	area->rings[index].address = pointer(data);
	area->rings[index].claimant = gettid();
	return msync(area, 1, MS_SYNC) == SLEDTRACE_BELL_OK ? data : NULL;
}

static int release(int fd, struct sledtrace_release one)
{
	one.word_size = sizeof(long);
	return request(fd, RELEASE, &(struct sledtrace_releases){ pointer(&one), 1, 0 });
}

FIXTURE(device) {
	int fd;
};

FIXTURE_SETUP(device)
{
	self->fd = open(DEVICE, O_RDWR);
	if (self->fd < 0)
		SKIP(return, "cannot open " DEVICE);
}

FIXTURE_TEARDOWN(device)
{
	close(self->fd);
}

/* These numbers and sizes are released. */
TEST(numbers_never_change)
{
	EXPECT_EQ(0x8004b880, SLEDTRACE_IOC_VERSION);
	EXPECT_EQ(0xc010b881, SLEDTRACE_IOC_ATTACH);
	EXPECT_EQ(0x4010b882, SLEDTRACE_IOC_MAP);
	EXPECT_EQ(0x4018b883, SLEDTRACE_IOC_RINGS);
	EXPECT_EQ(0x4010b884, SLEDTRACE_IOC_PATCH);
	EXPECT_EQ(0x4018b885, SLEDTRACE_IOC_START);
	EXPECT_EQ(0x8010b887, SLEDTRACE_IOC_STATUS);
	EXPECT_EQ(0x4010b88a, SLEDTRACE_IOC_FORGET);
	EXPECT_EQ(0x4010b88b, SLEDTRACE_IOC_RELEASE);
	EXPECT_EQ(0x80f8b88d, SLEDTRACE_IOC_PAUSES);
	EXPECT_EQ(0xc010b88f, SLEDTRACE_IOC_ACTION);
	EXPECT_EQ(40, sizeof(struct sledtrace_release));
	EXPECT_EQ(32, sizeof(struct sledtrace_mapping));
	EXPECT_EQ(64, sizeof(struct sledtrace_patch));
	EXPECT_EQ(128, sizeof(struct sledtrace_ring));
	EXPECT_EQ(128, sizeof(struct sledtrace_area));
	EXPECT_EQ(40, sizeof(struct sledtrace_batch));
}

TEST_F(device, requests_out_of_order_are_refused)
{
	EXPECT_EQ(EBADFD, request(self->fd, MAP, &(struct sledtrace_map){}));
	EXPECT_EQ(EBADFD, request(self->fd, STOP, NULL));
	EXPECT_EQ(EBADFD, request(self->fd, FLUSH, NULL));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, RING, PROT_READ, MAP_SHARED, self->fd, 0));
	EXPECT_EQ(ESRCH, attach(self->fd, -1));
	EXPECT_EQ(ESRCH, attach(self->fd, 2));
	EXPECT_EQ(EFAULT, request(self->fd, ATTACH, NULL));
	ASSERT_EQ(0, attach(self->fd, getpid()));
	EXPECT_EQ(EBADFD, attach(self->fd, getpid()));
	EXPECT_EQ(EBUSY, attach(open(DEVICE, O_RDWR), getpid()));
	ASSERT_EQ(0, request(self->fd, STOP, NULL));
	EXPECT_EQ(EBADFD, request(self->fd, PATCH, &(struct sledtrace_patches){}));
}

static int set_capabilities(__u64 mask)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[2];

	if (syscall(__NR_capget, &header, data))
		return errno;
	data[0].effective = data[0].permitted & mask;
	data[1].effective = data[1].permitted & (mask >> 32);
	return syscall(__NR_capset, &header, data) ? errno : 0;
}

/* Returns a path to a node that anyone may open, and that is gone with this process. */
static const char *open_to_all(int fd)
{
	static char path[64];
	struct stat device;
	int node;

	snprintf(path, sizeof(path), DEVICE ".%d", getpid());
	if (fstat(fd, &device) || mknod(path, S_IFCHR, device.st_rdev) || chmod(path, 0666))
		return NULL;
	node = open(path, O_PATH);
	unlink(path);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", node);
	return path;
}

#define try_open(path) (open(path, O_RDWR) < 0 ? errno : 0)

TEST_F(device, a_signal_has_the_handler_that_was_installed)
{
	struct sledtrace_action action = { .signal = SIGBUS };

	EXPECT_EQ(EBADFD, request(self->fd, ACTION, &action));
	ASSERT_EQ(0, attach(self->fd, getpid()));
	signal(SIGBUS, _exit);
	EXPECT_EQ(0, request(self->fd, ACTION, &action));
	EXPECT_EQ(pointer(_exit), action.handler);
	EXPECT_EQ(EINVAL, request(self->fd, ACTION, &(struct sledtrace_action){ .signal = 0 }));
	EXPECT_EQ(EINVAL, request(self->fd, ACTION, &(struct sledtrace_action){ .signal = 65 }));
}

TEST_F(device, only_the_capability_opens_a_world_writable_node)
{
	const char *node = open_to_all(self->fd);

	ASSERT_NE(NULL, node);
	ASSERT_EQ(0, set_capabilities(~(1ULL << CAP_SYS_PTRACE)));
	EXPECT_EQ(EPERM, try_open(node));

	ASSERT_EQ(0, prctl(PR_SET_KEEPCAPS, 1) ?: setuid(NOBODY));
	EXPECT_EQ(EPERM, try_open(node));
	ASSERT_EQ(0, set_capabilities(1ULL << CAP_SYS_PTRACE));
	EXPECT_EQ(0, try_open(node));
}

TEST_F(device, the_capability_in_a_user_namespace_is_not_enough)
{
	const char *node = open_to_all(self->fd);

	ASSERT_NE(NULL, node);
	if (unshare(CLONE_NEWUSER))
		SKIP(return, "this kernel has no user namespaces");
	EXPECT_EQ(EPERM, try_open(node));
	EXPECT_EQ(EPERM, attach(self->fd, getpid()));
}

TEST_F(device, an_open_file_gives_nothing_without_the_capability)
{
	static const unsigned long commands[] = {
		SLEDTRACE_IOC_VERSION, SLEDTRACE_IOC_ATTACH, SLEDTRACE_IOC_MAP, SLEDTRACE_IOC_RINGS,
		SLEDTRACE_IOC_PATCH, SLEDTRACE_IOC_START, SLEDTRACE_IOC_STOP, SLEDTRACE_IOC_STATUS,
		SLEDTRACE_IOC_FLUSH, SLEDTRACE_IOC_PROGRESS, SLEDTRACE_IOC_FORGET,
		SLEDTRACE_IOC_RELEASE,
	};
	struct sledtrace_rings rings = { pointer(reserve(AREA_SIZE, PROT_NONE)), 2, RING, 0, 0 };
	char argument[64] = {};

	ASSERT_EQ(0, attach(self->fd, getpid()));
	ASSERT_EQ(0, request(self->fd, RINGS, &rings));
	ASSERT_EQ(0, setuid(NOBODY));
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		EXPECT_EQ(EPERM, ioctl(self->fd, commands[i], argument) ? errno : 0);
	EXPECT_EQ(EPERM, mmap(NULL, AREA_SIZE, PROT_READ, MAP_SHARED, self->fd, 0) == MAP_FAILED ?
			 errno : 0);
}

TEST_F(device, mapping_is_all_or_nothing_and_replaces_nothing)
{
	char *free = reserve(2 * RING, PROT_READ | PROT_WRITE), *taken = free + RING;
	struct sledtrace_mapping two[] = {
		{ pointer(free), RING, pointer("data"), 5, SLEDTRACE_MAP_DATA },
		{ pointer(taken), RING, 0, 0, SLEDTRACE_MAP_DATA },
	};

	*taken = 7;
	munmap(free, RING);
	ASSERT_EQ(0, attach(self->fd, getpid()));
	EXPECT_EQ(EEXIST, request(self->fd, MAP, &(struct sledtrace_map){ pointer(two), 2, 0 }));
	EXPECT_EQ(7, *taken);
	ASSERT_EQ(0, request(self->fd, MAP, &(struct sledtrace_map){ pointer(two), 1, 0 }));
	EXPECT_STREQ("data", free);

	two[0].address = ~0UL - 2 * RING + 1;
	EXPECT_EQ(EINVAL, request(self->fd, MAP, &(struct sledtrace_map){ pointer(two), 1, 0 }));
}

TEST_F(device, a_patch_may_straddle_pages_and_close_undoes_it)
{
	char *code = reserve(2 * RING, PROT_READ | PROT_EXEC) + RING - 2, data[4] = {};

	ASSERT_EQ(0, attach(self->fd, getpid()));
	EXPECT_EQ(ESTALE, patch(self->fd, code, "\0\0\0x", "hook"));
	EXPECT_EQ(EFAULT, patch(self->fd, data, data, "hook"));
	EXPECT_EQ(0, memcmp(code, data, 4));
	ASSERT_EQ(0, patch(self->fd, code, data, "hook"));
	EXPECT_EQ(0, memcmp(code, "hook", 4));
	close(self->fd);
	EXPECT_EQ(0, memcmp(code, "\0\0\0", 4));
}

TEST_F(device, code_that_has_been_replaced_is_not_restored)
{
	char *code = reserve(2 * RING, PROT_READ | PROT_WRITE | PROT_EXEC);

	ASSERT_EQ(0, attach(self->fd, getpid()));
	ASSERT_EQ(0, patch(self->fd, code, "\0\0\0", "hook"));
	ASSERT_EQ(0, patch(self->fd, code + RING, "\0\0\0", "hook"));
	memcpy(code, "new", 4);
	munmap(code + RING, RING);
	close(self->fd);
	EXPECT_STREQ("new", code);
}

TEST_F(device, a_forgotten_patch_is_not_restored_but_its_neighbours_are)
{
	char *code = reserve(RING, PROT_READ | PROT_EXEC);

	ASSERT_EQ(0, attach(self->fd, getpid()));
	for (int offset = 0; offset < 12; offset += 4)
		ASSERT_EQ(0, patch(self->fd, code + offset, "\0\0\0", "hook"));
	EXPECT_EQ(EINVAL, request(self->fd, FORGET, &(struct sledtrace_range){ pointer(code), 0 }));
	EXPECT_EQ(0, request(self->fd, FORGET, &(struct sledtrace_range){ pointer(code + 4), 4 }));
	close(self->fd);
	EXPECT_EQ(0, memcmp(code, "\0\0\0\0hook\0\0\0", 12));
}

TEST_F(device, a_recording_does_not_follow_an_exec)
{
	char *code = reserve(RING, PROT_READ | PROT_EXEC);
	struct sledtrace_status status = {};
	pid_t child = fork();

	if (!child) {
		raise(SIGSTOP);
		execlp("sleep", "sleep", "30", NULL);
	}
	waitpid(child, NULL, WUNTRACED);
	EXPECT_EQ(0, attach(self->fd, child));
	kill(child, SIGCONT);
	while (!request(self->fd, STATUS, &status) && !(status.flags & SLEDTRACE_STATUS_GONE))
		usleep(1000);
	EXPECT_EQ(ESRCH, patch(self->fd, code, "\0\0\0", "hook"));
	EXPECT_EQ(0, waitpid(child, NULL, WNOHANG));
	kill(child, SIGKILL);
}

TEST_F(device, a_corrupted_ring_is_left_alone)
{
	struct sledtrace_area *area = (void *)reserve(AREA_SIZE, PROT_NONE);
	struct sledtrace_rings rings = { pointer(area), 2, RING, SLEDTRACE_RINGS_FORWARD, 0 };
	struct sledtrace_attach attached = { .pid = getpid() };
	const __u32 heads[] = { 1, RING + 4, 0x80000000, 0xfffffffc };
	char *data;
	int err;

	ASSERT_EQ(0, request(self->fd, ATTACH, &attached));
	err = request(self->fd, RINGS, &rings);
	if (err == EOPNOTSUPP)
		SKIP(return, "this kernel cannot forward to BPF");
	ASSERT_EQ(0, err);
	data = claim(area, 0);
	ASSERT_NE(NULL, data);
	ASSERT_EQ(SLEDTRACE_BELL_OK, msync(data, 1, MS_SYNC));
	area->rings_used = ~0U;
	area->rings[0].session = attached.session;

	/* No BPF program is attached, so a batch that the module accepts is then refused. */
	area->rings[0].head = 8;
	EXPECT_EQ(ENOSPC, request(self->fd, FLUSH, NULL));
	EXPECT_EQ(0, area->rings[0].damaged);
	for (size_t i = 0; i < ARRAY_SIZE(heads); i++) {
		area->rings[0].head = heads[i];
		area->rings[0].damaged = 0;
		EXPECT_EQ(0, request(self->fd, FLUSH, NULL));
		EXPECT_EQ(1, area->rings[0].damaged);
		EXPECT_EQ(SLEDTRACE_BELL_FULL, msync(data, RING, MS_SYNC));
	}
	EXPECT_EQ(-1, msync(area, 1, MS_SYNC));

	close(self->fd);
	data[0] = 1;
	EXPECT_EQ(0, msync(data, 1, MS_SYNC));
}

static bool has_area_mapped(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	bool found = false;
	char line[256];

	while (fgets(line, sizeof(line), maps))
		found |= !!strstr(line, "[sledtrace]");
	fclose(maps);
	return found;
}

TEST_F(device, the_target_can_keep_no_part_of_the_area)
{
	struct sledtrace_area *area = (void *)reserve(HEADER_SIZE, PROT_NONE);
	char *elsewhere = reserve(AREA_SIZE, PROT_NONE), *data;
	long page = sysconf(_SC_PAGESIZE);

	ASSERT_EQ(0, attach(self->fd, getpid()));
	ASSERT_EQ(0, request(self->fd, RINGS, &(struct sledtrace_rings){ pointer(area), 2, RING, 0, 0 }));
	data = claim(area, 0);
	ASSERT_NE(NULL, data);
	EXPECT_EQ(MAP_FAILED, mremap(data, RING, RING, MREMAP_MAYMOVE | MREMAP_FIXED, elsewhere));
	EXPECT_EQ(MAP_FAILED, mremap(data, RING, 2 * RING, MREMAP_MAYMOVE));
	EXPECT_EQ(MAP_FAILED, mremap(area, 0, AREA_SIZE, MREMAP_MAYMOVE));
	EXPECT_EQ(-1, madvise(data, RING, MADV_DOFORK));
	EXPECT_EQ(-1, remap_file_pages(data, page, 0, (HEADER_SIZE + RING) / page, 0));
	munmap(data + 2 * page, page);

	ASSERT_TRUE(has_area_mapped());
	close(self->fd);
	EXPECT_FALSE(has_area_mapped());
}

TEST_F(device, only_its_claimant_gets_a_ring_and_only_over_anonymous_memory)
{
	struct sledtrace_area *area = (void *)reserve(HEADER_SIZE, PROT_NONE);
	char *data = reserve(RING, PROT_READ | PROT_WRITE);

	ASSERT_EQ(0, attach(self->fd, getpid()));
	ASSERT_EQ(0, request(self->fd, RINGS, &(struct sledtrace_rings){ pointer(area), 2, RING, 0, 0 }));
	*data = 7;
	area->rings[1] = (struct sledtrace_ring){ .address = pointer(data), .claimant = gettid() + 1 };
	EXPECT_EQ(-1, msync(area, 1, MS_SYNC));
	EXPECT_EQ(7, *data);
	area->rings[1] = (struct sledtrace_ring){ .address = pointer(area), .claimant = gettid() };
	EXPECT_EQ(-1, msync(area, 1, MS_SYNC));
	ASSERT_EQ(0, request(self->fd, STOP, NULL));
	EXPECT_EQ(NULL, claim(area, 1));
}

TEST_F(device, memory_is_released_unless_it_is_guarded)
{
	char *data = reserve(RING, PROT_READ | PROT_WRITE);
	unsigned long guard = 1, owner = 1;
	struct sledtrace_release one = {
		.address = pointer(data), .size = RING, .kind = SLEDTRACE_RELEASE_DISCARD,
		.guard = pointer(&guard), .owner = pointer(&owner),
	};

	*data = 7;
	ASSERT_EQ(0, attach(self->fd, getpid()));
	ASSERT_EQ(0, release(self->fd, one));
	EXPECT_EQ(7, *data);
	EXPECT_EQ(1, owner);
	guard = 0;
	ASSERT_EQ(0, release(self->fd, one));
	EXPECT_EQ(0, *data);
	EXPECT_EQ(0, owner);
	one.kind = SLEDTRACE_RELEASE_UNMAP;
	ASSERT_EQ(0, release(self->fd, one));
	EXPECT_EQ(-1, msync(data, 1, MS_SYNC));
}

TEST_F(device, a_new_notice_holds_off_the_patches_that_ask_for_that)
{
	struct sledtrace_area *area = (void *)reserve(AREA_SIZE, PROT_NONE);
	char *code = reserve(RING, PROT_READ | PROT_EXEC);
	struct sledtrace_patch one = { .address = pointer(code), .size = 1, .hooked = { 7 } };

	ASSERT_EQ(0, attach(self->fd, getpid()));
	ASSERT_EQ(0, request(self->fd, RINGS, &(struct sledtrace_rings){ pointer(area), 2, RING, 0, 0 }));
	area->notices.posted = 1;
	for (__u32 taken = 0; taken <= 1; taken++) {
		area->notices.taken = taken;
		one.flags = SLEDTRACE_PATCH_UNLESS_NOTICE;
		ASSERT_EQ(0, request(self->fd, PATCH, &(struct sledtrace_patches){ pointer(&one), 1, 0 }));
		EXPECT_EQ(taken ? 0 : SLEDTRACE_PATCH_BUSY, one.flags & SLEDTRACE_PATCH_BUSY);
		EXPECT_EQ(taken ? 7 : 0, *code);
	}
}

/* Words that are likely to get past one check or another. */
static __u32 awkward_word(unsigned int *seed, const void *nested, const char *hole)
{
	const __u32 words[] = {
		0, 0, 0, 0, 1, 1, 2, 3, 4, 16, 4096, RING, RING, 0x80000000, ~0U, ~0U - RING + 1,
		pointer(nested), pointer(hole), pointer(hole + RING), rand_r(seed),
	};

	return words[rand_r(seed) % ARRAY_SIZE(words)];
}

TEST_F_TIMEOUT(device, seeded_garbage_harms_only_the_target, 1200)
{
	static const unsigned long commands[] = {
		SLEDTRACE_IOC_MAP, SLEDTRACE_IOC_RINGS, SLEDTRACE_IOC_PATCH, SLEDTRACE_IOC_START,
		SLEDTRACE_IOC_FLUSH, SLEDTRACE_IOC_PROGRESS, SLEDTRACE_IOC_ATTACH, 0xffffb8ff,
		SLEDTRACE_IOC_FORGET, SLEDTRACE_IOC_RELEASE,
	};
	char *hole = reserve(AREA_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC);
	unsigned int seed = 1, refused = 0, accepted = 0;
	static __u32 words[64];

	for (int round = 0; round < 20; round++) {
		int fd = open(DEVICE, O_RDWR);
		pid_t child = fork();

		if (!child)
			for (;;)
				pause();
		EXPECT_EQ(0, attach(fd, child));
		for (int i = 0; i < 1000; i++) {
			for (size_t j = 0; j < ARRAY_SIZE(words); j++)
				words[j] = j % 2 && i % 4 ? 0 : awkward_word(&seed, words + 8, hole);
			if (ioctl(fd, commands[rand_r(&seed) % ARRAY_SIZE(commands)], words))
				refused++;
			else
				accepted++;
		}
		if (round % 2)
			close(fd);
		kill(child, SIGKILL);
		waitpid(child, NULL, 0);
		close(fd);
	}
	EXPECT_LT(0, refused);
	EXPECT_LT(0, accepted);
}

TEST_HARNESS_MAIN
