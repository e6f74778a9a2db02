//! `cargo xtask`: see `docs/testing.md`.

fn main() -> anyhow::Result<std::process::ExitCode> {
    xtask::run()
}
