// SPDX-License-Identifier: GPL-2.0
/* XRay's flight recorder must be started and flushed by the program. Its header is C++. */
#include <stdlib.h>

int __xray_log_select_mode(const char *mode);
int __xray_log_init_mode(const char *mode, const char *options);
int __xray_patch(void);
int __xray_log_finalize(void);
int __xray_log_flushLog(void);

static void flush(void)
{
	__xray_log_finalize();
	__xray_log_flushLog();
}

static void __attribute__((__constructor__)) start(void)
{
	__xray_log_select_mode("xray-fdr");
	__xray_log_init_mode("xray-fdr", getenv("FLIGHT_RECORDER"));
	__xray_patch();
	atexit(flush);
}
