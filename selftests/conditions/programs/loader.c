// SPDX-License-Identifier: GPL-2.0
#include <dlfcn.h>

int main(void)
{
	void *plugin = dlopen("bin/libplugin.so", RTLD_NOW);
	int (*filter)(int sample) = dlsym(plugin, "plugin_filter");

	for (int i = 0; i < 100; i++)
		filter(i);
	return 0;
}
