# SPDX-License-Identifier: GPL-2.0
#
# The rules for one suite, in the conventions of the kernel's lib.mk. A suite's Makefile sets these
# and then includes this file; rules of its own come after that, and build into $(OUTPUT).
#
#   TEST_PROGS           test scripts
#   TEST_GEN_PROGS       tests built from NAME.c, with the tool's flags and its archive
#   TEST_GEN_FILES       what tests need built; from NAME.c or NAME.cpp, an ordinary program
#   TEST_GEN_MODULES     NAME.ko, a kernel module built from the folder NAME/, which has a Kbuild
#   TEST_FILES           files and folders that tests read
#   TEST_PROGS_EXTENDED  scripts that tests call
#
# Documentation/internals/testing.rst says how a suite declares where it runs.

.DEFAULT_GOAL := all
SELFTESTS := $(abspath $(dir $(lastword $(MAKEFILE_LIST))))
include $(SELFTESTS)/../scripts/make/config.mk
include $(TOP)/scripts/make/module.mk

SUITE	:= $(notdir $(CURDIR))
OUTPUT	:= $(OUT)/selftests/$(SUITE)$(LIBC:%=-%)$(ON_HOST:%=-on-host)
$(shell mkdir -p $(OUTPUT))

# A target with --libc names one of scripts/lib/libcs.sh. Only ordinary programs can be built so.
HELPER_CC	:= $(CC)
ifdef LIBC
LIBC_HOME	:= $(CACHE)/$(ARCH)/libc/$(LIBC)
override CC	:= $(LIBC_HOME)/bin/gcc $(if $(ON_HOST),-specs=$(LIBC_HOME)/on-host.specs)
override CXX	:= $(CC:%/gcc=%/g++)
endif

KSELFTEST := $(patsubst %/kselftest.h,%,$(firstword $(wildcard $(addsuffix \
	/tools/testing/selftests/kselftest.h,$(KDIR) $(KDIR)/source $(CACHE)/linux-source))))
# The second folder makes the kernel's own spelling, "../kselftest.h", work as well.
KSELFTEST_FLAGS = $(if $(KSELFTEST),-isystem $(KSELFTEST) -isystem $(KSELFTEST)/kselftest, \
	$(error kselftest.h is missing: run 'scripts/toolchain $(ARCH)', or set KDIR to a full tree))

TEST_GEN_PROGS	:= $(addprefix $(OUTPUT)/,$(TEST_GEN_PROGS))
TEST_GEN_FILES	:= $(addprefix $(OUTPUT)/,$(TEST_GEN_FILES) $(TEST_GEN_PROGS_EXTENDED))
TEST_GEN_MODULES := $(if $(KERNEL_TREE),$(addprefix $(OUTPUT)/,$(TEST_GEN_MODULES)))

all: $(TEST_GEN_PROGS) $(TEST_GEN_FILES) $(TEST_GEN_MODULES)
	@:

$(TEST_GEN_PROGS): $(ARCHIVE)

link-test = $(CC) $(ALL_CPPFLAGS) $(KSELFTEST_FLAGS) $(ALL_CFLAGS) $(ALL_LDFLAGS) \
	$(filter %.c %.S %.o,$^) $(ARCHIVE) $(ALL_LDLIBS)
program-arguments = -D_GNU_SOURCE $(CPPFLAGS) $(CFLAGS) -pthread $(LDFLAGS) \
	$(filter %.c %.S %.o,$^) $(LDLIBS)
link-program = $(CC) $(program-arguments)
# For what scripts run again and again. In an emulator, dynamic linking triples the cost of a start.
link-helper = $(HELPER_CC) $(program-arguments) -Wall -Wextra $(if $(filter 1,$(STATIC)),-static -s)
LOCAL_HDRS += $(wildcard *.h)

$(OUTPUT)/%: %.c $(LOCAL_HDRS) Makefile
	$(call say,CC) $(if $(filter $@,$(TEST_GEN_PROGS)),$(link-test),$(link-program)) -o $@

$(OUTPUT)/await: $(SELFTESTS)/lib/await.c
	$(call say,CC) $(link-helper) -o $@

$(OUTPUT)/bin/json-field: $(SELFTESTS)/lib/json-field.c
	$(call say,CC) $(link-helper) -o $@

# All suites share one build of the tool with ASan and UBSan. A suite may ask for a copy of that
# tool, sledtrace-sanitized, or link a program of its own with the build's archive.
SANITIZED := $(OUT)/selftests/sanitized
SANITIZE := -Og -g1 -fsanitize=address,undefined -fno-sanitize-recover=all \
	-static-libasan -static-libubsan
link-sanitized = $(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(SANITIZE) $(ALL_LDFLAGS) \
	$(filter %.c,$^) $(SANITIZED)/$(notdir $(ARCHIVE)) $(ALL_LDLIBS)

sanitized: $(SANITIZED)/sledtrace

$(SANITIZED)/sledtrace: FORCE
	+$(Q)mkdir -p $(@D) && flock $(@D) $(MAKE) -C $(TOP) O=$(@D) CFLAGS='$(SANITIZE)' tool

$(OUTPUT)/sledtrace-sanitized: $(SANITIZED)/sledtrace
	$(call say,COPY) cp $< $@

$(OUTPUT)/%: %.cpp $(LOCAL_HDRS) Makefile
	$(call say,CXX) $(CXX) $(CPPFLAGS) $(CXXFLAGS) -pthread $(LDFLAGS) $< $(LDLIBS) -o $@

$(TEST_GEN_MODULES): $(OUTPUT)/%.ko: FORCE
	$(call kbuild,$(OUTPUT)/$(KERNEL_NAME)/$*,$(wildcard $*/*))
	$(Q)cp $(OUTPUT)/$(KERNEL_NAME)/$*/$*.ko $@

# Files keep their paths below the suite's folder, whether they were built or not.
SOURCE_FILES = $(strip $(TEST_PROGS) $(TEST_PROGS_EXTENDED) $(TEST_FILES) $(wildcard settings))
BUILT_FILES = $(patsubst $(OUTPUT)/%,%,$(TEST_GEN_PROGS) $(TEST_GEN_FILES) $(TEST_GEN_MODULES))
copy = cp -RL --parents -t $(INSTALL_PATH)/$(SUITE)

install: all
	$(Q)mkdir -p $(INSTALL_PATH)/$(SUITE)
	$(if $(SOURCE_FILES),$(Q)$(copy) $(SOURCE_FILES))
	$(if $(BUILT_FILES),$(Q)cd $(OUTPUT) && $(copy) $(BUILT_FILES))
	$(Q)printf '$(SUITE):%s\n' $(notdir $(TEST_GEN_PROGS)) $(TEST_PROGS) \
		>$(INSTALL_PATH)/$(SUITE)/kselftest-list.txt

clean:
	$(RM) -r $(OUTPUT)

.PHONY: all sanitized install clean FORCE
