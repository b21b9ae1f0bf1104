# The build tree has the installed layout (bin, libexec, share), so hiplens runs from either.
# Each folder lists its sources and unit tests in its own local.am.

AM_CPPFLAGS = -I$(srcdir)/src -include config.h -D_GNU_SOURCE \
	-DPKGDATADIR='"$(pkgdatadir)"' -DPKGLIBEXECDIR='"$(pkglibexecdir)"' -DMANDIR='"$(mandir)"' \
	$(COMMON_CFLAGS) $(YAML_CFLAGS) $(ZIP_CFLAGS) $(ARCHIVE_CFLAGS) $(NCURSES_CFLAGS) \
	$(CHECK_CFLAGS)
AM_CFLAGS = -std=c11 -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla \
	-Wformat=2 -Wno-missing-field-initializers $(WERROR) $(SANITIZERS) $(OPENMP_CFLAGS) \
	-ffile-prefix-map=$(abs_srcdir)=. -ffile-prefix-map=$(abs_builddir)=.
ARFLAGS = cr

noinst_LIBRARIES = libhiplens.a
libhiplens_a_SOURCES =
LDADD = libhiplens.a $(YAML_LIBS) $(ZIP_LIBS) $(COMMON_LIBS) -lm

bin_PROGRAMS =
pkglibexec_PROGRAMS =
check_PROGRAMS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = bootstrap src/README.md $(data_folders) man tests/answers tests/bench tests/cli \
	tests/fuzz tests/released tests/tui tests/conftest.py tests/rocm.py tests/support.py

check_LIBRARIES = libunit.a
libunit_a_SOURCES = tests/unit/device_fixture.h tests/unit/main.c tests/unit/unit.h
UNIT_LIBS = libunit.a $(LDADD) $(CHECK_LIBS)

include src/base/local.am
include src/tensor/local.am
include src/target/local.am
include src/config/local.am
include src/device/local.am
include src/worker/local.am
include src/verify/local.am
include src/run/local.am
include src/diagnose/local.am
include src/runner/local.am
include src/search/local.am
include src/repair/local.am
include src/why/local.am
include src/report/local.am
include src/bundle/local.am
include src/import/local.am
include src/scaffold/local.am
include src/application/local.am
include src/tui/local.am
include src/cli/local.am
include src/python/local.am
include tests/fuzz/local.am
include tests/lint.am

data_folders = kernels configs

all-local:
	@$(MKDIR_P) share/hiplens share/man
	@for folder in $(data_folders); do \
		$(LN_S) -fn "$(abs_srcdir)/$$folder" "share/hiplens/$$folder"; done
	@rm -f share/hiplens/rocm
	@test -z "$(BUNDLED_ROCM)" || $(LN_S) "$(BUNDLED_ROCM)" share/hiplens/rocm
	@for section in 1 5 7; do $(LN_S) -fn "$(abs_srcdir)/man" "share/man/man$$section"; done

clean-local:
	rm -rf share

install-data-local:
	cd "$(srcdir)" && find $(data_folders) -type f | while read -r file; do \
		$(MKDIR_P) "$(DESTDIR)$(pkgdatadir)/$${file%/*}" && \
		$(INSTALL_DATA) "$$file" "$(DESTDIR)$(pkgdatadir)/$$file" || exit; done
	rm -rf "$(DESTDIR)$(pkgdatadir)/rocm"
	test -z "$(BUNDLED_ROCM)" || cp -RL "$(BUNDLED_ROCM)" "$(DESTDIR)$(pkgdatadir)/rocm"
	cd "$(srcdir)/man" && for page in *.[157]; do \
		$(MKDIR_P) "$(DESTDIR)$(mandir)/man$${page##*.}" && \
		$(INSTALL_DATA) "$$page" "$(DESTDIR)$(mandir)/man$${page##*.}" || exit; done

uninstall-local:
	cd "$(srcdir)" && for folder in $(data_folders) rocm; do \
		rm -rf "$(DESTDIR)$(pkgdatadir)/$$folder"; done
	cd "$(srcdir)/man" && for page in *.[157]; do \
		rm -f "$(DESTDIR)$(mandir)/man$${page##*.}/$$page"; done

dist-hook:
	find "$(distdir)" -name __pycache__ -prune -exec rm -rf {} +

TESTS = $(check_PROGRAMS)
TEST_EXTENSIONS =
PYTEST_ARGS = "$(abs_srcdir)/tests/cli" "$(abs_srcdir)/tests/tui"

# distcheck tests the packaging, so its build need not be fast, and it can use the same headers.
AM_DISTCHECK_CONFIGURE_FLAGS = CFLAGS=-O0 --with-bundled-rocm="$(BUNDLED_ROCM)"

if TESTABLE
check-local: all
	HIPLENS="$(abs_builddir)/bin/hiplens" PYTHONDONTWRITEBYTECODE=1 \
		$(PYTHON) -m pytest -q -n auto -p no:cacheprovider --durations=10 $(PYTEST_ARGS)
else
check-local:
	@echo "The tests need Check, pytest, xdist, NumPy, PyYAML and jsonschema: install them and configure again."
	@false
endif
