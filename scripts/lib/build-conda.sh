#!/usr/bin/env bash
# scripts/build.sh --conda: the compiler, MPI and every library come from conda-forge.
set -euo pipefail
# shellcheck source=scripts/lib/packages.sh
source "$(dirname "$0")/packages.sh"
folder=$root/build/conda
prefix=$folder/env
wanted=$root/scripts/conda-packages.txt

if ! cmp -s "$wanted" "$prefix/tokenmill-packages.txt"; then
  rm -rf "$folder"
  mkdir -p "$folder"
  create_conda_environment "$prefix" --file "$wanted"
  cp "$wanted" "$prefix/tokenmill-packages.txt"
fi

# The program finds its libraries by their path, so it runs with no environment activated.
export PATH=$prefix/bin:$PATH PKG_CONFIG_PATH=$prefix/lib/pkgconfig:$prefix/share/pkgconfig
unset CFLAGS CXXFLAGS LDFLAGS LD_LIBRARY_PATH
cmake -S "$root" -B "$folder" -G Ninja --log-level=WARNING -DCMAKE_UNITY_BUILD=ON \
  -DCMAKE_C_COMPILER="$prefix/bin/gcc" -DCMAKE_CXX_COMPILER="$prefix/bin/g++" \
  -DCMAKE_PREFIX_PATH="$prefix" -DMPI_HOME="$prefix" -DCMAKE_BUILD_RPATH="$prefix/lib" >/dev/null
cmake --build "$folder" --parallel "$(nproc)" --target tokenmill >&2
ln -sf conda/tokenmill "$root/build/tokenmill"
