//! `memlamp hook` as a small program, which starts sooner. The plugin runs this one where it is installed.

// Rust's own start-up, which mostly prepares to report a stack overflow, would be a tenth of a hook's time.
#![cfg_attr(all(unix, not(test)), no_main)]

#[cfg(all(unix, not(test)))]
#[allow(unsafe_code)]
#[unsafe(no_mangle)]
extern "C" fn main(count: std::ffi::c_int, arguments: *const *const std::ffi::c_char) -> std::ffi::c_int {
    use std::os::unix::ffi::OsStrExt;

    // SAFETY: this installs no handler. It makes a write to a client that has gone an error, as Rust's start-up would.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
    // Without Rust's start-up, `std::env::args` is empty under some C libraries. The arguments are `hook [HOST]`.
    // SAFETY: the system passes `count` valid strings, which live as long as the process.
    let host = (count > 2).then(|| unsafe { std::ffi::CStr::from_ptr(*arguments.add(2)) });
    memlamp_hook::run(host.map(|host| std::ffi::OsStr::from_bytes(host.to_bytes())));
    0
}

#[cfg(not(all(unix, not(test))))]
fn main() {
    memlamp_hook::run(std::env::args_os().nth(2).as_deref());
}
