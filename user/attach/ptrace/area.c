// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

#include "attach/procfs.h"
#include "attach/ptrace/area.h"

#define READ_WRITE (PROT_READ | PROT_WRITE)

bool kernel_wipes_on_fork(void)
{
	return !madvise(NULL, 0, MADV_WIPEONFORK);
}

/* A memfd is a file, so "ulimit -f" applies to it. */
bool can_use_memfd(void)
{
	struct rlimit file_size;

	if (!getrlimit(RLIMIT_FSIZE, &file_size) && file_size.rlim_cur != RLIM_INFINITY)
		return false;
	return syscall(__NR_memfd_create, NULL, 0) >= 0 || errno != ENOSYS;
}

static u64 offset_of_ring(const struct sledtrace_rings *rings, u32 index)
{
	return SLEDTRACE_RING_OFFSET(rings->nr_rings, rings->ring_size, index);
}

/*
 * Under mlockall(), mapping a file allocates all of it. So it starts out with
 * only the rings that hooks of an earlier recording may still write.
 */
static int map_memfd(struct borrow *borrow, const struct sledtrace_rings *rings, void *view,
		     int remote_fd, int fd)
{
	u64 size = offset_of_ring(rings, rings->nr_rings);
	int err;

	if (ftruncate(fd, (off_t)offset_of_ring(rings, rings->nr_inherited)) ||
	    mmap(view, size, READ_WRITE, MAP_SHARED | MAP_FIXED, fd, 0) == MAP_FAILED)
		return -errno;
	err = call_error(borrow__call(borrow, NR_MMAP, rings->address, size, READ_WRITE,
				      MAP_SHARED | MAP_FIXED, remote_fd));
	return err ?: ftruncate(fd, (off_t)size) ? -errno : 0;
}

/* The target makes the file, since it may see none of ours, nor we any path of its own. */
static int share_memfd(struct borrow *borrow, const struct sledtrace_rings *rings, void *view)
{
	int remote_fd = borrow__create_memfd(borrow), fd, err;
	char path[64];

	if (remote_fd < 0)
		return remote_fd;
	snprintf(path, sizeof(path), "/proc/%d/fd/%d", borrow->thread->tid, remote_fd);
	fd = open(path, O_RDWR | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	err = map_memfd(borrow, rings, view, remote_fd, fd);
	close(fd);
	return err;
}

static bool in_our_ipc_namespace(pid_t tid)
{
	struct stat ours, theirs;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/ns/ipc", tid);
	return stat("/proc/self/ns/ipc", &ours) ||
	       (!stat(path, &theirs) && ours.st_ino == theirs.st_ino);
}

/* Where there is no memfd. The segment is removed at once, and ends with its last mapping. */
static int share_segment(struct borrow *borrow, const struct sledtrace_rings *rings, void *view)
{
	pid_t tid = borrow->thread->tid;
	struct shmid_ds owner = {
		.shm_perm = {
			.uid = procfs_status(tid, "Uid", 0),
			.gid = procfs_status(tid, "Gid", 0),
			.mode = 0600,
		},
	};
	int id, err = 0;

	if (!in_our_ipc_namespace(tid) || procfs_status(tid, "VmLck", 0))
		return -EOPNOTSUPP;
	id = shmget(IPC_PRIVATE, offset_of_ring(rings, rings->nr_rings), 0600 | SHM_NORESERVE);
	if (id < 0)
		return -errno;
	if (shmat(id, view, SHM_REMAP) != view || shmctl(id, IPC_SET, &owner))
		err = -errno;
	shmctl(id, IPC_RMID, NULL);
	return err ?: call_error(borrow__call(borrow, __NR_shmat, id, rings->address, SHM_REMAP));
}

int area__share(struct borrow *borrow, const struct sledtrace_rings *rings, void *view)
{
	u64 size = offset_of_ring(rings, rings->nr_rings);
	u64 open = offset_of_ring(rings, rings->nr_inherited);
	int err = (can_use_memfd() ? share_memfd : share_segment)(borrow, rings, view);

	/* Or a later mlockall() would allocate every ring. A thread opens its own. */
	err = err ?: call_error(borrow__call(borrow, __NR_mprotect, rings->address + open,
					     size - open, PROT_NONE));
	if (err)
		return err;
	borrow__call(borrow, __NR_madvise, rings->address, size, MADV_DONTDUMP);
	/* A child that cannot tell that it has no rings must keep their addresses. */
	if (kernel_wipes_on_fork())
		borrow__call(borrow, __NR_madvise, rings->address, size, MADV_DONTFORK);
	return borrow->err;
}

static int map_private(struct borrow *borrow, u64 address, u64 size, int protection)
{
	int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED;

	return size ? call_error(borrow__call(borrow, NR_MMAP, address, size, protection, flags, -1)) : 0;
}

/* A thread may be in a hook, about to write, so the ring of each lane in use stays writable. */
int area__unshare(struct borrow *borrow, const struct runtime *runtime)
{
	struct sledtrace_rings rings = {
		.address = (unsigned long)runtime->area,
		.nr_rings = runtime->nr_lanes,
		.ring_size = runtime->ring_size,
	};
	struct runtime_state state;
	int err = process__read(borrow->thread->process, (unsigned long)runtime->state, &state,
				sizeof(state));
	u64 kept;

	if (err)
		return err;
	kept = offset_of_ring(&rings, min(state.lanes_used, rings.nr_rings));
	return map_private(borrow, rings.address + kept,
			   offset_of_ring(&rings, rings.nr_rings) - kept, PROT_NONE) ?:
	       map_private(borrow, rings.address, kept, READ_WRITE);
}
