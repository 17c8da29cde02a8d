# The filter host, with every format in this directory. crawler/crawler.mk links and installs it.

FILTER_PACKAGES = libxml-2.0 libgsf-1 libzip icu-uc uchardet
FILTER_PACKAGES += icu-i18n libarchive nettle zlib
FILTER_SOURCES = crawler/directives.c $(wildcard filters/*.c filters/office/*.c)
FILTER_LIBS := $(shell pkg-config --libs $(FILTER_PACKAGES)) -lmagic -lm

PG_CPPFLAGS += -iquote filters $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(FILTER_PACKAGES)))
HOSTS += build/forage-filter

build/forage-filter: $(call host_objects,$(basename $(FILTER_SOURCES)))
build/forage-filter: HOST_LIBS = $(FILTER_LIBS)
