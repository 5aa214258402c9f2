# SPDX-License-Identifier: GPL-2.0
#
# libsledtrace, static and shared. See Documentation/library.rst.

VERSION	:= $(shell sed -n 's/^\#define SLEDTRACE_VERSION\s*"\(.*\)"/\1/p' include/sledtrace.h)
SONAME	:= libsledtrace.so.$(firstword $(subst ., ,$(VERSION)))

VERSION_SCRIPT := user/lib/libsledtrace.map
STATIC_LIBRARY := $(OUT)/libsledtrace.a
SHARED_LIBRARY := $(OUT)/libsledtrace.so.$(VERSION)

# Only a link can tell: an SDK may have some libraries only as archives that are not PIC.
SHARED_LDFLAGS = -shared -Wl,-z,defs -Wl,-z,text $(ALL_LDFLAGS)
links-shared = $(shell $(CC) $(ALL_CFLAGS) $(SHARED_LDFLAGS) -x c /dev/null -x none \
	-u cplus_demangle_v3 -u elf_begin -u inflate -u ZSTD_decompress \
	-u rust_demangle $(if $(filter 1,$(LZMA)),-u lzma_raw_decoder) \
	$(if $(filter 1,$(DWARF)),-u dwarf_begin_elf) $(if $(filter 1,$(NCURSES)),-u newterm) \
	$(if $(filter 1,$(BPF)),-u bpf_object__open_skeleton) $(ALL_LDLIBS) -o /dev/null \
	2>/dev/null && echo 1 || echo 0)

ifndef SHARED
SHARED	:= $(if $(PIC),$(if $(filter -static,$(ALL_LDFLAGS)),0,$(links-shared)),0)
endif
ifneq ($(filter-out 0 1,$(SHARED)),)
$(error SHARED must be 0 or 1, not '$(SHARED)')
endif
ifeq ($(SHARED)$(PIC),1)
$(error a static build has no shared library: give STATIC=0, or leave out SHARED=1)
endif

LIBRARIES := $(STATIC_LIBRARY) $(if $(filter 1,$(SHARED)),$(SHARED_LIBRARY))

all: library
library: $(LIBRARIES)

$(SHARED_LIBRARY): $(LIB_OBJS) $(OUT)/objects $(VERSION_SCRIPT)
	$(call say,LD) $(CC) $(ALL_CFLAGS) $(SHARED_LDFLAGS) -Wl,-soname,$(SONAME) \
		-Wl,--version-script=$(VERSION_SCRIPT) $(LIB_OBJS) $(ALL_LDLIBS) -o $@

# One object, in which all other symbols are local: a program may have a record() of its own.
$(STATIC_LIBRARY): $(LIB_OBJS) $(OUT)/objects $(VERSION_SCRIPT)
	$(call say,AR) $(CC) $(ALL_CFLAGS) -r -nostdlib -Wl,-d \
		$(if $(filter -flto%,$(ALL_CFLAGS)),-flinker-output=nolto-rel) $(LIB_OBJS) -o $(@:.a=.o)
	$(Q)$(OBJCOPY) $$(sed -n 's/^\s*\(sledtrace_.*\);/-G \1/p' $(VERSION_SCRIPT)) $(@:.a=.o)
	$(Q)$(RM) $@ && $(AR) rcs $@ $(@:.a=.o) && $(RM) $(@:.a=.o)

.PHONY: library
