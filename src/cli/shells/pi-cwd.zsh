#compdef pi-cwd
# Completion for pi-cwd. In ~/.zshrc, after compinit: source <(pi-cwd completions zsh)

_pi-cwd() {
  local line paths
  local -a described
  for line in ${(f)"$(pi-cwd candidates -- "${(@Q)words[2,CURRENT]}" 2>/dev/null)"}; do
    case $line in
      :directories | :files) paths=$line ;;
      *) described+=("${${line//:/\\:}/$'\t'/:}") ;;
    esac
  done
  (( $#described )) && _describe -V pi-cwd described && return
  case $paths in
    :directories) _files -/ ;;
    :files) _files ;;
  esac
}

if [[ $funcstack[1] == _pi-cwd ]]; then _pi-cwd "$@"; else compdef _pi-cwd pi-cwd; fi
