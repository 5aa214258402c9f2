// SPDX-License-Identifier: GPL-2.0
/* A daemon that serves many requests, and crashes on one that comes after its session has expired. */
#include <stddef.h>

#define NOINLINE	__attribute__((__noipa__))
#define NR_SESSIONS	8
#define BAD_REQUEST	20000

struct session {
	long replies;
};

static struct session storage[NR_SESSIONS], *sessions[NR_SESSIONS];
static volatile long served;

NOINLINE struct session *find_session(int id)
{
	return sessions[id];
}

NOINLINE void expire_session(int id)
{
	sessions[id] = NULL;
}

NOINLINE void send_reply(struct session *session)
{
	session->replies++;
}

NOINLINE void handle_request(int number)
{
	if (number == BAD_REQUEST)
		expire_session(number % NR_SESSIONS);
	send_reply(find_session(number % NR_SESSIONS));
	served++;
}

int main(void)
{
	for (int id = 0; id < NR_SESSIONS; id++)
		sessions[id] = &storage[id];
	for (int number = 0;; number++)
		handle_request(number);
}
