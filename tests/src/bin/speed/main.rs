//! Times the release programs as whole processes. `tests/bench.sh` builds them and runs this; `docs/performance.md`
//! has the method.
//!
//! Arguments choose among `hooks`, `codex`, `opencode`, `commands`, `load`, `cold`, `idle`, `memory`, `alone`, `import`,
//! `spend`, `turn` and `huge`, and among the stores
//! `empty`, `usual` and `large`. `DEJA=PROGRAM` adds that peer. `fetch` only downloads the embedding model, and
//! `desktop` measures the tray and the window instead. `hook-order` writes the order of the hook's code.

mod checks;
mod commands;
mod deja;
#[cfg(target_os = "linux")]
mod desktop;
mod footprint;
mod hook_order;
mod hooks;
mod import;
mod opencode;
mod samples;
mod spend;
mod stores;
mod texts;
#[cfg(target_os = "linux")]
mod turn;

use stores::Store;

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if arguments == ["fetch"] {
        return memlamp_tests::Sandbox::new().install_model();
    }
    if arguments == ["hook-order"] {
        return hook_order::write();
    }
    #[cfg(target_os = "linux")]
    if arguments == ["desktop"] {
        return desktop::measure();
    }
    let among = |all: &[&'static str]| {
        let chosen: Vec<_> = all.iter().copied().filter(|name| arguments.iter().any(|word| word == name)).collect();
        if chosen.is_empty() { all.to_vec() } else { chosen }
    };
    let parts = among(&[
        "hooks", "codex", "opencode", "commands", "load", "cold", "idle", "memory", "alone", "import", "spend", "turn",
        "huge",
    ]);
    if parts.contains(&"import") {
        import::measure();
    }
    if parts.contains(&"spend") {
        spend::measure();
    }
    #[cfg(target_os = "linux")]
    if parts.contains(&"turn") {
        turn::measure();
    }
    if parts.contains(&"huge") {
        footprint::measure_huge();
    }
    let needs_a_store = parts.iter().any(|part| !["import", "spend", "turn", "huge"].contains(part));
    for name in among(&["empty", "usual", "large"]).into_iter().filter(|_| needs_a_store) {
        let store = match name {
            "empty" => Store::fill(0, 0),
            "usual" => Store::fill(200, 20_000),
            _ => Store::fill(2_000, 200_000),
        };
        println!("\n## The {name} store");
        for part in &parts {
            match *part {
                "hooks" => hooks::measure(&store, "memlamp-hook", "claude-code"),
                "codex" => hooks::measure(&store, "memlamp-hook", "codex"),
                "opencode" => opencode::measure(&store),
                "alone" => hooks::measure(&store, "memlamp", "claude-code"),
                "commands" => commands::measure(&store),
                "load" => hooks::measure_under_load(&store),
                "cold" => footprint::measure_cold(&store),
                "idle" if store.memories > 0 => checks::measure_after_idle(&store),
                "memory" => footprint::measure_memory(&store),
                _ => {}
            }
        }
    }
}
