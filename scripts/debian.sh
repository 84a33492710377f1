# Sourced. Installs the programs that conda-forge does not have.
# shellcheck shell=bash

# need_debian PROGRAM PACKAGE...: installs the packages if the program is missing.
need_debian() {
  local program=$1
  shift
  type -P "$program" >/dev/null && return
  if ((EUID != 0)) || ! type -P apt-get >/dev/null; then
    echo "error: $program is needed, and is not installed" >&2
    echo "hint: on Debian or Ubuntu, run: sudo apt-get install $*" >&2
    return 1
  fi
  echo "Installing $* with apt-get" >&2
  apt-get update -qq >&2 &&
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "$@" >&2
}
