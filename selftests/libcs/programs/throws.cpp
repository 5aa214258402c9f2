// SPDX-License-Identifier: GPL-2.0
// Linked into the program, and with other names into a plug-in. It needs no headers.
#define TRACED extern "C" __attribute__((__noipa__))

static volatile int destroyed;

struct guard {
	~guard() { destroyed = destroyed + 1; }
};

TRACED int throw_one(int value)
{
	if (value)
		throw value;
	return destroyed;
}

TRACED int pass_on(int value)
{
	guard guard;

	return throw_one(value) + 1;
}

TRACED int catch_one(int value)
{
	try {
		return pass_on(value) + 1;
	} catch (int caught) {
		return caught;
	}
}

// Returns how many exceptions were caught after their destructor had run.
TRACED int catch_all(int rounds)
{
	int caught = 0;

	destroyed = 0;
	for (int i = 1; i <= rounds; i++)
		caught += catch_one(i) == i && destroyed == i;
	return caught;
}

#ifdef CONSTRUCTOR
TRACED int CONSTRUCTOR(void)
{
	return destroyed + 1;
}

// A static program registers its frames only after a constructor that has a priority.
static __attribute__((__constructor__(200))) void construct(void)
{
	destroyed = CONSTRUCTOR();
}
#endif
