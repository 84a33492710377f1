fn main() -> std::process::ExitCode {
    pi_cwd::cmd::main()
}
