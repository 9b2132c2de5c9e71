//! Photographs every state of the lamp and the window into a folder, with made-up projects and a scripted model.
//!
//! `cargo build --workspace && target/debug/desktop-screenshots FOLDER [light|dark]`
//!
//! Each theme has a folder of its own. The manual's pictures are those of the same names in `light`, made smaller with
//! `pngquant`. The fonts that they need are in Debian's `fonts-inter` and `fonts-wqy-microhei`.

#[cfg(target_os = "linux")]
mod camera;
#[cfg(target_os = "linux")]
mod sample;
#[cfg(target_os = "linux")]
mod tour;

#[cfg(target_os = "linux")]
fn main() {
    let folder = std::env::args_os().nth(1).expect("give the folder to write to");
    let only = std::env::args().nth(2);
    assert!(matches!(only.as_deref(), None | Some("light" | "dark")), "the theme is light or dark");
    for (name, theme) in [("light", "Adwaita"), ("dark", "Adwaita:dark")] {
        if only.as_ref().is_none_or(|only| only == name) {
            let folder = std::path::absolute(&folder).unwrap().join(name);
            std::fs::create_dir_all(&folder).unwrap();
            tour::run(&folder, theme);
        }
    }
}

#[cfg(not(target_os = "linux"))]
fn main() {
    panic!("the private desktop needs Linux");
}
