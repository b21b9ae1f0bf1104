AC_INIT([hiplens], [0.1.0])
AC_CONFIG_SRCDIR([src/base/error.c])
AC_CONFIG_AUX_DIR([.aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_LN_S
AC_OPENMP

PKG_CHECK_MODULES([COMMON], [glib-2.0 >= 2.68 jansson libxxhash])
AC_DEFINE([GLIB_VERSION_MIN_REQUIRED], [GLIB_VERSION_2_68], [RHEL 9 has this one.])
AC_DEFINE([GLIB_VERSION_MAX_ALLOWED], [GLIB_VERSION_2_68], [Anything newer gets a warning.])
PKG_CHECK_MODULES([YAML], [yaml-0.1])
PKG_CHECK_MODULES([ZIP], [libzip])
PKG_CHECK_MODULES([ARCHIVE], [libarchive])
PKG_CHECK_MODULES([NCURSES], [ncursesw])
PKG_CHECK_MODULES([ELF], [libelf libzstd zlib])
dnl msgpack-c 6 renamed its pkg-config file.
PKG_CHECK_EXISTS([msgpack-c], [msgpack=msgpack-c], [msgpack=msgpack])
PKG_CHECK_MODULES([MSGPACK], [$msgpack])

m4_include([src/worker/common/toolchain.m4])
AS_IF([test "$have_emulator" != no], [PKG_CHECK_MODULES([DW], [libdw])])

PKG_CHECK_MODULES([CHECK], [check], [have_check=yes], [have_check=no])
AC_CACHE_CHECK([for a Python with pytest, xdist, NumPy, PyYAML and jsonschema], [ac_cv_path_PYTHON],
  [AC_PATH_PROGS_FEATURE_CHECK([PYTHON], [python3],
    [AS_IF(["$ac_path_PYTHON" -c 'import pytest, xdist, numpy, yaml, jsonschema' 2>/dev/null],
      [ac_cv_path_PYTHON=$ac_path_PYTHON ac_path_PYTHON_found=:])],
    [ac_cv_path_PYTHON=no], [$PATH:/usr/bin])])
AC_SUBST([PYTHON], [$ac_cv_path_PYTHON])
AS_IF([test "$have_check" = yes && test "$PYTHON" != no],
  [have_tests=yes], [have_tests="no (they need Check, pytest, xdist, NumPy, PyYAML and jsonschema)"])
AM_CONDITIONAL([TESTABLE], [test "$have_tests" = yes])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_ARG_ENABLE([sanitizers], [AS_HELP_STRING([--enable-sanitizers], [build with ASan and UBSan])])
AS_IF([test "$enable_sanitizers" = yes],
  [AC_SUBST([SANITIZERS], ["-fsanitize=address,undefined -fno-sanitize-recover=all"])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
AC_MSG_NOTICE([hiplens $PACKAGE_VERSION

  prefix    $prefix
  HIP       $hip_summary
  emulator  $have_emulator
  libclang  $have_libclang
  tests     $have_tests
])
