// SPDX-License-Identifier: GPL-2.0
/* The common functions of the C library, which seldom has its DWARF at hand. */
#include "elf/linkage.h"
#include "filter/variants.h"
#include "source/signature.h"
#include "util/alloc.h"

/*
 * A line has names, a colon and a list of types, in which # stands for off_t. A buffer that the
 * function fills is a ptr, since it holds nothing yet at the entry.
 */
static const char prototypes[] =
	"open:str path,int flags=errno\n"
	"openat:int dirfd,str path,int flags=errno\n"
	"creat mkdir mkfifo chmod:str path,unsigned mode=errno\n"
	"mkdirat fchmodat:int dirfd,str path,unsigned mode=errno\n"
	"close fsync fdatasync dup fchdir:int fd=errno\n"
	"dup2:int oldfd,int newfd=errno\n"
	"read:int fd,ptr buf,ulong count=long,errno\n"
	"write:int fd,bytes buf,ulong count=long,errno\n"
	"pread:int fd,ptr buf,ulong count,# offset=long,errno\n"
	"pwrite:int fd,bytes buf,ulong count,# offset=long,errno\n"
	"readv writev:int fd,ptr iov,int count=long,errno\n"
	"lseek:int fd,# offset,int whence=#,errno\n"
	"truncate:str path,# length=errno\n"
	"ftruncate:int fd,# length=errno\n"
	"ioctl:int fd,unsigned request,ptr arg=errno\n"
	"fcntl:int fd,int command=errno\n"
	"flock:int fd,int operation=errno\n"
	"stat lstat statfs statvfs:str path,ptr buf=errno\n"
	"fstat:int fd,ptr buf=errno\n"
	"fstatat:int dirfd,str path,ptr buf,int flags=errno\n"
	"statx:int dirfd,str path,int flags,unsigned mask,ptr buf=errno\n"
	"access:str path,int mode=errno\n"
	"faccessat:int dirfd,str path,int mode,int flags=errno\n"
	"unlink remove rmdir chdir chroot umount:str path=errno\n"
	"unlinkat:int dirfd,str path,int flags=errno\n"
	"rename link symlink:str from,str to=errno\n"
	"renameat:int fromfd,str from,int tofd,str to=errno\n"
	"readlink:str path,ptr buf,ulong size=long,errno\n"
	"realpath:str path,ptr resolved=str,errno\n"
	"getcwd:ptr buf,ulong size=str,errno\n"
	"chown:str path,int owner,int group=errno\n"
	"mount:str source,str target,str type,ulong flags=errno\n"
	"mkstemp:str template=errno\n"
	"opendir:str path=ptr,errno\n"
	"readdir:ptr dir=ptr\n"
	"closedir:ptr dir=errno\n"
	"fopen:str path,str mode=ptr,errno\n"
	"freopen:str path,str mode,ptr stream=ptr,errno\n"
	"fdopen:int fd,str mode=ptr,errno\n"
	"popen:str command,str mode=ptr,errno\n"
	"fclose fflush pclose:ptr stream=errno\n"
	"fread fwrite:ptr buf,ulong size,ulong count,ptr stream=ulong\n"
	"fgets:ptr buf,int size,ptr stream=str\n"
	"fputs:str text,ptr stream=errno\n"
	"puts:str text=errno\n"
	"perror:str text\n"
	"printf:str format=int\n"
	"fprintf:ptr stream,str format=int\n"
	"sprintf:ptr buf,str format=int\n"
	"snprintf vsnprintf:ptr buf,ulong size,str format=int\n"
	"syslog:int priority,str format\n"
	"malloc:ulong size=ptr,errno\n"
	"calloc:ulong count,ulong size=ptr,errno\n"
	"realloc:ptr block,ulong size=ptr\n"
	"aligned_alloc memalign:ulong alignment,ulong size=ptr,errno\n"
	"posix_memalign:ptr block,ulong alignment,ulong size=int\n"
	"free:ptr block\n"
	"mmap:ptr address,ulong length,int prot,int flags,int fd,# offset=ptr,errno\n"
	"munmap mlock:ptr address,ulong length=errno\n"
	"mprotect:ptr address,ulong length,int prot=errno\n"
	"memcpy memmove:ptr to,ptr from,ulong size=ptr\n"
	"memset:ptr to,int byte,ulong size=ptr\n"
	"memcmp:ptr a,ptr b,ulong size=int\n"
	"strlen:str text=ulong\n"
	"strdup:str text=ptr,errno\n"
	"strcmp strcasecmp strcoll:str a,str b=int\n"
	"strncmp strncasecmp:str a,str b,ulong size=int\n"
	"strcpy strcat:ptr to,str from=ptr\n"
	"strncpy:ptr to,str from,ulong size=ptr\n"
	"strchr strrchr:str text,int character=str\n"
	"strstr:str text,str part=str\n"
	"strerror:int number=str\n"
	"atoi:str text=int\n"
	"strtol:str text,ptr end,int base=long\n"
	"strtoul:str text,ptr end,int base=ulong\n"
	"strtod:str text,ptr end=double\n"
	"getenv secure_getenv:str name=str\n"
	"setenv:str name,str value,int overwrite=errno\n"
	"unsetenv shm_unlink mq_unlink:str name=errno\n"
	"shm_open mq_open:str name,int flags=errno\n"
	"dlopen:str path,int flags=ptr\n"
	"dlsym:ptr handle,str name=ptr\n"
	"system:str command=errno\n"
	"execv execvp execve:str path,ptr argv=errno\n"
	"posix_spawn posix_spawnp:ptr pid,str path=int\n"
	"fork sched_yield pause:=errno\n"
	"getpid getppid gettid:=int\n"
	"waitpid:int pid,ptr status,int options=errno\n"
	"kill:int pid,int signal=errno\n"
	"raise:int signal=errno\n"
	"sigaction:int signal,ptr action,ptr old=errno\n"
	"exit _exit:int status\n"
	"pipe:ptr fds=errno\n"
	"socket:int domain,int type,int protocol=errno\n"
	"bind connect:int fd,bytes address,unsigned length=errno\n"
	"listen:int fd,int backlog=errno\n"
	"accept accept4:int fd,ptr address,ptr length=errno\n"
	"shutdown:int fd,int how=errno\n"
	"send sendto:int fd,bytes buf,ulong length,int flags=long,errno\n"
	"recv recvfrom:int fd,ptr buf,ulong length,int flags=long,errno\n"
	"sendmsg recvmsg:int fd,ptr message,int flags=long,errno\n"
	"setsockopt:int fd,int level,int option,bytes value,unsigned length=errno\n"
	"getaddrinfo:str node,str service,ptr hints,ptr found=int\n"
	"gethostbyname:str name=ptr\n"
	"poll:ptr fds,ulong count,int timeout=errno\n"
	"select:int count,ptr readable,ptr writable,ptr failed,ptr timeout=errno\n"
	"epoll_wait:int epfd,ptr events,int count,int timeout=errno\n"
	"epoll_ctl:int epfd,int operation,int fd,ptr event=errno\n"
	"inotify_add_watch:int fd,str path,unsigned mask=errno\n"
	"sleep:unsigned seconds=unsigned\n"
	"usleep:unsigned microseconds=errno\n"
	"nanosleep:ptr duration,ptr left=errno\n"
	"clock_nanosleep:int clock,int flags,ptr time,ptr left=int\n"
	"clock_gettime:int clock,ptr time=errno\n"
	"sem_wait sem_trywait sem_post:ptr semaphore=errno\n"
	"pthread_create:ptr thread,ptr attributes,ptr start,ptr argument=int\n"
	"pthread_join:ptr thread,ptr result=int\n"
	"pthread_mutex_lock pthread_mutex_trylock pthread_mutex_unlock:ptr mutex=int\n"
	"pthread_cond_wait:ptr condition,ptr mutex=int\n"
	"pthread_cond_timedwait:ptr condition,ptr mutex,ptr time=int\n"
	"pthread_cond_signal pthread_cond_broadcast:ptr condition=int\n";

/* The list of types on the line that has @name, or NULL. */
static const char *types_of(const char *name)
{
	size_t length = strlen(name);

	for (const char *next = prototypes; *next;) {
		size_t own = strcspn(next, " :");

		if (own == length && !strncmp(next, name, length))
			return strchr(next, ':') + 1;
		next = (next[own] == ' ' ? next + own : strchr(next, '\n')) + 1;
	}
	return NULL;
}

struct signature *signature__of_libc(const struct function *function, u32 word_size, bool is_musl)
{
	const char *plain = function__plain_name(function),
			    *types = types_of(plain ?: function->name);
	struct signature *signature;
	char list[160], *next = list;

	for (size_t i = 0; i < function->nr_aliases && !types; i++)
		types = types_of(function->aliases[i]);
	if (!types)
		return NULL;
	for (; *types != '\n'; types++) {
		if (*types == '#')
			next = stpcpy(next, plain || is_musl ? "s64" : "long");
		else
			*next++ = *types;
	}
	*next = '\0';
	signature = signature__parse(list, word_size);
	if (signature->has_errno && !signature->result.type)
		signature->result.type = named_type("int", word_size);
	return signature;
}
