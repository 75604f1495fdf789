WARNINGS = -std=gnu11 -Wall -Wextra -Wno-unused-parameter -Wshadow -Wformat=2 -Wundef -Wvla \
	-Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings $(WERROR)

AM_CPPFLAGS = -D_GNU_SOURCE -DBINDIR='"$(bindir)"' -DPKGLIBDIR='"$(pkglibdir)"' \
	$(LIBBPF_CFLAGS) $(DAEMON_CFLAGS) $(CLIENT_CFLAGS) $(LIBDRM_CFLAGS) $(CURSES_INCLUDES)
AM_CFLAGS = $(WARNINGS) -pthread -fstack-protector-strong $(SANITIZERS)
AM_LDFLAGS = -Wl,--as-needed,-z,relro,-z,now
ARFLAGS = cr

bin_PROGRAMS =
check_PROGRAMS =
noinst_PROGRAMS =
noinst_LIBRARIES =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = .ci .clang-format .clang-tidy .gitignore LICENSE dev docs pytest.ini setup.cfg \
	tests/bench tests/fixtures tests/guest tests/system tests/test-gpu tests/web \
	$(wildcard $(srcdir)/*.md $(srcdir)/tests/*.py)

# Only the package puts it in /etc: 'make install' must not replace an admin's own.
examplesdir = $(docdir)/examples
dist_examples_DATA = systemd/gpad.conf

dist-hook: dist-uplot
	find $(distdir) -type d -exec chmod u+w {} +
	find $(distdir) \( -name __pycache__ -o -name '*~' \) -prune -exec rm -rf {} +

include common/Makemodule.am
include bpf/Makemodule.am
include drm-probes/Makemodule.am
include host-probes/Makemodule.am
include shim-core/Makemodule.am
if SHIM
include gl-shim/Makemodule.am
include gl-tools/Makemodule.am
if VULKAN
include vk-layer/Makemodule.am
endif
endif
if VULKAN
include vk-compiler/Makemodule.am
endif
include analysis/Makemodule.am
include web/Makemodule.am
include api/Makemodule.am
include daemon/Makemodule.am
include client/Makemodule.am
include cli/Makemodule.am
if STACK_SAMPLER
include stack-sampler/Makemodule.am
endif
include sdk/Makemodule.am
include systemd/Makemodule.am
include prometheus/Makemodule.am
include man/Makemodule.am
include completions/Makemodule.am
include debian/Makemodule.am
include tools/Makemodule.am
include tests/programs/Makemodule.am
include tests/programs/vendors/Makemodule.am
include tests/hardware/Makemodule.am
include tests/unit/Makemodule.am
include tests/fuzz/Makemodule.am
