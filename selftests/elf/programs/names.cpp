// SPDX-License-Identifier: GPL-2.0
namespace net
{
struct Parser {
	int feed(int byte);
	int operator[](int index);
};

int Parser::feed(int byte)
{
	return byte + 1;
}

int Parser::operator[](int index)
{
	return index + 2;
}
}

extern "C" {
int __real_name(void)
{
	return 3;
}

int nice_name(void) __attribute__((__weak__, __alias__("__real_name")));

static void *choose(void)
{
	return (void *)__real_name;
}

int chosen(void) __attribute__((__ifunc__("choose")));
}

int main(void)
{
	return 0;
}
