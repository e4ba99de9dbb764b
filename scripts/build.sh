#!/usr/bin/env bash
# Installs what is missing and leaves a release build at build/tokenmill.
#   --tests     also builds the unit tests
#   --bench     also builds the benchmark's peer and its ceiling
#   --deb       also makes the Debian packages, in build/packages
#   --sanitize  builds six modules' tests and the fuzzers under ASan and UBSan instead, in build/sanitize
#   --conda     takes everything from conda-forge, into build/conda, and needs no root
#   --wheel     makes a wheel with the program in it instead, in build/wheel/dist; it needs no root
# TOKENMILL_CMAKE_FLAGS goes to cmake, such as -DTOKENMILL_PARQUET=OFF or -DTOKENMILL_VIDEO=OFF.
# Warnings are errors only where CI is set. A new folder gets a unity build, which takes half the
# time; to work on the code, run cmake -B build -DCMAKE_UNITY_BUILD=OFF once.
set -euo pipefail
# shellcheck source=scripts/lib/packages.sh
source "$(dirname "$0")/lib/packages.sh"

# libprotobuf-dev is for the pkg-config file of sentencepiece 0.2, whose package does not ask for it.
packages=(g++ cmake ninja-build pkg-config libopenmpi-dev openmpi-bin libhdf5-dev
  libsentencepiece-dev libboost-program-options-dev libfmt-dev libsimdjson-dev
  libxxhash-dev nlohmann-json3-dev libonig-dev libprotobuf-dev libbz2-dev libisal-dev liblzma-dev
  libzstd-dev libavformat-dev libcurl4-openssl-dev libexpat1-dev zlib1g-dev libarchive-dev)
folder=$root/build
targets=(tokenmill)
read -ra extra <<<"${TOKENMILL_CMAKE_FLAGS:-}"
settings=("-DTOKENMILL_WERROR=${CI:+ON}")

case ${1:-} in
  "") ;;
  --conda) exec "$root/scripts/lib/build-conda.sh" ;;
  --wheel) exec "$root/scripts/lib/build-wheel.sh" ;;
  --deb)
    packages+=(dpkg-dev file)
    targets+=(package)
    ;;
  --bench) targets+=(sentencepiece_loop minhash_loop ceiling) ;;
  --tests | --sanitize)
    packages+=(libgtest-dev libprotozero-dev libsimde-dev)
    settings+=(-DTOKENMILL_TESTS=ON)
    targets+=(unit_tests)
    if [[ $1 == --sanitize ]]; then
      folder=$root/build/sanitize
      packages+=(clang libclang-rt-dev)
      settings+=(-DTOKENMILL_SANITIZE=ON -DTOKENMILL_FUZZ=ON -DCMAKE_CXX_COMPILER=clang++
        -DCMAKE_BUILD_TYPE=Debug "-DCMAKE_CXX_FLAGS_DEBUG=-O1 -g1" -DTOKENMILL_PARQUET=OFF)
      targets=({core,dataset,filter,input,jinja,tokenizer}_test fuzzers)
    fi
    ;;
  *)
    echo "usage: scripts/build.sh [--tests | --bench | --deb | --sanitize | --conda | --wheel]" >&2
    exit 2
    ;;
esac

install_packages "${packages[@]}"
if [[ $folder != "$root/build" ]]; then
  settings+=(-DTOKENMILL_PARQUET=OFF)
elif [[ -z ${TOKENMILL_NO_INSTALL:-} ]]; then
  install_python_packages "$root/scripts/arrow-requirements.txt"
  settings+=("-DTOKENMILL_PYARROW=$(pyarrow_folder)")
fi
[[ ! -L $folder/tokenmill ]] || rm "$folder/tokenmill" # Left by --conda.
[[ -e $folder/CMakeCache.txt ]] || settings+=(-G Ninja -DCMAKE_UNITY_BUILD=ON)
cmake -S "$root" -B "$folder" --log-level=WARNING "${settings[@]}" "${extra[@]}" >/dev/null
cmake --build "$folder" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" \
  --target "${targets[@]}" >&2
