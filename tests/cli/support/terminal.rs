//! A program on a real terminal, in a tmux server of its own.

use super::{World, until};

pub struct Terminal<'a>(&'a World);

impl<'a> Terminal<'a> {
    pub fn start(world: &'a World, columns: usize, command: &[&str]) -> Self {
        let terminal = Self(world);
        terminal.tmux(&[&["new-session", "-d", "-x", &columns.to_string(), "-y", "40"], command].concat());
        terminal
    }

    fn tmux(&self, args: &[&str]) -> String {
        let output = self
            .0
            .program("tmux")
            .args(["-u", "-S", "tmux.socket", "-f", "/dev/null"])
            .args(args)
            .output()
            .expect("tmux is installed");
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    pub fn keys(&self, text: &str) {
        self.tmux(&["send-keys", "-l", "--", text]);
    }

    /// Waits for `text`, and returns the screen.
    pub fn sees(&self, text: &str) -> String {
        until(|| {
            let screen = self.tmux(&["capture-pane", "-p"]);
            if screen.contains(text) { Ok(screen) } else { Err(format!("no {text:?} in\n{screen}")) }
        })
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]);
    }
}
