//! A program on a real terminal, in a tmux server of its own.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::{World, until};

pub struct Terminal<'a> {
    world: &'a World,
    /// No two share one, since a server that was told to end still listens for a moment.
    socket: String,
}

impl<'a> Terminal<'a> {
    pub fn start(world: &'a World, columns: usize, command: &[&str]) -> Self {
        static STARTED: AtomicUsize = AtomicUsize::new(0);
        let terminal = Self { world, socket: format!("tmux-{}.socket", STARTED.fetch_add(1, Ordering::Relaxed)) };
        terminal.tmux(&[&["new-session", "-d", "-x", &columns.to_string(), "-y", "40"], command].concat());
        terminal
    }

    fn tmux(&self, args: &[&str]) -> String {
        let output = self
            .world
            .program("tmux")
            .args(["-u", "-S", &self.socket, "-f", "/dev/null"])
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
