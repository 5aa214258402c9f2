# SPDX-License-Identifier: GPL-2.0
obj-m := sledtrace.o
sledtrace-y := $(addprefix module/,cache.o device.o drain.o map.o patch.o peek.o release.o \
	rings.o target.o threads.o)
sledtrace-$(CONFIG_ARM) += module/counter.o module/counter-devices.o
sledtrace-$(CONFIG_BPF_EVENTS) += module/forward.o

# define_trace.h includes tracepoint.h again, by name.
ccflags-y := -I$(src)/module

# What this kernel has, for compat.h. It is made again when one of the kernel's headers changes.
ccflags-y += -I$(obj)/module
targets += module/kernel-has.h

quiet_cmd_features = GEN     $@
      cmd_features = $(CONFIG_SHELL) $(src)/module/features.sh $(CC) $(c_flags) -x c $< >$@

$(obj)/module/kernel-has.h: $(src)/module/headers.h $(src)/module/features.sh FORCE
	$(call if_changed_dep,features)

$(addprefix $(obj)/,$(sledtrace-y)): $(obj)/module/kernel-has.h
