//! Makes the programs start sooner on Linux, since every hook is a start.

use std::path::{Path, PathBuf};
use std::process::Command;

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    if !variable("TARGET").ends_with("linux-gnu") {
        return Ok(());
    }
    // A position-independent build has tens of thousands of pointers to adjust, which costs a hook more than all of its
    // own work. Libraries, stack and heap are still placed at random.
    println!("cargo::rustc-link-arg-bins=-no-pie");
    if variable("TARGET") != variable("HOST") {
        return Ok(());
    }
    // The command keeps the shared C library, which it needs in order to look up host names.
    link_statically("memlamp", &["libgcc_s.so"], &["libgcc_eh.a", "libgcc.a"])?;
    let archives = ["libc.a", "libm.a", "libgcc_eh.a", "libgcc.a"];
    // Before 2.34 glibc comes in more parts than these.
    let is_one_library = find("libpthread.so").is_none();
    if is_one_library && link_statically("memlamp-hook", &["libc.so", "libm.so", "libgcc_s.so"], &archives)? {
        println!("cargo::rustc-link-arg-bin=memlamp-hook=-static");
        order_hook();
    }
    Ok(())
}

/// Each stretch of the file that a hook touches costs a page fault, so the code that it runs is kept together. Only the
/// usual linkers take such a script.
fn order_hook() {
    let flags = variable("CARGO_ENCODED_RUSTFLAGS");
    let has_own_linker = flags.contains("fuse-ld") || flags.contains("ld-path") || !variable("RUSTC_LINKER").is_empty();
    if variable("PROFILE") == "release" && !has_own_linker {
        println!("cargo::rerun-if-changed=hook-order.ld");
        println!("cargo::rustc-link-arg-bin=memlamp-hook=-T{}/hook-order.ld", variable("CARGO_MANIFEST_DIR"));
    }
}

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_default()
}

/// Cargo cannot set `crt-static` for one program, so linker scripts that name the archives stand in for the shared
/// libraries that Rust asks for. Says whether the archives are installed; if not, the program is linked as usual.
fn link_statically(program: &str, shared: &[&str], archives: &[&str]) -> std::io::Result<bool> {
    let Some(archives) = archives.iter().copied().map(find).collect::<Option<Vec<_>>>() else { return Ok(false) };
    let names: String = archives.iter().map(|archive| format!("\"{}\" ", archive.display())).collect();
    let folder = Path::new(&variable("OUT_DIR")).join(program);
    std::fs::create_dir_all(&folder)?;
    shared.iter().try_for_each(|library| std::fs::write(folder.join(library), format!("GROUP({names})")))?;
    println!("cargo::rustc-link-arg-bin={program}=-L{}", folder.display());
    Ok(true)
}

fn find(library: &str) -> Option<PathBuf> {
    let found = Command::new("cc").arg(format!("-print-file-name={library}")).output().ok()?;
    Some(PathBuf::from(str::from_utf8(&found.stdout).ok()?.trim())).filter(|path| path.is_absolute())
}
