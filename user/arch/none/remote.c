// SPDX-License-Identifier: GPL-2.0
/* For hosts that only read traces and ELF files. */
#include "arch/remote.h"

const struct remote remote;
