AC_PREREQ([2.69])
AC_INIT([libcounter], [2.0.0])
AC_CONFIG_SRCDIR([libcounter/format/name.h])
AC_CONFIG_AUX_DIR([.aux])
AC_CONFIG_MACRO_DIRS([.aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AC_PROG_CXX
AM_PROG_AS
: "${AR_FLAGS=cr}" "${ARFLAGS=cr}"
AC_SUBST([ARFLAGS])
AM_PROG_AR
AC_PROG_LN_S
LT_INIT
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR

AS_CASE([$host_os], [linux*], [], [AC_MSG_ERROR([libcounter needs Linux])])
# The compiler's word, not the host's: gcc -m32 and x32 have host_cpu x86_64 too.
AC_COMPILE_IFELSE([AC_LANG_SOURCE([char is_lp64[[__x86_64__ + __LP64__]];])], [x86_64=yes])
AM_CONDITIONAL([X86_64], [test "$x86_64" = yes])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
WARNINGS="-Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla -Wwrite-strings -Wpointer-arith"
WARNINGS="$WARNINGS -Wstrict-prototypes -Wmissing-prototypes"
# Callbacks ignore parameters, and tables leave trailing fields at zero.
WARNINGS="$WARNINGS -Wno-unused-parameter -Wno-missing-field-initializers"
AS_IF([test "$enable_werror" = yes], [WARNINGS="$WARNINGS -Werror"])
AC_SUBST([WARNINGS])

# Intel processors from Skylake to Comet Lake run a jump slowly if it meets a 32-byte boundary.
AC_MSG_CHECKING([for an option that aligns jumps])
saved_CFLAGS=$CFLAGS
for ALIGN_JUMPS in -Wa,-mbranches-within-32B-boundaries -mbranches-within-32B-boundaries ""; do
  CFLAGS="$saved_CFLAGS -Werror $ALIGN_JUMPS"
  AC_COMPILE_IFELSE([AC_LANG_SOURCE([int unused;])], [break])
done
CFLAGS=$saved_CFLAGS
AC_MSG_RESULT([${ALIGN_JUMPS:-none}])
AC_SUBST([ALIGN_JUMPS])

AC_ARG_ENABLE([tools],
  [AS_HELP_STRING([--disable-tools], [build the library alone, which needs only libc])],
  [], [enable_tools=yes])
AM_CONDITIONAL([TOOLS], [test "$enable_tools" = yes])

# CTR_OPTIONAL(name, PREFIX, purpose, test): on when found. The test sets found=yes.
AC_DEFUN([CTR_OPTIONAL], [
  AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [do without $3])])
  found=no
  AS_IF([test "$with_$1" != no && test "$enable_tools" = yes], [$4])
  AS_IF([test "$found" = yes], [AC_DEFINE([HAVE_$2], [1], [Define if $1 is there.])],
        [test "$with_$1" = yes], [AC_MSG_ERROR([$1 was asked for, but not found])])
  AM_CONDITIONAL([HAVE_$2], [test "$found" = yes])
])

AS_IF([test "$enable_tools" = yes], [
  PKG_CHECK_MODULES([JANSSON], [jansson >= 2.12])
  PKG_CHECK_MODULES([ZSTD], [libzstd >= 1.4.0])
  AC_CHECK_HEADERS([libiberty/demangle.h demangle.h], [has_iberty=yes; break])
  AC_CHECK_LIB([iberty], [rust_demangle], [:], [has_iberty=no])
  AS_IF([test "$has_iberty" != yes],
    [AC_MSG_ERROR([the tools need libiberty: install libiberty-dev or binutils-devel])])
  # countd crashes with libevent 2.1.8.
  PKG_CHECK_MODULES([LIBEVENT], [libevent_core >= 2.1.10 libevent_extra >= 2.1.10])
])
CTR_OPTIONAL([ncursesw], [NCURSESW], [ctr-watch's full screen],
  [PKG_CHECK_MODULES([NCURSESW], [ncursesw], [found=yes], [:])])
CTR_OPTIONAL([libpfm], [LIBPFM], [processors' own event names in ctr-run],
  [AC_CHECK_HEADER([perfmon/pfmlib_perf_event.h],
    [AC_CHECK_LIB([pfm], [pfm_initialize], [found=yes; AC_SUBST([LIBPFM_LIBS], [-lpfm])])])])
CTR_OPTIONAL([libproc2], [LIBPROC2], [ctr-host],
  [PKG_CHECK_MODULES([LIBPROC2], [libproc2], [found=yes], [:])])
CTR_OPTIONAL([libcurl], [LIBCURL], [URLs in ctr-poll],
  [PKG_CHECK_MODULES([LIBCURL], [libcurl], [found=yes], [:])])
CTR_OPTIONAL([zlib], [ZLIB], [gzip for countd's /metrics],
  [PKG_CHECK_MODULES([ZLIB], [zlib >= 1.2.9], [found=yes], [:])])
# Looked for when the tests are built, so that Check can be installed after configure has run.
AC_SUBST([CHECK_LIBS], ['`$(PKG_CONFIG) --libs check`'])

# CTR_DIRECTORY(variable, CONDITIONAL, purpose, default): with --without, that is not installed.
AC_DEFUN([CTR_DIRECTORY], [
  AC_ARG_WITH([$1], [AS_HELP_STRING([--with-$1=DIR], [where to install $3])])
  AS_CASE([$with_$1], [yes | ""], [$1='$4'], [$1=$with_$1])
  AC_SUBST([$1])
  AM_CONDITIONAL([$2], [test "$with_$1" != no])
])
CTR_DIRECTORY([systemdsystemunitdir], [SYSTEMD], [systemd units], [${prefix}/lib/systemd/system])
CTR_DIRECTORY([bashcompletiondir], [BASH_COMPLETION], [bash completions],
  [${datadir}/bash-completion/completions])
CTR_DIRECTORY([zshcompletiondir], [ZSH_COMPLETION], [zsh completions],
  [${datadir}/zsh/site-functions])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
