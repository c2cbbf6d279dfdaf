//! The `statuslint` binary.

fn main() -> std::process::ExitCode {
    statuslint::run_cli()
}
