// SPDX-License-Identifier: GPL-2.0
/*
 * Faults in the first instructions of functions that have no sled. Its handlers go by the
 * address.
 */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>

#include "scenario.h"

#define ROUNDS		10
#define LOAD_BYTES	64

#if defined(__x86_64__)
#define LOAD_INTO_ITSELF	"mov (%0), %k0"
#define SKIPPED_BYTES		2
#elif defined(__nios2__)
#define LOAD_INTO_ITSELF	"ldw %0, 0(%0)"
#define SKIPPED_BYTES		4
#else
#define LOAD_INTO_ITSELF	"ldr %0, [%0]"
#define SKIPPED_BYTES		(is_thumb(t_skipped) ? 2 : 4)
#endif

#define is_thumb(function)	((uintptr_t)(function) & sizeof(long) >> 2 & 1)
#define start_of(function)	((uintptr_t)(function) - is_thumb(function))
#define pc_of(context)		PROGRAM_COUNTER(((ucontext_t *)(context))->uc_mcontext)

enum { AT_HOME = 1, ELSEWHERE };

typedef void (*handler_t)(int signal, siginfo_t *info, void *context);

static sigjmp_buf recovery;
static int *page;

WHOLE int t_load(const int *numbers)
{
	return numbers[0] * numbers[1] + numbers[2] * numbers[3];
}

/* Where a branch takes more than one instruction, the second faults. */
WHOLE int t_second(const int *readable, const int *numbers)
{
	int first = *(const volatile int *)readable, second = *(const volatile int *)numbers;

	return first * second + first;
}

WHOLE int t_skipped(const int *pointer)
{
	__asm__ volatile(LOAD_INTO_ITSELF : "+r" (pointer));
	return pointer == page ? 7 : 13;
}

static WHOLE int recovered(void)
{
	puts("recovered");
	return -1;
}

static void protect(int protection)
{
	page = page ?: mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	mprotect(page, 1, protection);
}

static WHOLE void install(int signal, handler_t handler)
{
	sigaction(signal, &(struct sigaction){ .sa_sigaction = handler, .sa_flags = SA_SIGINFO },
		  NULL);
	protect(PROT_NONE);
}

static void print_place(int signal, siginfo_t *info, void *context)
{
	printf("signal %d, code %d, at %03x\n", signal, info->si_code,
	       (unsigned int)(pc_of(context) % 4096));
	if (signal == SIGFPE)
		printf("for %03x\n", (unsigned int)((uintptr_t)info->si_addr % 4096));
	siglongjmp(recovery, 1);
}

static void place(void)
{
	static const int one = 1;

	sigaction(SIGSEGV,
		  &(struct sigaction){ .sa_sigaction = print_place, .sa_flags = SA_SIGINFO }, NULL);
	protect(PROT_NONE);
	if (!sigsetjmp(recovery, 1))
		t_load(page);
	if (!sigsetjmp(recovery, 1))
		t_second(&one, page);
}

WHOLE void t_unprotect(int signal, siginfo_t *info, void *context)
{
	printf("signal %d, code %d, again at %03x\n", signal, info->si_code,
	       (unsigned int)(pc_of(context) % 4096));
	protect(PROT_READ);
}

static void retry(void)
{
	static const int two = 2;

	for (int i = 0; i < ROUNDS; i++) {
		install(SIGSEGV, t_unprotect);
		printf("%d\n", i % 2 ? t_second(&two, page) : t_load(page));
	}
}

/* As an exception table has it. */
static void fix_up(int signal, siginfo_t *info __attribute__((__unused__)), void *context)
{
	if (pc_of(context) - start_of(t_load) >= LOAD_BYTES)
		_exit(signal);
	pc_of(context) = start_of(recovered);
}

static void table(void)
{
	static const struct sigaction action = { .sa_sigaction = fix_up, .sa_flags = SA_SIGINFO };

	sigaction(SIGSEGV, &action, NULL);
	protect(PROT_NONE);
	printf("%d\n", t_load(page));
}

static void step_over(int signal, siginfo_t *info __attribute__((__unused__)), void *context)
{
	/*
	 * Code that worked out the address of the second instruction would keep that from
	 * moving.
	 */
	volatile uintptr_t start = start_of(t_skipped);

	if ((uintptr_t)pc_of(context) != start)
		_exit(signal);
	pc_of(context) += SKIPPED_BYTES;
}

static void skip(void)
{
	install(SIGSEGV, step_over);
	printf("%d\n", t_skipped(page));
}

static void unseen_handler(int signal __attribute__((__unused__)),
			   siginfo_t *info __attribute__((__unused__)), void *context)
{
	static void *volatile unfollowed;

	unfollowed = context;
	siglongjmp(recovery, pc_of(unfollowed) - start_of(t_load) < LOAD_BYTES ? AT_HOME : ELSEWHERE);
}

static void telltale_handler(int signal __attribute__((__unused__)),
			     siginfo_t *info __attribute__((__unused__)), void *context)
{
	siglongjmp(recovery, pc_of(context) - start_of(t_load) < LOAD_BYTES ? AT_HOME : ELSEWHERE);
}

WHOLE void t_unseen_handler(int signal, siginfo_t *info, void *context)
{
	unseen_handler(signal, info, context);
	NOT_A_TAIL_CALL();
}

/* No code takes their addresses. Only the last is seen to use its context as a handler does. */
static volatile handler_t unseen[] = { unseen_handler, t_unseen_handler, telltale_handler };

static void hide(void)
{
	install(SIGSEGV, unseen[0]);
}

static void hide_traced(void)
{
	install(SIGSEGV, unseen[1]);
}

static bool faults_at_home(void)
{
	switch (sigsetjmp(recovery, 1)) {
	case 0:
		t_load(page);
		return false;
	case AT_HOME:
		return true;
	default:
		return false;
	}
}

static void fault(void)
{
	puts(faults_at_home() ? "at home" : "elsewhere");
}

static void in_child(void)
{
	if (fork()) {
		wait(NULL);
		return;
	}
	install(SIGSEGV, unseen[2]);
	fault();
	_exit(0);
}

/* If it @probes, it has its handler only for the moment of each fault. */
static void *keep_faulting(void *probes)
{
	do {
		if (!probes)
			continue;
		signal(SIGSEGV, SIG_DFL);
		usleep(1000);
		hide();
	} while (faults_at_home());
	puts("elsewhere");
	return NULL;
}

static void probe(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, keep_faulting, &page);
}

static void storm(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, keep_faulting, NULL);
}

#ifdef DECODES
static void decode(int signal, siginfo_t *info, void *context)
{
	printf("%02x\n", *(const unsigned char *)pc_of(context));
	print_place(signal, info, context);
}
#endif

#ifdef RESUMES
static void resume_by_hand(int signal, siginfo_t *info, void *context)
{
	step_over(signal, info, context);
	setcontext(context);
}
#endif

#ifdef __x86_64__
WHOLE unsigned int t_divide(unsigned int divisor, unsigned int dividend)
{
	__asm__ volatile("div %1" : "=a" (dividend) : "r" (divisor) : "rdx");
	return dividend * dividend;
}

static void divide(void)
{
	install(SIGFPE, print_place);
	if (!sigsetjmp(recovery, 1))
		t_divide(0, 1);
}
#endif

#ifdef __x86_64__
/* Another symbol lies where a hook's branch would. */
void cramped(int signal, siginfo_t *info, void *context);
__asm__(".type cramped, @function; cramped: nop; .type inside, @function; inside: nop\n"
	".nops 8; jmp unseen_handler; .size cramped, . - cramped");

static void hide_cramped(void)
{
	static volatile handler_t handler = cramped;

	install(SIGSEGV, handler);
}
#endif

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "place", place },
		{ "retry", retry },
		{ "table", table },
		{ "skip", skip },
		{ "hide", hide },
		{ "hide-traced", hide_traced },
		{ "fault", fault },
		{ "storm", storm },
		{ "probe", probe },
		{ "child", in_child },
#ifdef __x86_64__
		{ "divide", divide },
		{ "hide-cramped", hide_cramped },
#endif
		{}
	};

#ifdef CRAMPED
	install(SIGBUS, cramped);
#endif
#ifdef DECODES
	install(SIGBUS, decode);
#endif
#ifdef RESUMES
	install(SIGBUS, resume_by_hand);
#endif
	return argc ? run_scenarios(argv + 1, scenarios) : 2;
}
