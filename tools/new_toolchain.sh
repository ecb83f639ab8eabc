#!/usr/bin/env bash
# Builds and tests with the newest GCC and libraries of conda-forge, in each standard that is named.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."

if ! command -v micromamba >/dev/null; then
  echo "micromamba is not in PATH; it is needed to fetch the toolchain from conda-forge" >&2
  exit 1
fi
(($# > 0)) || set -- c++20 c++23

prefix=$PWD/build-toolchain
[[ -d $prefix/conda-meta ]] ||
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    gxx liburing fmt doctest openssl

status=0
for standard in "$@"; do
  standard=c++${standard#c++}
  folder=build-toolchain-$standard
  # Meson 1.0 does not know c++23, so the flag is given by hand.
  [[ -f $folder/build.ninja ]] ||
    CXX=$prefix/bin/g++ PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig:$prefix/share/pkgconfig meson setup "$folder" \
      -Dwerror=true -Doptimization=0 -Dtests=enabled -Dcpp_std=none -Dcpp_args="-std=$standard" -Dcmake_prefix_path="$prefix" \
      -Dpkg_config_path="$prefix/lib/pkgconfig" -Dcpp_link_args="-Wl,-rpath,$prefix/lib"
  meson test -C "$folder" --print-errorlogs || status=1
done
exit "$status"
