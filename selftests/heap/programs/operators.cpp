// SPDX-License-Identifier: GPL-2.0
/* Every form of new and delete. With POOL, the program has its own, which wraps malloc(). */
#include <stdint.h>

#define __auto_type auto
#include "leak.h"

/* From <new>. The compilers for other C libraries than glibc have no C++ headers. */
namespace std {
struct nothrow_t {};
extern const nothrow_t nothrow;
enum class align_val_t : size_t {};
}

#define DECLARE(suffix)								\
	void *operator new suffix(size_t, const std::nothrow_t &) noexcept;	\
	void *operator new suffix(size_t, std::align_val_t, const std::nothrow_t &) noexcept; \
	void operator delete suffix(void *, const std::nothrow_t &) noexcept;	\
	void operator delete suffix(void *, std::align_val_t, const std::nothrow_t &) noexcept

DECLARE();
DECLARE([]);
inline void *operator new(size_t, void *place) noexcept { return place; }

struct small { char bytes[24]; };
struct alignas(128) wide { char bytes[256]; };

#ifdef POOL
static TRACED void *with_header(size_t size)
{
	char *block = static_cast<char *>(malloc(size + 32));

	if (!block)
		throw size;
	return block + 32;
}

TRACED void *operator new(size_t size) { return keep(with_header(size)); }
TRACED void operator delete(void *block) noexcept { free(block ? (char *)block - 32 : block); }
TRACED void operator delete(void *block, size_t) noexcept { operator delete(block); }
#endif

namespace leaky {
TRACED void single() { keep(new small); }
TRACED void array() { keep(new char[33]); }
TRACED void nothrow() { keep(new (std::nothrow) small); }
TRACED void nothrow_array() { keep(new (std::nothrow) char[35]); }
TRACED void aligned() { keep(new wide); }
TRACED void aligned_array() { keep(new wide[2]); }
TRACED void aligned_nothrow() { keep(new (std::nothrow) wide); }
TRACED void aligned_nothrow_array() { keep(new (std::nothrow) wide[3]); }
TRACED void after_throw() { keep(new char[37]); }
}

static TRACED void tidy()
{
	const std::align_val_t alignment{128};
	static char room[sizeof(small)];

	delete keep(new small);
	delete[] keep(new small[3]);
	delete keep(new wide);
	delete[] keep(new wide[2]);
	operator delete(keep(operator new(5)));
	operator delete[](keep(operator new[](5)), 5);
	operator delete(keep(operator new(5)), std::nothrow);
	operator delete[](keep(operator new[](5)), std::nothrow);
	operator delete(keep(operator new(5, alignment)), alignment);
	operator delete[](keep(operator new[](5, alignment)), 5, alignment);
	operator delete(keep(operator new(5, alignment)), alignment, std::nothrow);
	operator delete[](keep(operator new[](5, alignment)), alignment, std::nothrow);
	keep(new (room) small);
}

static TRACED void fail()
{
	require(!keep(operator new(keep(SIZE_MAX / 2), std::nothrow)));
	try {
		keep(operator new(keep(SIZE_MAX / 2)));
		require(false);
	} catch (...) {
	}
}

#define LEAK(name, bytes) ({					\
	for (int i = 0; i < 5; i++) {				\
		leaky::name();					\
		tidy();						\
	}							\
	leaked(5 * (bytes), 5, "leaky::" #name " main .");	\
})

int main()
{
	/* The unwinder of a static program allocates at its first use. */
	fail();
	wait_for_go();
	LEAK(single, 24);
	LEAK(array, 33);
	LEAK(nothrow, 24);
	LEAK(nothrow_array, 35);
	LEAK(aligned, 256);
	LEAK(aligned_array, 512);
	LEAK(aligned_nothrow, 256);
	LEAK(aligned_nothrow_array, 768);
	for (int i = 0; i < 5; i++)
		fail();
	LEAK(after_throw, 37);
	nothing_else();
	return 0;
}
