// SPDX-License-Identifier: GPL-2.0
unsigned int work_in_library(unsigned int x)
{
	return x * 7 + 4;
}
