/* SPDX-License-Identifier: GPL-2.0 */
#ifndef UTIL_VERSION_H
#define UTIL_VERSION_H

#define SLEDTRACE_VERSION "0.1.0"

#endif
