//! Gets glibc to give the model's memory back to the system. Other allocators do so by themselves.
#![allow(unsafe_code)]

/// Left alone, glibc gives threads heaps of their own, whose tops it never trims on request, and lets those tops grow to
/// twice the largest block that it has seen freed, which is the model. These limits leave room for one run of it.
pub fn limit_hoarding() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `mallopt` takes no pointer, and only changes when later calls go to the kernel.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 << 20);
    }
}

pub fn return_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `malloc_trim` takes no pointer, and may be called from any thread at any time.
    unsafe {
        libc::malloc_trim(0);
    }
}
