// SPDX-License-Identifier: GPL-2.0
/*
 * usage: startup [fixed]
 *
 * A program that starts slowly, since it probes buses that are not there. With "fixed" it does not.
 */
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#define NOINLINE	__attribute__((__noipa__))
#define NR_BUSES	8
#define NR_FITTED	2
#define TIMEOUT_US	50000

NOINLINE int parse_line(int number)
{
	char line[32];

	return snprintf(line, sizeof(line), "key%d=%d", number, number);
}

NOINLINE int load_config(void)
{
	int size = 0;

	for (int number = 0; number < 500; number++)
		size += parse_line(number);
	return size;
}

NOINLINE bool probe_bus(int bus)
{
	usleep(bus < NR_FITTED ? 1000 : TIMEOUT_US);
	return bus < NR_FITTED;
}

NOINLINE int find_devices(int nr_buses)
{
	int found = 0;

	for (int bus = 0; bus < nr_buses; bus++)
		found += probe_bus(bus);
	return found;
}

int main(int argc, char **argv __attribute__((__unused__)))
{
	return !load_config() || find_devices(argc > 1 ? NR_FITTED : NR_BUSES) != NR_FITTED;
}
