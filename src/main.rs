fn main() -> std::process::ExitCode {
    redline::workspace::large::tune_allocator();
    redline::cli::main()
}
