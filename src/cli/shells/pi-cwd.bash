# Completion for pi-cwd. In ~/.bashrc: source <(pi-cwd completions bash)
# shellcheck shell=bash

_pi_cwd() {
  local line current=${COMP_WORDS[COMP_CWORD]}
  # bash splits --flag=value into three words.
  [[ $current == = ]] && current=
  COMPREPLY=()
  while IFS= read -r line; do
    case $line in
      :directories | :files)
        compopt -o filenames 2>/dev/null
        if [[ $line == :files ]]; then
          compopt -o default 2>/dev/null
        else
          compopt -o plusdirs 2>/dev/null
        fi
        ;;
      *) COMPREPLY+=("${line%%$'\t'*}") ;;
    esac
  done < <(pi-cwd candidates -- "${COMP_WORDS[@]:1:COMP_CWORD-1}" "$current" 2>/dev/null)
}

complete -F _pi_cwd pi-cwd
