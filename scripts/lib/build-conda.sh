#!/usr/bin/env bash
# scripts/build.sh --conda: the compiler, MPI and every library come from conda-forge.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
folder=$root/build/conda
prefix=$folder/env
wanted=$root/scripts/conda-packages.txt

conda=$(type -P micromamba || type -P mamba || type -P conda || echo "${MAMBA_EXE:-${CONDA_EXE:-}}")
if [[ ! -x $conda ]]; then
  echo "--conda needs micromamba, mamba or conda on the PATH. micromamba is one file, and needs" \
    "no root: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html" >&2
  exit 1
fi

if ! cmp -s "$wanted" "$prefix/tokenmill-packages.txt"; then
  rm -rf "$folder"
  mkdir -p "$folder"
  "$conda" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    --file "$wanted" >&2
  cp "$wanted" "$prefix/tokenmill-packages.txt"
fi

# The program finds its libraries by their path, so it runs with no environment activated.
export PATH=$prefix/bin:$PATH PKG_CONFIG_PATH=$prefix/lib/pkgconfig:$prefix/share/pkgconfig
unset CFLAGS CXXFLAGS LDFLAGS LD_LIBRARY_PATH
cmake -S "$root" -B "$folder" -G Ninja --log-level=WARNING -DCMAKE_UNITY_BUILD=ON \
  -DCMAKE_C_COMPILER="$prefix/bin/gcc" -DCMAKE_CXX_COMPILER="$prefix/bin/g++" \
  -DCMAKE_PREFIX_PATH="$prefix" -DMPI_HOME="$prefix" -DCMAKE_BUILD_RPATH="$prefix/lib" \
  -DCMAKE_REQUIRE_FIND_PACKAGE_Parquet=ON >/dev/null
cmake --build "$folder" --parallel "$(nproc)" --target tokenmill >&2
ln -sf conda/tokenmill "$root/build/tokenmill"
