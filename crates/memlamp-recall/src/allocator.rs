//! Gets glibc to give the model's memory back to the system. Other allocators do so by themselves.
#![allow(unsafe_code)]

/// Left alone, glibc raises both limits to the largest block that it has seen freed, which is the model, and from then
/// on keeps tens of megabytes at the top of each thread's heap. These leave room for one run of the model.
pub fn limit_hoarding() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `mallopt` takes no pointer, and only changes when later calls go to the kernel.
    unsafe {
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
