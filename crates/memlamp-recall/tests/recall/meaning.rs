//! Recall with the embedding model, and the model's coming and going.

use std::fs;
use std::time::Duration;

use memlamp_recall::{Error, model};

use crate::desk::{Desk, NONE};

/// It shares no word with the memory that it is about.
const PARAPHRASE: &str = "node package manager for adding libraries";

#[test]
fn a_model_that_appears_later_is_picked_up() {
    let desk = Desk::stocked();
    assert!(!model::is_installed(&desk.models));
    assert_eq!(desk.search(PARAPHRASE), NONE);
    desk.install_model();
    assert!(model::is_installed(&desk.models));
    assert_eq!(desk.search(PARAPHRASE), ["use-pnpm"]);
    assert_eq!(desk.search("xqzvk wrtpl"), NONE);
    assert_eq!(desk.for_prompt("can we cache the refresh token?"), ["auth-tokens"]);
    assert_eq!(desk.for_prompt("make the header sticky on scroll"), NONE);
}

#[test]
fn a_damaged_model_leaves_keywords_to_serve_until_it_is_replaced() {
    let desk = Desk::stocked();
    let weights = desk.install_model().join("model_quantized.onnx");
    let mut bytes = fs::read(&weights).unwrap();
    bytes[15_000_000..16_000_000].fill(0x7f);
    fs::write(&weights, bytes).unwrap();
    assert!(matches!(model::verify(&desk.models), Err(Error::Damaged(path)) if path == weights));
    assert_eq!(desk.search(PARAPHRASE), NONE);
    assert_eq!(desk.for_prompt("can we cache the refresh token?"), ["auth-tokens"]);

    desk.install_model();
    assert_eq!(desk.search(PARAPHRASE), ["use-pnpm"]);
}

#[test]
fn an_idle_model_is_released_and_comes_back_when_needed() {
    let desk = Desk::stocked();
    desk.install_model();
    let day = Duration::from_secs(86_400);
    assert_eq!(desk.library.release_if_idle(day, || ()), None);
    desk.library.prepare(&desk.shelves());
    assert!(desk.library.release_if_idle(day, || ()).is_some());
    assert_eq!(desk.library.release_if_idle(Duration::ZERO, || ()), None);
    assert_eq!(desk.library.release_if_idle(day, || ()), None);
    assert_eq!(desk.search(PARAPHRASE), ["use-pnpm"]);
}

#[test]
fn a_vector_is_computed_once() {
    let desk = Desk::stocked();
    desk.install_model();
    desk.library.prepare(&desk.shelves());
    desk.library.clear();
    assert_eq!(desk.search(PARAPHRASE), ["use-pnpm"]);
    assert_eq!(*desk.vectors.writes.lock(), 3);
}

#[test]
fn a_prompt_embeds_only_a_handful_of_memories_and_still_finds_its_own() {
    let desk = Desk::stocked();
    desk.install_model();
    (0..40).for_each(|number| desk.add(&format!("a{number}"), &format!("Filler number {number}"), ""));
    assert_eq!(desk.for_prompt("can we cache the refresh token?"), ["auth-tokens"]);
    assert!(*desk.vectors.writes.lock() <= 5);
}

#[test]
fn texts_are_not_alike_just_for_being_in_another_script() {
    let desk = Desk::stocked();
    desk.install_model();
    desk.add("migrations", "数据库迁移必须先备份", "上线前在测试环境运行迁移。");
    desk.add("deploys", "Не выкатывать релиз в пятницу", "В выходные нет дежурных.");
    assert_eq!(desk.for_prompt("帮我写一个数据库迁移"), ["migrations"]);
    assert_eq!(desk.for_prompt("можно выкатывать релиз сегодня?"), ["deploys"]);
    assert_eq!(desk.for_prompt("把首页的按钮改成蓝色"), NONE);
    assert_eq!(desk.for_prompt("поменяй цвет кнопки на главной"), NONE);
}

#[test]
fn a_search_puts_first_the_word_that_is_further_down_than_the_model_reads() {
    let desk = Desk::stocked();
    desk.install_model();
    desk.add("history", "Notes from the first year", &("We met and talked. ".repeat(200) + "We left MySQL."));
    assert_eq!(desk.search("mysql")[0], "history");
}

#[test]
fn the_request_after_a_long_paste_is_found() {
    let desk = Desk::stocked();
    desk.install_model();
    let paste = "GET /health 200 3ms\n".repeat(50_000);
    assert_eq!(desk.for_prompt(&format!("{paste}Can we cache the refresh token?")), ["auth-tokens"]);
    assert_eq!(desk.for_prompt(&paste), NONE);
}
