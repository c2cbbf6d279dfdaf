//! The `statuslint` binary.

/// Decoding a review is a hundred small allocations, on which the system's allocator spends a tenth of our time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    statuslint::run_cli()
}
