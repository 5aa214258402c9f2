// SPDX-License-Identifier: GPL-2.0
static __attribute__((noipa)) int control_hidden(int value)
{
	return value * value + 3 * value + 1;
}

int plugin_run(int value)
{
	return control_hidden(value) + control_hidden(value + 1);
}
