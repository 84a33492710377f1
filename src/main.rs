use std::process::ExitCode;

use clap::Parser;
use pi_cwd::cli::Cli;
use pi_cwd::cmd::{self, Output};

fn main() -> ExitCode {
    match Cli::try_parse() {
        Ok(cli) => {
            let out = Output { json: cli.json };
            cmd::run(cli, out).unwrap_or_else(|error| out.fail(&error))
        }
        Err(usage) => Output { json: std::env::args_os().any(|arg| arg == "--json") }.usage(&usage),
    }
}
