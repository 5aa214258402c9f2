// SPDX-License-Identifier: GPL-2.0
// The strings of the C++ library, and classes that travel in registers or may not; see classes.txt.
#include <string>
#include <string_view>

#ifdef __clang__
#define TRACED __attribute__((__noinline__))
#else
#define TRACED __attribute__((__noipa__))
#endif

static volatile long sink;

enum class Level : unsigned char { Low, High = 255 };

struct Trivial {
	explicit Trivial(int n) : n(n) {}
	Trivial(const Trivial &) = default;
	int n;
};

struct Counted {
	~Counted() { sink = n; }
	int n;
};

struct Holder {
	Counted counted;
};

struct Named {
	std::string name;
};

struct Device : Counted, Named {
	TRACED int take_method(Level level) const;
};

int Device::take_method(Level level) const
{
	return n + (int)level;
}

TRACED void take_strings(std::string copy, const std::string &reference, const std::string *pointer,
			 std::string_view view, int after)
{
	sink = (long)(copy.size() + reference.size() + !pointer + view.size()) + after;
}

TRACED Counted take_classes(Trivial trivial, Counted counted, Holder holder, int after)
{
	return { trivial.n + counted.n + holder.counted.n + after };
}

int main()
{
	std::string nul("a\0b", 3);
	Device device{ { 5 }, { "a name that is too long to be kept inside" } };

	take_strings("short", device.name, &nul, std::string_view("viewed and not", 6), 1);
	take_strings("", nul, nullptr, {}, 2);
	take_classes(Trivial(1), { 2 }, { { 3 } }, 4);
	return device.take_method(Level::High) != 260;
}
