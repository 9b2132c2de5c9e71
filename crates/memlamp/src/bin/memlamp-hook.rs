//! `memlamp hook` as a small program, which starts sooner. The plugin runs this one where it is installed.

// Rust's own start-up, which mostly prepares to report a stack overflow, would be a tenth of a hook's time.
#![cfg_attr(all(unix, not(test)), no_main)]

#[cfg(all(unix, not(test)))]
#[allow(unsafe_code)]
#[unsafe(no_mangle)]
extern "C" fn main() -> std::ffi::c_int {
    // SAFETY: this installs no handler. It makes a write to a client that has gone an error, as Rust's start-up would.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
    memlamp_hook::run();
    0
}

#[cfg(not(all(unix, not(test))))]
fn main() {
    memlamp_hook::run();
}
