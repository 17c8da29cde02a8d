# The filter host, with every format in this directory. crawler/crawler.mk links and installs it.

PG_CPPFLAGS += $(patsubst -I%,-isystem %,$(shell pkg-config --cflags libxml-2.0))
HOSTS += build/forage-filter

build/forage-filter: $(call host_objects,crawler/directives $(basename $(wildcard filters/*.c)))
build/forage-filter: HOST_LIBS = -lxml2 -licuuc -luchardet -lmagic
