#!/usr/bin/env bash
# Installs what is missing, builds, and runs the unit tests and those of the whole program. Set
# TOKENMILL_TEST_DATA to include real corpora and models. Other arguments go to pytest.
# --sanitize runs the unit tests again under ASan and UBSan.
# --long adds that, every code point, whole corpora and the largest inputs.
# --llama-factory compares with the real one, which takes 2 GB and needs micromamba or conda.
# --trainers trains tiny models with PyTorch, TRL, LLaMA-Factory and megatron-core, in that environment.
# --s3 starts real S3 servers on the loopback interface, which needs micromamba or conda.
# --packages builds and installs the packages outside the checkout; the wheel needs micromamba or conda.
# --cluster adds what needs root: a full disk, and Slurm and ssh in namespaces of their own.
set -euo pipefail
# shellcheck source=scripts/lib/packages.sh
source "$(dirname "$0")/lib/packages.sh"
cd "$root"

given() { [[ " ${arguments[*]} " == *" $1 "* ]]; }
arguments=("$@")

install_packages strace time man-db zsh fish bash-completion g++ iproute2 openssl
! given --packages || install_packages debootstrap dpkg-dev file git iproute2
if given --cluster; then
  # Installing a server would also start it, for all to reach.
  without_starting_services install_packages iproute2 munge openssh-client openssh-server \
    slurm-client slurmctld slurmd libpmix-dev vde2
fi

# pip works while the compiler does. The build needs only pyarrow.
install_python_packages scripts/arrow-requirements.txt
install_references &
installing=$!
scripts/build.sh --tests
wait $installing
! given --llama-factory || install_llama_factory
! given --trainers || install_trainers
! given --packages || scripts/build.sh --wheel
! given --s3 || install_s3_servers

ctest --test-dir build --output-on-failure --no-tests=error --parallel "$(nproc)"

if given --sanitize || given --long; then
  # The modules that work on raw buffers; with --long, all.
  scripts/build.sh --sanitize
  sanitized='^(core|dataset|filter|input|jinja|tokenizer)$'
  if given --long; then
    cmake --build build/sanitize --parallel "$(nproc)" --target unit_tests
    sanitized=.
  fi
  ctest --test-dir build/sanitize --output-on-failure --no-tests=error --parallel "$(nproc)" \
    -R "$sanitized"
fi

# Many tests wait for a timer or a server, so there are more workers than cores.
build/venv/bin/pytest --numprocesses 4 --dist worksteal "$@"
