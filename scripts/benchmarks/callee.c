// SPDX-License-Identifier: GPL-2.0
int callee(int x)
{
	return x * 3 + 1;
}
