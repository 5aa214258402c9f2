# SPDX-License-Identifier: GPL-2.0
#
# BPF programs, built into skeleton headers. They use only fixed-width types, so one object serves
# every board. The UAPI and libbpf headers are the target compiler's, searched after clang's own.

BPF_SOURCES := $(wildcard bpf/*.bpf.c)
GENERATED += $(BPF_SOURCES:bpf/%.bpf.c=$(OUT)/%.skel.h)

BPF_INCLUDES = $(addprefix -idirafter ,$(shell $(CC) $(ALL_CPPFLAGS) $(CFLAGS) -E -v - \
	</dev/null 2>&1 | sed -n '/<\.\.\.> search starts/,/^End of search/s/^ //p'))

# A newer clang's default instruction set has more than old kernels and the 32-bit ARM JIT take.
$(OUT)/bpf/%.o: bpf/%.bpf.c $(wildcard bpf/*.h user/trace/kernel-*.h module/uapi/*.h) $(SETTINGS)
	$(call say,BPF) $(CLANG) -target bpfel -mcpu=v2 -O2 -g -fdebug-prefix-map=$(TOP)=. \
		$(filter-out -Wstrict-prototypes,$(WARNINGS)) -nostdinc -Imodule -Iuser $(BPF_INCLUDES) \
		-c $< -o $@

# Linking drops the DWARF and keeps the BTF.
$(OUT)/%.skel.h: $(OUT)/bpf/%.o
	$(call say,SKEL) $(BPFTOOL) gen object $(<:.o=.linked.o) $<
	$(Q)$(BPFTOOL) gen skeleton $(<:.o=.linked.o) name $(subst -,_,$*)_bpf >$@

.SECONDARY: $(BPF_SOURCES:bpf/%.bpf.c=$(OUT)/bpf/%.o)
