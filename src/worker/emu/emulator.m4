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
  AC_MSG_CHECKING([for a maths library of ROCm that LLVM 19 can read])
  emulator_ocml=
  for folder in "$emulator_rocm" /usr/lib/x86_64-linux-gnu /usr/lib/llvm-*/lib/clang/*; do
    AS_IF(["`$LLVM_CONFIG --bindir`/llvm-dis" -o /dev/null "$folder/amdgcn/bitcode/ocml.bc" 2>/dev/null],
      [emulator_ocml=$folder/amdgcn/bitcode/ocml.bc; break])
  done
  AC_MSG_RESULT([${emulator_ocml:-none}])
  AC_DEFINE_UNQUOTED([EMULATOR_OCML], ["$emulator_ocml"], [ROCm's maths library, as bitcode, or nothing.])
  AC_SUBST([LLVM_CPPFLAGS], ["-isystem `$LLVM_CONFIG --includedir`"])
  AC_SUBST([LLVM_LIBS], ["`$LLVM_CONFIG --ldflags` `$LLVM_CONFIG --libs`"])])
AM_CONDITIONAL([EMULATOR], [test "$have_emulator" = yes])
