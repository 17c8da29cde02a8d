# The filter host, with every format in this directory, and its helpers.
# crawler/crawler.mk links and installs them.

FILTER_PACKAGES = libxml-2.0 libgsf-1 libzip icu-uc uchardet libarchive gmime-3.0 libpff libbfio
FILTER_PACKAGES += icu-i18n nettle zlib
FILTER_SOURCES = crawler/directives.c $(wildcard filters/*.c filters/mail/*.c filters/office/*.c)
FILTER_LIBS := $(shell pkg-config --libs $(FILTER_PACKAGES)) -lmagic -lm

system_includes = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I $(1)))
FILTER_CPPFLAGS := $(call system_includes,$(FILTER_PACKAGES))
PG_CPPFLAGS += -iquote filters $(FILTER_CPPFLAGS)
HOSTS += $(addprefix build/forage-,filter pdf ocr)

build/forage-filter: $(call host_objects,$(basename $(FILTER_SOURCES)) filters/cld2)
build/forage-filter: HOST_LIBS = $(FILTER_LIBS) -lcld2

build/forage-pdf: $(call host_objects,$(addprefix filters/helpers/,pdf_host pdf_text helper_host))
build/forage-pdf: HOST_LIBS = -lpoppler -lglib-2.0 -lstdc++ -lm

build/forage-ocr: $(call host_objects,filters/helpers/ocr_host filters/helpers/helper_host)

# Every byte of text passes through loops that are written for the vectoriser.
$(addprefix build/hosts/filters/,charset.o extraction.o): CFLAGS += -O3

# poppler and the language detector have only C++ interfaces.
build/hosts/%.o: %.cc
	@mkdir -p $(@D)
	$(CXX) $(CXXFLAGS) -std=gnu++20 -MMD -MP $(WERROR) -Icrawler $(call system_includes,poppler glib-2.0) -c $< -o $@

# The fuzz targets that include office.h run readers.
READER_FUZZERS := $(patsubst tests/%.c,build/%,$(shell grep -l '"office.h"' tests/fuzz/*.c))
READER_SOURCES = $(filter-out filters/filter_host.c,$(FILTER_SOURCES)) crawler/host.c crawler/pipe.c

$(READER_FUZZERS): $(READER_SOURCES:%.c=build/fuzz/%.o) build/hosts/filters/cld2.o
$(READER_FUZZERS): TEST_LIBS += $(FILTER_LIBS) -lcld2
