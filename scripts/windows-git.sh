# Sourced after cross.sh. Builds git for Windows from the source in Debian's archive, for the tests under Wine.
# It has git's own commands, but no shell, so it cannot run hooks or fetch.
# shellcheck shell=bash

# need_windows_git: makes .tools/git-windows/git.exe, once.
need_windows_git() {
  local dir=$TOOLS/git-windows work=$TOOLS/git-windows/source mingw=x86_64-w64-mingw32
  [[ -e $dir/git.exe ]] && return
  need_debian "$mingw-gcc" gcc-mingw-w64-x86-64-win32 libz-mingw-w64-dev || return
  echo "Building git for Windows in .tools/" >&2
  rm -rf "$dir"
  mkdir -p "$work/lists/partial" "$work/git"

  # apt gets its own copy of the machine's list of archives, which asks them for sources.
  cp -r /etc/apt/sources.list* "$work"
  find "$work"/sources.list* -type f -exec sed -i 's/^deb /deb-src /; s/^Types:.*/Types: deb-src/' {} +
  local apt=(apt-get -qq -o "Dir::Etc::SourceList=$work/sources.list" -o "Dir::Etc::SourceParts=$work/sources.list.d"
    -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work")
  (cd "$work" && "${apt[@]}" update && "${apt[@]}" source --download-only git) >&2 || return
  tar -xf "$work"/git_*.orig.tar.* --strip-components 1 -C "$work/git" || return
  # MinGW's headers are named in lower case, which matters here and not on Windows.
  sed -Ei 's/^#include <.*>$/\L&/' "$work/git/wrapper.c" "$work/git/compat/win32/trace2_win32_process_info.c"

  make --silent --jobs "$(nproc)" -C "$work/git" git.exe uname_S=MINGW uname_R=3 MSYSTEM=MINGW64 \
    CC="$mingw-gcc" AR="$mingw-ar" RC="$mingw-windres -O coff" CFLAGS='-O0 -w -pipe' LDFLAGS=-static \
    NO_CURL=1 NO_EXPAT=1 NO_GETTEXT=1 NO_ICONV=1 NO_OPENSSL=1 NO_PERL=1 NO_TCLTK=1 \
    NEEDS_LIBICONV= USE_GETTEXT_SCHEME= USE_LIBPCRE= USE_NED_ALLOCATOR= >&2 || return
  mv "$work/git/git.exe" "$dir"
  rm -rf "$work"
}
