// SPDX-License-Identifier: GPL-2.0
#include <string>

namespace shop {

struct Till {
	__attribute__((noipa)) int add(int price, const double &rate)
	{
		return total += static_cast<int>(price * rate);
	}

	__attribute__((noipa)) std::string receipt(int width) const
	{
		return std::string(width, '-');
	}

	template <typename... Prices> __attribute__((noipa)) int add_all(Prices... prices)
	{
		return total += (prices + ...);
	}

	int total = 0;
};

} // namespace shop

int main()
{
	shop::Till till;

	till.add(10, 1.5);
	till.add_all(3, 4L);
	return till.receipt(40).size() != 40;
}
