AC_PREREQ([2.71])
AC_INIT([gpad], [0.1.0])
AC_CONFIG_SRCDIR([daemon/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-pax -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_CANONICAL_HOST
AC_PROG_CC
AM_PROG_AS
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_SED
m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg-config's macros are missing: install pkgconf])])
PKG_PROG_PKG_CONFIG

AC_DEFUN([GPAD_NEED_PROGRAM], [
	AC_ARG_VAR([$1], [the $2 to use])
	AC_PATH_PROG([$1], [$2], [], [$4$PATH:/usr/sbin:/sbin])
	AS_IF([test -z "$$1"], [AC_MSG_ERROR([$2 is needed $3])])
])
GPAD_NEED_PROGRAM([CLANG], [clang], [to compile the kernel probes])
# Ubuntu's bpftool on the PATH is a script that works only for the running kernel's own package.
ubuntu_tools=$(printf '%s:' /usr/lib/linux-tools/*)
GPAD_NEED_PROGRAM([BPFTOOL], [bpftool], [to embed the kernel probes], [$ubuntu_tools])
GPAD_NEED_PROGRAM([PYTHON], [python3], [to generate the ioctl names and the GL wrappers])

AM_CONDITIONAL([FETCH_UPLOT], [test ! -f "$srcdir/third-party/uplot/LICENSE"])
AS_IF([test -z "$FETCH_UPLOT_TRUE"], [
	GPAD_NEED_PROGRAM([NPM], [npm], [to fetch uPlot for the dashboard; the release tarball has it])
])

# The shim finds libc's own dlsym by the symbol version that came with 2.34.
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#include <features.h>
#if !__GLIBC_PREREQ(2, 34)
#error too old
#endif
]])], [], [AC_MSG_ERROR([glibc 2.34 or later is needed])])

# GPAD_NEED_REGISTRY(VARIABLE, FILE, DEBIAN_PACKAGE). Debian's khronos-api leaves EGL out.
AC_DEFUN([GPAD_NEED_REGISTRY], [
	AC_ARG_VAR([$1], [the Khronos registry's $2])
	AC_MSG_CHECKING([for $2])
	for directory in /usr/share/khronos-api /usr/lib/python3/dist-packages/glad/files \
		/usr/lib/python3*/site-packages/glad/files; do
		AS_IF([test -z "$$1" && test -f "$directory/$2"], [$1=$directory/$2])
	done
	AC_MSG_RESULT([${$1:-no}])
	AS_IF([test ! -f "$$1"],
		[AC_MSG_ERROR([the Khronos registry's $2 is needed: install $3, or set $1])])
])

AS_CASE([$host_cpu], [x86_64|i?86|aarch64], [have_shim=yes],
	[AC_MSG_WARN([the shim has no entry code for $host_cpu, so 'gpactl run' will not work])])
# Only there can a system call that a stop has interrupted be put right.
AS_IF([test "$host_cpu" = x86_64], [have_stack_sampler=1], [have_stack_sampler=0])
AC_DEFINE_UNQUOTED([HAVE_STACK_SAMPLER], [$have_stack_sampler], [Whether gpad-stacks is built.])
AM_CONDITIONAL([STACK_SAMPLER], [test "$have_stack_sampler" = 1])
AM_CONDITIONAL([SHIM], [test "$have_shim" = yes])
AS_IF([test "$have_shim" = yes], [
	GPAD_NEED_REGISTRY([GL_XML], [gl.xml], [khronos-api])
	GPAD_NEED_REGISTRY([GLX_XML], [glx.xml], [khronos-api])
	GPAD_NEED_REGISTRY([EGL_XML], [egl.xml], [python3-glad])
	AC_CHECK_HEADER([GL/gl.h], [], [AC_MSG_ERROR([the GL headers are needed: install libgl-dev])])
])

AC_CHECK_HEADER([spirv/unified1/NonSemanticShaderDebugInfo100.h], [],
	[AC_MSG_ERROR([the SPIR-V headers are needed for the shader analyzer: install spirv-headers])])

AC_CHECK_HEADER([vulkan/vk_layer.h], [have_vulkan=1], [have_vulkan=0
	AC_MSG_WARN([without libvulkan-dev, there is no Vulkan layer and no 'gpactl shader'])])
AC_DEFINE_UNQUOTED([HAVE_VULKAN], [$have_vulkan], [Whether gpad-vk-compiler is built.])
AM_CONDITIONAL([VULKAN], [test "$have_vulkan" = 1])

AC_ARG_VAR([I386_CC], [the compiler for the 32-bit shim on x86-64, or 'no' for none])
AC_ARG_VAR([AARCH64_CC], [the compiler with which the tests build the shim for aarch64])
: "${AARCH64_CC:=aarch64-linux-gnu-gcc}"
AC_MSG_CHECKING([for a 32-bit compiler])
AS_IF([test "$host_cpu" = x86_64 && test -z "$I386_CC"], [
	for compiler in i686-linux-gnu-gcc "$CC -m32"; do
		AS_IF([printf '#include <errno.h>\nint main(void) { return errno; }\n' |
			$compiler -x c -o conftest.i386 - 2>/dev/null], [I386_CC=$compiler; break])
	done
])
AS_IF([test "$I386_CC" = no], [I386_CC=])
AC_MSG_RESULT([${I386_CC:-no}])
AM_CONDITIONAL([I386], [test -n "$I386_CC"])

PKG_CHECK_MODULES([LIBBPF], [libbpf >= 1.1])
PKG_CHECK_MODULES([DAEMON], [libsystemd >= 248 libmicrohttpd >= 0.9.75 jansson >= 2.14 inih
	sqlite3 >= 3.40])
PKG_CHECK_MODULES([CLIENT], [libcurl libdw libelf libpng libxxhash >= 0.8 libzstd smartcols jansson >= 2.14
	libmicrohttpd >= 0.9.75])
AC_CHECK_HEADERS([libiberty/demangle.h demangle.h], [break])
AC_CHECK_LIB([iberty], [rust_demangle], [CLIENT_LIBS="$CLIENT_LIBS -liberty"],
	[AC_MSG_ERROR([libiberty is needed for C++ and Rust names: install libiberty-dev])])
PKG_CHECK_MODULES([CURSES], [ncursesw])
# Its other flags would change what the C library declares.
AC_SUBST([CURSES_INCLUDES], ["$($PKG_CONFIG --cflags-only-I ncursesw)"])
PKG_CHECK_MODULES([LIBDRM], [libdrm libdrm_amdgpu])
AC_SUBST([DRM_HEADERS], ["$($PKG_CONFIG --variable=includedir libdrm)/libdrm"])
# It gives the names of /dev/kfd's ioctls. Without it, they appear as numbers.
AC_SUBST([KFD_HEADER], ["$(echo '@%:@include <linux/kfd_ioctl.h>' | $CC $CPPFLAGS -E -M -MG - 2>/dev/null |
	grep -o '/@<:@^ @:>@*/linux/kfd_ioctl\.h')"])

# For the BPF target, clang does not know where Debian keeps asm/types.h.
AC_SUBST([BPF_SYSTEM_INCLUDES], ["-idirafter /usr/include/$($CC -print-multiarch 2>/dev/null)"])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [WERROR=-Werror])
AC_SUBST([WERROR])

AC_ARG_ENABLE([sanitizers],
	[AS_HELP_STRING([--enable-sanitizers], [build all but the shim with ASan and UBSan])])
AS_IF([test "$enable_sanitizers" = yes],
	[SANITIZERS="-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all"])
AC_ARG_ENABLE([fuzzers],
	[AS_HELP_STRING([--enable-fuzzers], [build for libFuzzer, with ASan and UBSan; needs clang])])
AS_IF([test "$enable_fuzzers" = yes], [SANITIZERS="-fno-sanitize-recover=all \
-fsanitize=fuzzer-no-link,address,undefined,float-cast-overflow"])
AM_CONDITIONAL([FUZZERS], [test "$enable_fuzzers" = yes])
AC_SUBST([SANITIZERS])

AC_ARG_WITH([systemdsystemunitdir],
	[AS_HELP_STRING([--with-systemdsystemunitdir=DIR],
		[where to install gpad.service @<:@PREFIX/lib/systemd/system@:>@])],
	[], [with_systemdsystemunitdir='${prefix}/lib/systemd/system'])
AC_SUBST([systemdsystemunitdir], [$with_systemdsystemunitdir])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
