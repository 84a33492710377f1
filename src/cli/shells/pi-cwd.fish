# Completion for pi-cwd. In ~/.config/fish/config.fish: pi-cwd completions fish | source

function __pi_cwd_complete
    set -l current (commandline --current-token --cut-at-cursor)
    set -l words (commandline --current-process --cut-at-cursor --tokenize)
    set -l unescaped (string unescape -- "$current")
    for line in (pi-cwd candidates -- $words[2..] "$unescaped" 2>/dev/null)
        switch $line
            case :directories
                __fish_complete_directories "$current"
            case :files
                test -n "$current"; and complete --do-complete "'' $current"
            case '*'
                printf '%s\n' $line
        end
    end
end

complete --command pi-cwd --no-files --keep-order --arguments '(__pi_cwd_complete)'
