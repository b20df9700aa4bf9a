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

# A directory as a .pc file gives it, so that pkg-config --define-prefix can move it.
under_prefix = $(patsubst $(prefix)/%,$${prefix}/%,$1)

# Fills in a template's directories, which are only final at make time.
fill = $(AM_V_GEN)$(MKDIR_P) $(@D) && sed -e 's|@prefix[@]|$(prefix)|g' \
	-e 's|@bindir[@]|$(bindir)|g' -e 's|@libdir[@]|$(call under_prefix,$(libdir))|g' \
	-e 's|@includedir[@]|$(call under_prefix,$(includedir))|g' -e 's|@VERSION[@]|$(VERSION)|g'

# $(relative) FROM TO prints the way from one absolute directory to another, so that an installation
# can find its parts wherever it is moved.
relative = $(AWK) 'function parts(path, names) { \
		gsub(/\/+/, "/", path); sub(/\/$$/, "", path); return split(path, names, "/") } \
	BEGIN { ups = parts(ARGV[1], from); downs = parts(ARGV[2], to); way = "."; \
		while (same < ups && same < downs && from[same + 1] == to[same + 1]) same++; \
		for (i = same + 1; i <= ups; i++) way = way "/.."; \
		for (i = same + 1; i <= downs; i++) way = way "/" to[i]; \
		print way }'

include libcounter/Makemodule.am
if TOOLS
include cmd/Makemodule.am
include countd/Makemodule.am
endif
include scripts/Makemodule.am
include man/Makemodule.am
include tests/Makemodule.am

install-data-hook: $(install_hooks)

# libtool's .la files hold the prefix, and nothing that is installed needs them. Without them,
# libtool does not know what to uninstall.
installed_libraries = $(foreach each,$(lib_LTLIBRARIES:.la=),'$(DESTDIR)$(libdir)/$(each)') \
	$(foreach each,$(pkglib_LTLIBRARIES:.la=),'$(DESTDIR)$(pkglibdir)/$(each)')
install-exec-hook:
	for library in $(installed_libraries); do rm -f "$$library.la"; done
uninstall-hook: $(uninstall_hooks)
	for library in $(installed_libraries); do rm -f "$$library.a" "$$library".so*; done
