#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# readelf and libdw read back what the call-frame writer has written, in each of its formats.

# shellcheck source=selftests/lib/tap.sh
. ../lib/tap.sh

[ "$(uname -m)" = x86_64 ] || skip_all "the expected register names are x86-64's"

ELF=$TAP_TMP/elf
EXPECTED='def_cfa: r7 (rsp) ofs 8
offset: r16 (rip) at cfa-8
advance_loc: 63 to 000012345678903f
def_cfa_offset: 127
remember_state
advance_loc1: 64 to 000012345678907f
def_cfa_offset: 128
advance_loc1: 255 to 000012345678917e
def_cfa_offset: 16384
advance_loc2: 256 to 000012345678927e
def_cfa_offset: 24
advance_loc2: 65535 to 000012345679927d
def_cfa_offset: 32
offset_extended_sf: r6 (rbp) at cfa+520
offset: r3 (rbx) at cfa-1024
register: r12 (r12) in r1 (rdx)
val_expression: r7 (rsp) (DW_OP_lit2; DW_OP_minus)
val_expression: r13 (r13) (DW_OP_constu: 300)
restore: r16 (rip)
advance_loc4: 65536 to 00001234567a927d
restore_state'

# wrap FORMAT SECTION: puts the section into an ELF file.
wrap() {
	./write-cfi "$1" >"$TAP_TMP/section" &&
		objcopy -R '.eh_frame*' -R '.debug_*' bin/walker "$TAP_TMP/bare" 2>/dev/null &&
		objcopy --add-section "$2=$TAP_TMP/section" "$TAP_TMP/bare" "$ELF"
}

instructions() {
	readelf --debug-dump=frames "$ELF" 2>&1 |
		sed -n '/DW_CFA_nop/d; s/^  DW_CFA_//p; /Warning\|Error/p'
}

for pair in eh:.eh_frame debug:.debug_frame debug64:.debug_frame; do
	format=${pair%:*}
	wrap "$format" "${pair#*:}"
	check_equal "readelf, $format" "$EXPECTED" "$(instructions)"
	check_equal "padding, $format" 0 $(($(wc -c <"$TAP_TMP/section") % 8))
	check "libdw, $format" ./write-cfi check "$ELF"
done
tap_done
