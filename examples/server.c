// SPDX-License-Identifier: GPL-2.0
/* Something to attach to: two threads that parse and store made-up requests, for ever. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NOINLINE __attribute__((__noipa__))

static pthread_mutex_t store_lock = PTHREAD_MUTEX_INITIALIZER;
static long total;

NOINLINE long parse_number(const char *text)
{
	return strtol(text, NULL, 10) + 1;
}

NOINLINE long parse_field(const char *request, const char *name)
{
	const char *field = strstr(request, name);

	return field ? parse_number(field + strlen(name)) - 1 : 0;
}

NOINLINE long parse_request(const char *request)
{
	return parse_field(request, "sensor=") * parse_field(request, "value=");
}

NOINLINE void flush_to_disk(void)
{
	usleep(20000);
}

NOINLINE void store(long value, int number)
{
	pthread_mutex_lock(&store_lock);
	total += value;
	if (!(number % 4))
		flush_to_disk();
	pthread_mutex_unlock(&store_lock);
}

NOINLINE void handle_request(int number)
{
	char request[64];

	snprintf(request, sizeof(request), "sensor=%d value=%d", number % 8, number);
	store(parse_request(request), number);
}

static void *serve(void *name)
{
	pthread_setname_np(pthread_self(), name);
	for (int number = 0;; number = (number + 1) % 1000) {
		handle_request(number);
		usleep(250000);
	}
	return NULL;
}

int main(void)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, serve, "worker"))
		return EXIT_FAILURE;
	serve("server");
	return EXIT_SUCCESS;
}
