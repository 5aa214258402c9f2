# SPDX-License-Identifier: GPL-2.0
include $(BR2_EXTERNAL_SLEDTRACE_PATH)/package/sledtrace/sledtrace.mk
