// SPDX-License-Identifier: GPL-2.0
static volatile int limit = 90;

int plugin_filter(int sample)
{
	return sample < limit ? sample : -sample;
}
