@LANGUAGE@FLAGS ?= -O2 -g -Wall -Wextra
MIRPLUG ?= mirplug
PLUGIN := build/lib@LIBRARY@.so

$(PLUGIN): @SOURCE@ mirplug/mirplug.h
	@mkdir -p build
	@COMPILE@ $(CPPFLAGS) -Imirplug -fPIC -fvisibility=hidden -shared @SOURCE@ $(LDFLAGS) -o $@

.PHONY: test
test: $(PLUGIN)
	$(MIRPLUG) test -l $(PLUGIN) tests
