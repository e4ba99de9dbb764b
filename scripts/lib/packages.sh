# shellcheck shell=bash
# Installs what the other scripts need. They source this file.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

# install_packages NAME...: installs the Debian or Ubuntu packages that are missing.
install_packages() {
  [[ -z ${TOKENMILL_NO_INSTALL:-} ]] || return 0
  local missing=("$@") name
  if command -v dpkg-query >/dev/null; then
    missing=()
    for name in "$@"; do
      [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$name" 2>/dev/null) == installed* ]] ||
        missing+=("$name")
    done
  fi
  ((${#missing[@]} > 0)) || return 0

  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
  if command -v apt-get >/dev/null && command -v "${as_root[0]}" >/dev/null; then
    echo "Installing ${missing[*]}" >&2
    # One broken package source fails the update but need not fail the install.
    "${as_root[@]}" apt-get update -qq >&2 || true
    "${as_root[@]}" apt-get install -qq -y --no-install-recommends "${missing[@]}" >&2 && return 0
  fi
  cat >&2 <<END
These packages are missing, and could not be installed. As root, on Debian or Ubuntu:
    apt-get install ${missing[*]}
If you have them by other means, set TOKENMILL_NO_INSTALL=1 and run this again.
Without root, build with scripts/build.sh --conda.
END
  return 1
}

# without_starting_services COMMAND...: runs it, as root, with Debian told to start no service.
without_starting_services() {
  local policy=/usr/sbin/policy-rc.d status=0
  if ((EUID != 0)); then
    echo "This needs root." >&2
    return 1
  fi
  [[ ! -e $policy ]] || { "$@"; return; }
  printf '#!/bin/sh\nexit 101\n' >$policy
  chmod +x $policy
  "$@" || status=$?
  rm $policy
  return $status
}

# install_python_packages FILE [PIP_FLAG...]: installs a requirements file into build/venv.
install_python_packages() {
  local venv=$root/build/venv
  local stamp
  stamp=$venv/installed-$(cksum <"$1" | cut -d ' ' -f 1)
  [[ -e $stamp ]] && return 0
  install_packages python3 python3-dev python3-venv ca-certificates
  [[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --requirement "$@" >&2
  touch "$stamp"
}

# Installs datatrove and spaCy in a folder of their own.
install_datatrove() {
  install_python_packages "$root/scripts/benchmark/requirements-datatrove.txt" \
    --no-deps --upgrade --target "$root/build/venv/datatrove"
}

# Installs pytest and the reference libraries.
install_references() {
  install_python_packages "$root/tests/requirements.txt"
  install_python_packages "$root/tests/requirements-youtokentome.txt" --no-build-isolation
  install_python_packages "$root/tests/requirements-old.txt" --upgrade --target "$root/build/venv/old"
  install_python_packages "$root/tests/requirements-new.txt" --upgrade --no-deps --target "$root/build/venv/new"
  install_datatrove
}

# create_conda_environment PREFIX ARGUMENT...: from conda-forge alone.
create_conda_environment() {
  local conda
  conda=$(type -P micromamba || type -P mamba || type -P conda || echo "${MAMBA_EXE:-${CONDA_EXE:-}}")
  if [[ ! -x $conda ]]; then
    echo "This needs micromamba, mamba or conda on the PATH. micromamba is one file, and needs" \
      "no root: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html" >&2
    return 1
  fi
  "$conda" create --yes --quiet --override-channels --channel conda-forge --prefix "$@" >&2
}

# In an environment of its own, with conda-forge's PyTorch, which leaves out the GPU libraries.
install_llama_factory() {
  local prefix=$root/build/llama-factory
  [[ ! -x $prefix/bin/llamafactory-cli && -z ${TOKENMILL_LLAMA_FACTORY:-} ]] || return 0
  create_conda_environment "$prefix" python=3.11 pip pytorch-cpu 'torchvision=*=cpu*' 'torchaudio=*=cpu*'
  "$prefix/bin/pip" install --quiet llamafactory==0.9.5 >&2
}

# SeaweedFS, rclone as a server that ignores conditional writes, and MinIO if it is asked for.
install_s3_servers() {
  local program=weed servers=(seaweedfs rclone)
  [[ ${TOKENMILL_S3_SERVER:-} != minio ]] || { program=minio; servers+=(minio-server); }
  [[ -x $root/build/s3/bin/$program ]] || create_conda_environment "$root/build/s3" "${servers[@]}"
}

# Into that same environment. With no dependencies, megatron-core cannot replace its PyTorch.
install_trainers() {
  install_llama_factory
  local python=${TOKENMILL_LLAMA_FACTORY:-$root/build/llama-factory/bin/python}
  "$python" -m pip install --quiet 'h5py>=3.10,<4' >&2
  "$python" -m pip install --quiet --no-deps megatron-core==0.16.1 >&2
  install_trl "$python"
}

# install_trl PYTHON: LLaMA-Factory pins older releases than the references. So they get a virtual
# environment of their own, which takes PyTorch and all else from PYTHON's.
install_trl() {
  local venv=$root/build/trl requirements=$root/tests/requirements-trl.txt
  local packages='import sysconfig; print(sysconfig.get_path("purelib"))'
  ! cmp --quiet "$requirements" "$venv/installed" || return 0
  "$1" -m venv --clear --without-pip "$venv"
  "$1" -c "$packages" >"$("$venv/bin/python" -c "$packages")/shared.pth"
  # The constraint makes pip fail rather than download another PyTorch, with its GPU libraries.
  "$1" -m pip list --format freeze | grep '^torch' >"$venv/constraints"
  "$venv/bin/python" -m pip install --quiet --no-warn-conflicts --requirement "$requirements" \
    --constraint "$venv/constraints" >&2
  cp "$requirements" "$venv/installed"
}

pyarrow_folder() {
  echo "$("$root/build/venv/bin/python" -c 'import sysconfig; print(sysconfig.get_path("platlib"))')/pyarrow"
}
