# Builds the program that asks an installed LLVM for its target descriptions.
#
#   make descriptions   rewrite core/target/data
#   make check          fail if core/target/data is out of date
#   make warnings       fail if the bridge, or an example's C, draws a warning
#   make legality       fail if si-fold-operands makes an operand that LLVM forbids, for one opcode in ONE_IN
#   make legality-full  the same for every opcode

LLVM_CONFIG ?= llvm-config-22
BUILD ?= ../../target/bridge
MIRPLUG ?= $(or $(CARGO_TARGET_DIR),../../target)/debug/mirplug
GPUS ?= gfx90a gfx942 gfx1100 gfx1201 gfx1250
ONE_IN ?= 10
SEED ?= 1
DATA := ../target/data
TARGETS := generic triples amdgcn x86_64 aarch64 riscv64 nvptx64

# libLLVM.so hides the targets' own symbols, so link the archives.
COMPONENTS := all-targets mirparser
CXXFLAGS := $(subst -I,-isystem ,$(shell $(LLVM_CONFIG) --cxxflags)) -O1 -Wall -Wextra -Werror
LDLIBS := $(shell $(LLVM_CONFIG) --link-static --ldflags --libs $(COMPONENTS)) -lz -l:libzstd.so.1
OBJECTS := $(patsubst describe/%.cpp,$(BUILD)/%.o,$(wildcard describe/*.cpp))
IMAGES := $(TARGETS:%=$(BUILD)/%.desc)

.PHONY: descriptions check warnings legality legality-full
.DELETE_ON_ERROR:

descriptions: $(IMAGES)
	for t in $(TARGETS); do gzip -9n < $(BUILD)/$$t.desc > $(DATA)/$$t.desc.gz || exit; done

check: $(IMAGES)
	for t in $(TARGETS); do gzip -dc $(DATA)/$$t.desc.gz | cmp - $(BUILD)/$$t.desc || exit; done

# The bridge is one unit, as in `mirplug setup`.
warnings:
	@mkdir -p $(BUILD)
	$(MIRPLUG) generate messages > $(BUILD)/messages.h
	printf '#include "%s"\n' plugin/*.cpp | $(CXX) $(CXXFLAGS) -I. -I../abi/include -I$(BUILD) -fsyntax-only -x c++ -
	$(CXX) $(CXXFLAGS) -fsyntax-only ../../benches/ratios/*.cpp
	$(CC) -fsyntax-only -Wall -Wextra -Werror -I../abi/include ../../plugins/examples/*/*.c ../../fixtures/programs/*.c
	$(CXX) -fsyntax-only -Wall -Wextra -Werror ../../fixtures/programs/*.cpp changes/*.cpp

legality: $(GPUS:%=legality-%)

legality-full: ONE_IN = 1
legality-full: legality

legality-%: $(BUILD)/legality
	$< cases $* $(ONE_IN) $(SEED) > $(BUILD)/$*.mir
	$(MIRPLUG) opt --cpu=$* -p si-fold-operands $(BUILD)/$*.mir -o $(BUILD)/$*.mir
	$< judge $* < $(BUILD)/$*.mir

$(BUILD)/legality: legality/main.cpp $(wildcard legality/*.h) describe/amdgpu_api.h
	@mkdir -p $(BUILD)
	@echo "compile $<"; $(CXX) $(CXXFLAGS) $< $(LDLIBS) -o $@

$(BUILD)/%.desc: $(BUILD)/describe
	$< $* > $@

$(BUILD)/describe: $(OBJECTS)
	@echo "link $@"; $(CXX) $^ $(LDLIBS) -o $@

$(BUILD)/%.o: describe/%.cpp $(wildcard describe/*.h)
	@mkdir -p $(BUILD)
	@echo "compile $<"; $(CXX) $(CXXFLAGS) -c $< -o $@
