//! The `memlamp` command.

fn main() -> std::process::ExitCode {
    memlamp_cli::main()
}
