# Sourced after tools.sh. The versions of git, direnv and mise that the tests run with.
# shellcheck shell=bash

OLDEST=(git-2.34.1 direnv-2.32 mise-2025.4.12)
NEWEST=(git-2.56.0 direnv-2.37.1 mise-2026.9.15)
# On Linux mise comes from its makers' npm package, which is newer than conda-forge's.
[[ $(uname) == Linux ]] || NEWEST[2]=mise-2026.4.3

# use_pinned oldest|newest|own-git: puts those three first on PATH. The last keeps the machine's git if we support it.
# The tests start git some 30,000 times, and conda-forge's takes three times as long to start as Debian's.
use_pinned() {
  local pins pin
  case $1 in
    oldest) pins=("${OLDEST[@]}") ;;
    newest) pins=("${NEWEST[@]}") ;;
    own-git) if has_supported_git; then pins=("${NEWEST[@]:1}"); else pins=("${NEWEST[@]}"); fi ;;
    *) echo "error: $1 is not oldest, newest or own-git" >&2 && return 2 ;;
  esac
  for pin in "${pins[@]}"; do
    [[ -x $TOOLS/$pin/only/${pin%-*} ]] || fetch_pinned "$pin" || return
    PATH=$TOOLS/$pin/only:$PATH
  done
}

has_supported_git() {
  printf '%s\n' "${OLDEST[0]#git-}" "$(git --version | cut -d ' ' -f 3)" | sort --version-sort --check=quiet
}

# The oldest direnv is the one of Debian 12 and Ubuntu 24.04, so only such a system can fetch it.
can_use_oldest() {
  [[ -e $TOOLS/direnv-2.32/only/direnv ]] && return
  type -P apt-get >/dev/null && grep -Eqx 'VERSION_CODENAME=(bookworm|trixie|noble)' /etc/os-release && return
  echo "Leaving out the oldest git, direnv and mise: that run needs Debian 12 or 13, or Ubuntu 24.04" >&2
  return 1
}

# fetch_pinned PROGRAM-VERSION: a package may bring other programs along, so the folder `only` has just that one.
fetch_pinned() {
  local dir=$TOOLS/$1 program=${1%-*} version=${1#*-} file
  case $(uname)/$1 in
    Linux/direnv-2.32) file=usr/bin/direnv && debian_package "$dir" "$program" ;;
    Linux/mise-*) file=package/bin/mise && npm_package "$dir" "@jdxcode/mise-$(node_system)@$version" ;;
    *) file=bin/$program && conda_env "$1" "$program=$version" ;;
  esac || return
  if [[ $(MISE_OFFLINE=1 "$dir/$file" --version 2>/dev/null) != *"$version"* ]]; then
    echo "error: $dir/$file does not run, or is not version $version" >&2
    return 1
  fi
  mkdir -p "$dir/only"
  ln -sf "../$file" "$dir/only/$program"
}

# debian_package DIR NAME: unpacks it there. apt gets package lists of its own, so that this needs no root.
debian_package() {
  local apt=(apt-get -qq -o "Dir::State::Lists=$1/apt" -o "Dir::Cache=$1/apt" -o "APT::Sandbox::User=$(id -un)")
  echo "Fetching $2 into .tools/" >&2
  mkdir -p "$1/apt/partial"
  (cd "$1/apt" && "${apt[@]}" update && "${apt[@]}" download "$2" && dpkg-deb --extract ./*.deb "$1") >&2 || return
  rm -r "$1/apt"
}

# npm_package DIR NAME@VERSION: unpacks it to DIR/package.
npm_package() {
  echo "Fetching $2 into .tools/" >&2
  need_node && mkdir -p "$1" || return
  (cd "$1" && npm pack --loglevel error "$2" >/dev/null && tar -xzf ./*.tgz && rm ./*.tgz && chmod +x package/bin/*)
}

node_system() {
  need_node && node --print '[process.platform, process.arch].join("-")'
}
