dnl Finds what the emulator needs. Sets have_emulator, the conditional EMULATOR, LLVM_CPPFLAGS
dnl and LLVM_LIBS. The clang must be LLVM's own: bitcode from another version does not load.
AC_ARG_ENABLE([emulator],
  [AS_HELP_STRING([--enable-emulator=yes|no|auto],
    [run kernels with no GPU; needs LLVM 19 and clang 19 @<:@auto@:>@])],
  [], [enable_emulator=auto])
AC_ARG_VAR([LLVM_CONFIG], [llvm-config of LLVM 19])
have_emulator=no
AS_IF([test "$enable_emulator" != no], [
  AC_PATH_PROGS([LLVM_CONFIG], [llvm-config-19 llvm-config], [false])
  AS_CASE([`$LLVM_CONFIG --version`], [19.*], [
    emulator_clang=`$LLVM_CONFIG --bindir`/clang
    AS_IF([test -x "$emulator_clang"], [have_emulator=yes])])
  AS_IF([test "`uname -m`" != x86_64], [have_emulator=no])
  AS_IF([test "$enable_emulator,$have_emulator" = yes,no],
    [AC_MSG_ERROR([the emulator needs x86-64, LLVM 19 and clang 19 (Debian: llvm-19-dev clang-19)])])])
AS_IF([test "$have_emulator" = yes], [
  AC_DEFINE([HAVE_EMULATOR], [1], [Define to build the emulator.])
  AC_DEFINE_UNQUOTED([EMULATOR_CLANG], ["$emulator_clang"], [The clang that matches LLVM.])
  emulator_rocm=${ROCM_PATH:-/opt/rocm}
  AS_IF([test ! -d "$emulator_rocm/include/hip"], [emulator_rocm=/usr])
  AC_DEFINE_UNQUOTED([EMULATOR_ROCM], ["$emulator_rocm"], [The folder that holds include/hip.])
  emulator_ocml=$emulator_rocm/amdgcn/bitcode/ocml.bc
  AS_IF([test ! -f "$emulator_ocml"],
    [emulator_ocml=/usr/lib/x86_64-linux-gnu/amdgcn/bitcode/ocml.bc])
  AC_DEFINE_UNQUOTED([EMULATOR_OCML], ["$emulator_ocml"], [ROCm's maths library, as bitcode.])
  AC_SUBST([LLVM_CPPFLAGS], ["-isystem `$LLVM_CONFIG --includedir`"])
  AC_SUBST([LLVM_LIBS], ["`$LLVM_CONFIG --ldflags` `$LLVM_CONFIG --libs`"])])
AM_CONDITIONAL([EMULATOR], [test "$have_emulator" = yes])
