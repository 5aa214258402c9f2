// SPDX-License-Identifier: GPL-2.0
/* What a build without libdw has in place of user/dwarf/. */
