/// The static Linux binaries use musl, whose allocator hands each freed buffer back to the kernel at once.
/// That makes reading many sessions several times slower.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: dlmalloc::GlobalDlmalloc = dlmalloc::GlobalDlmalloc;

fn main() -> std::process::ExitCode {
    pi_cwd::cmd::main()
}
