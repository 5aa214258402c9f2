// SPDX-License-Identifier: GPL-2.0
/*
 * Texts, fields, and structures of every shape that some convention treats apart; see
 * fields.txt.
 */
#include <stdint.h>

struct session *open_session(void);

#ifdef OTHER_FILE
struct session {
	int id;
	const char *user;
};

struct session *open_session(void)
{
	static struct session session = { 7, "ada" };

	return &session;
}
#else
#include "../../record/programs/program.h"

enum method { GET, PUT = 200, BROKEN = -1 };

struct header {
	unsigned int urgent : 1;
	int offset : 5;
	enum method method : 9;
	uint64_t wide : 40;
};

struct request {
	const char *topic;
	char tag[4];
	char client[16];
	struct header header;
	union {
		short codes[3];
		uint8_t raw[6];
	};
	struct session *session;
	struct request *next;
	double weight;
	size_t size;
	const void *data;
};

struct point { int x, y; };
struct mixed { double scale; int count; };
struct triple { float a, b, c; };
struct twins { double re, im; };
struct label { char text[11]; uint8_t level; };
struct large { long first; struct point at[2]; long long last; };
struct wrapped {
	struct header header;
	const char *name;
};

struct __attribute__((__packed__)) tight { char c; int n; };

static volatile long sink;

TRACED int handle_request(struct request *request, size_t length)
{
	return (int)length + !request;
}

TRACED const char *take_text(const char *text, enum method method, const unsigned char *raw)
{
	sink = method + !raw;
	return method == GET ? text + 1 : NULL;
}

TRACED void take_point(char c, struct point point, struct mixed mixed, int after)
{
	sink = c + point.x + mixed.count + after;
}

TRACED void take_floats(float f, struct triple triple, struct twins twins, float after)
{
	sink = (long)(f + triple.a + twins.im + after);
}

TRACED void take_crowded(int a, int b, int c, int d, int e, struct label label, int after)
{
	sink = a + b + c + d + e + label.level + after;
}

TRACED void take_split(int a, int b, struct label label, struct tight tight, int after)
{
	sink = a + b + label.level + tight.n + after;
}

TRACED void take_large(int before, struct large large, int after)
{
	sink = before + large.first + after;
}

TRACED struct twins take_wrapped(struct wrapped wrapped, int after)
{
	return (struct twins){ wrapped.header.offset, after };
}

TRACED void take_spilled(struct triple a, struct twins b, struct twins c, struct twins d, double e,
			 struct twins last)
{
	sink = (long)(a.a + b.re + c.re + d.re + e + last.im);
}

TRACED struct request *next_request(struct request *request)
{
	return request->next;
}

TRACED int pick(int number, const char *str)
{
	return number + !str;
}

int main(void)
{
	struct request second = { .topic = "second" }, third = {};
	struct request first = {
		.topic = "sensors/\"t\"\n", .tag = "full", .client = "b\303\266b",
		.header = { 1, -3, PUT, 0x123456789a }, .codes = { 1, -2, 3 },
		.session = open_session(), .next = &second, .weight = 2.5, .size = 4,
		.data = "a\0\377b",
	};
	struct label label = { "hello world", 9 };
	struct twins twins = { 1.5, 2.5 };

	wait_for_go();
	handle_request(&first, 3);
	handle_request(&second, 0);
	third.next = &first;
	next_request(next_request(next_request(&third)));
	take_text("plain", GET, (void *)0x10);
	take_text("\033[2J\\\377\342\200\250\342\200\256\342\200\254", (enum method)7, NULL);
	take_text("", BROKEN, NULL);
	take_point('a', (struct point){ -1, 2 }, (struct mixed){ 0.5, 3 }, 4);
	take_floats(1, (struct triple){ 2, 3, 4 }, (struct twins){ 5, 6 }, 7);
	take_crowded(1, 2, 3, 4, 5, label, 6);
	take_split(1, 2, (struct label){ "short", 3 }, (struct tight){ 4, 0x1020304 }, 5);
	take_large(1, (struct large){ 2, { { 3, 4 }, { 5, 6 } }, 1LL << 40 }, 7);
	take_wrapped((struct wrapped){ first.header, "inner" }, 8);
	take_spilled((struct triple){ 1, 2, 3 }, twins, twins, twins, 4, (struct twins){ 5, 6 });
	printf("%d\n", pick(1, "chosen"));
	return 0;
}
#endif
