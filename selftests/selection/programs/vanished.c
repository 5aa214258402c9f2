// SPDX-License-Identifier: GPL-2.0
/* GCC folds the first two, and then clones what is left. The other clone has no such twin. */
#define APART __attribute__((__noinline__))

static volatile int sink;

static APART int on_open(int size, __attribute__((__unused__)) int flags)
{
	return sink += size * 9;
}

static APART int on_close(int size, __attribute__((__unused__)) int flags)
{
	return sink += size * 9;
}

static APART int on_seek(int size, __attribute__((__unused__)) int flags, __attribute__((__unused__)) int whence)
{
	return sink -= size * 5;
}

int main(void)
{
	on_open(sink, 1);
	on_close(sink, 2);
	on_seek(sink, 3, 4);
	return 0;
}
