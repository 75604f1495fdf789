AC_PREREQ([2.71])
AC_INIT([gpad], [0.1.0])
AC_CONFIG_SRCDIR([daemon/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-pax -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_SED
m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg-config's macros are missing: install pkgconf])])
PKG_PROG_PKG_CONFIG

AC_DEFUN([GPAD_NEED_PROGRAM], [
	AC_ARG_VAR([$1], [the $2 to use])
	AC_PATH_PROG([$1], [$2], [], [$PATH:/usr/sbin:/sbin])
	AS_IF([test -z "$$1"], [AC_MSG_ERROR([$2 is needed $3])])
])
GPAD_NEED_PROGRAM([CLANG], [clang], [to compile the kernel probes])
GPAD_NEED_PROGRAM([BPFTOOL], [bpftool], [to embed the kernel probes])
GPAD_NEED_PROGRAM([PYTHON], [python3], [to generate the ioctl names])

# The shim finds libc's own dlsym by the symbol version that came with 2.34.
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#include <features.h>
#if !__GLIBC_PREREQ(2, 34)
#error too old
#endif
]])], [], [AC_MSG_ERROR([glibc 2.34 or later is needed])])

PKG_CHECK_MODULES([LIBBPF], [libbpf >= 1.1])
PKG_CHECK_MODULES([DAEMON], [libsystemd >= 248 libmicrohttpd >= 0.9.75 jansson >= 2.14 inih])
PKG_CHECK_MODULES([CLIENT], [libcurl smartcols jansson >= 2.14])
PKG_CHECK_MODULES([CURSES], [ncursesw])
# Its other flags would change what the C library declares.
AC_SUBST([CURSES_INCLUDES], ["$($PKG_CONFIG --cflags-only-I ncursesw)"])
PKG_CHECK_MODULES([LIBDRM], [libdrm libdrm_amdgpu])
AC_SUBST([DRM_HEADERS], ["$($PKG_CONFIG --variable=includedir libdrm)/libdrm"])

# For the BPF target, clang does not know where Debian keeps asm/types.h.
AC_SUBST([BPF_SYSTEM_INCLUDES], ["-idirafter /usr/include/$($CC -print-multiarch 2>/dev/null)"])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [WERROR=-Werror])
AC_SUBST([WERROR])

AC_ARG_ENABLE([sanitizers],
	[AS_HELP_STRING([--enable-sanitizers], [build all but the shim with ASan and UBSan])])
AS_IF([test "$enable_sanitizers" = yes],
	[SANITIZERS="-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all"])
AC_SUBST([SANITIZERS])

AC_ARG_WITH([systemdsystemunitdir],
	[AS_HELP_STRING([--with-systemdsystemunitdir=DIR],
		[where to install gpad.service @<:@PREFIX/lib/systemd/system@:>@])],
	[], [with_systemdsystemunitdir='${prefix}/lib/systemd/system'])
AC_SUBST([systemdsystemunitdir], [$with_systemdsystemunitdir])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
