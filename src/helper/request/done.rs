//! `/cwd --done`.
