# SPDX-License-Identifier: GPL-2.0
#
# For another suite that sources lib.sh, and may be installed without this one. Its TEST_GEN_FILES
# has await, record-lib.sh, bin/usual and bin/json-field, and $BIN is its bin/dynamic.

$(OUTPUT)/record-lib.sh: ../record/lib.sh
	$(call say,GEN) cp $< $@

$(OUTPUT)/bin/usual:
	$(call say,GEN) echo dynamic >$@

$(OUTPUT)/bin/json-field: ../record/programs/json-field.c
	$(call say,CC) $(CC) -Wall -Wextra -O2 $< -o $@
