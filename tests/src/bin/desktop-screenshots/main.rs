//! Photographs every state of the lamp and the window into a folder, with made-up projects and a scripted model.
//!
//! `cargo build --workspace && target/debug/desktop-screenshots FOLDER`

#[cfg(target_os = "linux")]
mod sample;
#[cfg(target_os = "linux")]
mod tour;

#[cfg(target_os = "linux")]
fn main() {
    let folder = std::env::args_os().nth(1).expect("give the folder to write to");
    std::fs::create_dir_all(&folder).unwrap();
    tour::run(&std::path::absolute(folder).unwrap());
}

#[cfg(not(target_os = "linux"))]
fn main() {
    panic!("the private desktop needs Linux");
}
