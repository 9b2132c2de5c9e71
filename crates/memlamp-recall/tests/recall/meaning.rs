//! Recall with the embedding model, and the model's coming and going.

use std::fs;
use std::time::Duration;

use memlamp_recall::{Error, model};

use crate::fixture::{Fixture, NONE};

/// It shares no word with the memory that it is about.
const PARAPHRASE: &str = "node package manager for adding libraries";

#[test]
fn a_model_that_appears_later_is_picked_up() {
    let fixture = Fixture::stocked();
    assert!(!model::is_installed(&fixture.models));
    assert_eq!(fixture.search(PARAPHRASE), NONE);
    fixture.install_model();
    assert!(model::is_installed(&fixture.models));
    assert_eq!(fixture.search(PARAPHRASE), ["use-pnpm"]);
    assert_eq!(fixture.search("xqzvk wrtpl"), NONE);
    assert_eq!(fixture.for_prompt("can we cache the refresh token?"), ["auth-tokens"]);
    assert_eq!(fixture.for_prompt("make the header sticky on scroll"), NONE);
}

#[test]
fn a_damaged_model_leaves_keywords_to_serve_until_it_is_replaced() {
    let fixture = Fixture::stocked();
    let weights = fixture.install_model().join("model_quantized.onnx");
    let mut bytes = fs::read(&weights).unwrap();
    bytes[15_000_000..16_000_000].fill(0x7f);
    fs::write(&weights, bytes).unwrap();
    assert!(matches!(model::verify(&fixture.models), Err(Error::Damaged(path)) if path == weights));
    assert_eq!(fixture.search(PARAPHRASE), NONE);
    assert_eq!(fixture.for_prompt("can we cache the refresh token?"), ["auth-tokens"]);

    fixture.install_model();
    assert_eq!(fixture.search(PARAPHRASE), ["use-pnpm"]);
}

#[test]
fn an_idle_model_is_released_and_comes_back_when_needed() {
    let fixture = Fixture::stocked();
    fixture.install_model();
    let day = Duration::from_secs(86_400);
    assert_eq!(fixture.memory_index.release_if_idle(day).next, None);
    fixture.prepare();
    assert!(fixture.memory_index.release_if_idle(day).next.is_some());
    assert_eq!(fixture.memory_index.release_if_idle(Duration::ZERO).next, None);
    assert_eq!(fixture.memory_index.release_if_idle(day).next, None);
    assert_eq!(fixture.search(PARAPHRASE), ["use-pnpm"]);
}

#[test]
fn a_vector_is_computed_once() {
    let fixture = Fixture::stocked();
    fixture.install_model();
    fixture.prepare();
    fixture.memory_index.release_if_idle(Duration::ZERO);
    assert_eq!(fixture.search(PARAPHRASE), ["use-pnpm"]);
    assert_eq!(*fixture.vectors.writes.lock(), 3);
}

#[test]
fn a_prompt_embeds_only_a_handful_of_memories_and_still_finds_its_own() {
    let fixture = Fixture::stocked();
    fixture.install_model();
    (0..40).for_each(|number| fixture.add(&format!("a{number}"), &format!("Filler number {number}"), ""));
    assert_eq!(fixture.for_prompt("can we cache the refresh token?"), ["auth-tokens"]);
    assert!(*fixture.vectors.writes.lock() <= 5);
}

#[test]
fn texts_are_not_alike_just_for_being_in_another_script() {
    let fixture = Fixture::stocked();
    fixture.install_model();
    fixture.add("migrations", "数据库迁移必须先备份", "上线前在测试环境运行迁移。");
    fixture.add("deploys", "Не выкатывать релиз в пятницу", "В выходные нет дежурных.");
    assert_eq!(fixture.for_prompt("帮我写一个数据库迁移"), ["migrations"]);
    assert_eq!(fixture.for_prompt("можно выкатывать релиз сегодня?"), ["deploys"]);
    assert_eq!(fixture.for_prompt("把首页的按钮改成蓝色"), NONE);
    assert_eq!(fixture.for_prompt("поменяй цвет кнопки на главной"), NONE);
}

#[test]
fn a_search_puts_first_the_word_that_is_further_down_than_the_model_reads() {
    let fixture = Fixture::stocked();
    fixture.install_model();
    fixture.add("history", "Notes from the first year", &("We met and talked. ".repeat(200) + "We left MySQL."));
    assert_eq!(fixture.search("mysql")[0], "history");
}

#[test]
fn the_request_after_a_long_paste_is_found() {
    let fixture = Fixture::stocked();
    fixture.install_model();
    let paste = "GET /health 200 3ms\n".repeat(50_000);
    assert_eq!(fixture.for_prompt(&format!("{paste}Can we cache the refresh token?")), ["auth-tokens"]);
    assert_eq!(fixture.for_prompt(&paste), NONE);
}

#[test]
fn a_passage_far_down_a_memory_is_found_by_its_meaning() {
    let fixture = Fixture::stocked();
    fixture.install_model();
    let fact = "# Outages\nWhen the website is down at night, phone the engineer who is on call.";
    let filler = "We met and talked about the roadmap. ".repeat(65);
    fixture.add("history", "Notes from the first year", &format!("{filler}\n{fact}"));
    assert_eq!(fixture.search("who to ring if our site crashes overnight"), ["history"]);
    let found = &fixture.recalled("the website is down, which engineer is on call tonight?")[0];
    assert!(found.memory.body[found.best_passages()[0].clone()].contains("phone the engineer"));
}

#[test]
fn a_memory_that_went_while_it_waited_to_be_embedded_leaves_no_vector() {
    let fixture = Fixture::new();
    fixture.install_model();
    fixture.add("purged", "Something private", &"It goes on and on. ".repeat(60));
    let stale = fixture.folder_indexes();
    fs::remove_file(fixture.folder.path.join("purged.md")).unwrap();
    fixture.memory_index.prepare(&stale, std::time::Instant::now() + Duration::from_secs(600));
    assert_eq!(*fixture.vectors.writes.lock(), 0);
}
