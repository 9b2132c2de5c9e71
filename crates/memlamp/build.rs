//! Links the command at a fixed address on Linux. A position-independent build has some 40,000 pointers to adjust at
//! every start, which costs a hook more than all of its own work. Libraries, stack and heap are still placed at random.

fn main() {
    let is = |name: &str, value: &str| std::env::var(name).is_ok_and(|own| own == value);
    if is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_ENV", "gnu") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
