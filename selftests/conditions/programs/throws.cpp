// SPDX-License-Identifier: GPL-2.0
/* Of 30 orders, each third throws, and each third fails. */
#include <string>

namespace shop {

__attribute__((__noipa__)) int price(int number)
{
	if (number % 3 == 0)
		throw number;
	return number % 3 == 1 ? -1 : 0;
}

__attribute__((__noipa__)) int order(const std::string &item, int number)
{
	return price(number) * (int)item.size();
}

}

int main()
{
	int caught = 0;

	for (int i = 0; i < 30; i++) {
		try {
			shop::order(i < 6 ? "tea" : "a long name that is on the heap", i);
		} catch (int) {
			caught++;
		}
	}
	return caught != 10;
}
