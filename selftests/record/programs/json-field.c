// SPDX-License-Identifier: GPL-2.0
/*
 * usage: json-field [FUNCTION] NAME <REPORT
 *
 * Prints a field of 'report --json', which has one function a line. Those of all
 * functions called FUNCTION, or of all for "*", are added up. An emulated board
 * starts this much faster than a pipeline of text tools.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *value_of(const char *line, const char *name)
{
	char key[128];
	const char *found;

	snprintf(key, sizeof(key), "\"%s\": ", name);
	found = strstr(line, key);
	return found ? found + strlen(key) + (found[strlen(key)] == '"') : NULL;
}

int main(int argc, char **argv)
{
	unsigned long long sum = 0;
	char line[4096];

	while (fgets(line, sizeof(line), stdin)) {
		const char *name = value_of(line, "name"), *value = value_of(line, argv[argc - 1]);

		if (argc == 2 && !name && value)
			return printf("%.*s\n", (int)strcspn(value, "\",\n"), value) < 0;
		if (argc == 2 || !name)
			continue;
		if (!value)
			return 1;
		if (!strcmp(argv[1], "*") ||
		    (!strncmp(name, argv[1], strlen(argv[1])) && name[strlen(argv[1])] == '"'))
			sum += strtoull(value, NULL, 10);
	}
	return argc == 2 || printf("%llu\n", sum) < 0;
}
