//! `pi-cwd completions`, with real key presses in the real shells.

use crate::support::terminal::Terminal;
use crate::support::*;

fn completes(shell: &[&str], setup: &str) {
    let world = World::new();
    world.session("a", "019e742e-9d84");
    world.session("gone-away", "02000000");
    world.write("elsewhere/sessions/--x--/s.jsonl", header("0377-there", "/"));
    world.session("was here", "04000000");
    world.mkdir("my dir/inner");
    world.write("my file", "");
    let terminal = Terminal::start(&world, 200, shell);
    terminal.keys(&format!("{setup}; echo rea''dy\n"));
    terminal.sees("ready");

    let home = world.home.display();
    let cases = [
        ("pi-cwd doc\t--f\t".to_owned(), "pi-cwd doctor --fix".to_owned()),
        ("pi-cwd ado\t--tr\tmy\t".to_owned(), r"pi-cwd adopt --trust my\ dir".to_owned()),
        ("pi-cwd ls --rec\t".to_owned(), "pi-cwd ls --recursive".to_owned()),
        ("pi-cwd mv x 02\tmy\t".to_owned(), r"pi-cwd mv x 02000000 my\ dir".to_owned()),
        ("pi-cwd mv 019\tmy\ti\t".to_owned(), r"pi-cwd mv 019e742e-9d84 my\ dir/inner".to_owned()),
        ("pi-cwd --agent-dir else\t root --session 03\t".to_owned(), "root --session 0377-there".to_owned()),
        (format!("pi-cwd mv --from {home}/gon\tmy\t"), format!(r"--from {home}/gone-away my\ dir")),
        (format!("pi-cwd mv --from {home}/wa\t"), format!(r"--from {home}/was\ here")),
        (format!("pi-cwd mv --from {home}/was\\ h\tmy\t"), format!(r"--from {home}/was\ here my\ dir")),
        ("pi-cwd fs rea\tmy\\ f\t".to_owned(), r"pi-cwd fs read my\ file".to_owned()),
    ];
    for (keys, line) in cases {
        terminal.keys(&keys);
        terminal.sees(&line);
        terminal.keys("\x15");
    }
}

#[test]
fn bash() {
    completes(&["bash", "--norc"], r#"eval "$(pi-cwd completions bash)""#);
}

/// macOS has Bash 3.2, which lacks that command.
#[test]
fn bash_without_compopt() {
    completes(&["bash", "--norc"], r#"enable -n compopt; eval "$(pi-cwd completions bash)""#);
}

#[test]
#[ignore = "needs zsh, which `make test` fetches"]
fn zsh() {
    completes(&["zsh", "-f"], "autoload compinit && compinit -u -D && source <(pi-cwd completions zsh)");
}

#[test]
#[ignore = "needs fish, which `make test` fetches"]
fn fish() {
    completes(
        &["fish", "--no-config", "--private"],
        "set fish_autosuggestion_enabled 0; pi-cwd completions fish | source",
    );
}
