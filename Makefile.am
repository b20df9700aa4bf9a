# One non-recursive make. Each folder's Makemodule.am adds its sources, pages and tests.
ACLOCAL_AMFLAGS = -I .aux

AM_CPPFLAGS = -include config.h -I$(srcdir)/libcounter/include -I$(srcdir)/libcounter \
	-I$(srcdir)/cmd $(JANSSON_CFLAGS) $(ZSTD_CFLAGS)
AM_CFLAGS = -std=gnu11 $(WARNINGS) -fvisibility=hidden -ffunction-sections -fdata-sections \
	$(ALIGN_JUMPS)
AM_LDFLAGS = -Wl,--as-needed -Wl,--gc-sections

bin_PROGRAMS =
dist_bin_SCRIPTS =
noinst_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
noinst_LIBRARIES =
check_LTLIBRARIES =
include_HEADERS =
pkgconfig_DATA =
dist_man_MANS =
CLEANFILES =
EXTRA_DIST = HACKING NEWS
unit_tests =
fuzz_targets =
install_hooks =
uninstall_hooks =

# Fills in a template's directories, which are only final at make time.
fill = $(AM_V_GEN)$(MKDIR_P) $(@D) && sed -e 's|@prefix[@]|$(prefix)|g' \
	-e 's|@bindir[@]|$(bindir)|g' -e 's|@libdir[@]|$(libdir)|g' \
	-e 's|@includedir[@]|$(includedir)|g' -e 's|@VERSION[@]|$(VERSION)|g'

include libcounter/Makemodule.am
if TOOLS
include cmd/Makemodule.am
include countd/Makemodule.am
endif
include scripts/Makemodule.am
include man/Makemodule.am
include tests/Makemodule.am

install-data-hook: $(install_hooks)
uninstall-hook: $(uninstall_hooks)
