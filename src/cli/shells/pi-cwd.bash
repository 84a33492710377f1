# Completion for pi-cwd. In ~/.bashrc: eval "$(pi-cwd completions bash)"
# shellcheck shell=bash

_pi_cwd() {
  local line current=${COMP_WORDS[COMP_CWORD]}
  # bash splits --flag=value into three words.
  [[ $current == = ]] && current=
  # shellcheck disable=SC2162 # Without -r, this takes away the backslashes that were typed.
  IFS= read current <<<"$current"
  COMPREPLY=()
  while IFS= read -r line; do
    case $line in
      :directories) _pi_cwd_paths plusdirs directory "$current" ;;
      :files) _pi_cwd_paths default file "$current" ;;
      *) COMPREPLY+=("${line%%$'\t'*}") ;;
    esac
  done < <(pi-cwd candidates -- "${COMP_WORDS[@]:1:COMP_CWORD-1}" "$current" 2>/dev/null)
}

if type compopt >/dev/null 2>&1; then
  _pi_cwd_paths() { compopt -o filenames -o "$1" 2>/dev/null; }
  complete -F _pi_cwd pi-cwd
else
  # The Bash of macOS, 3.2, cannot change its options while it completes.
  _pi_cwd_paths() {
    local path
    [[ $2 == file && ${#COMPREPLY[@]} != 0 ]] && return
    while IFS= read -r path; do COMPREPLY+=("$path"); done < <(compgen -A "$2" -- "$3")
  }
  complete -o filenames -F _pi_cwd pi-cwd
fi
