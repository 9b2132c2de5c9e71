//! Makes the command start sooner on Linux, since every hook is a start.

use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let variable = |name: &str| std::env::var(name).unwrap_or_default();
    if !variable("TARGET").ends_with("linux-gnu") {
        return;
    }
    // A position-independent build has some 40,000 pointers to adjust, which costs a hook more than all of its own
    // work. Libraries, stack and heap are still placed at random.
    println!("cargo::rustc-link-arg-bins=-no-pie");

    // With the unwinder inside, there is one shared library fewer to load.
    let unwinder = Command::new("cc").arg("-print-file-name=libgcc_eh.a").output();
    let is_there = unwinder.is_ok_and(|found| found.stdout.starts_with(b"/"));
    if is_there && variable("TARGET") == variable("HOST") {
        println!("cargo::rustc-link-lib=static:+whole-archive,-bundle=gcc_eh");
    }
}
