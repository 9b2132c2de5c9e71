//! Recall with no model on disk.

use crate::fixture::{Fixture, NONE};

#[test]
fn a_prompt_brings_back_what_shares_its_words_or_nothing() {
    let fixture = Fixture::stocked();
    assert_eq!(fixture.for_prompt("can we cache the refresh token?"), ["auth-tokens"]);
    for prompt in ["", "yes", "rename this function", "make the header sticky on scroll"] {
        assert_eq!(fixture.for_prompt(prompt), NONE, "{prompt}");
    }
}

#[test]
fn search_finds_bodies_parts_of_identifiers_and_chinese() {
    let fixture = Fixture::stocked();
    assert_eq!(fixture.search("grant"), ["auth-tokens"]);
    assert_eq!(fixture.search("rotategrant"), ["auth-tokens"]);
    assert_eq!(fixture.search("安装"), ["use-pnpm"]);
    assert_eq!(fixture.search("赖"), ["use-pnpm"]);
    assert_eq!(fixture.search("econnref"), ["test-database"]);
    assert_eq!(fixture.search("xqzvk"), NONE);
}

#[test]
fn an_error_brings_back_the_memory_that_quotes_it() {
    let fixture = Fixture::stocked();
    assert_eq!(fixture.for_error("Exit code 1\nError: connect ECONNREFUSED 127.0.0.1:5433"), ["test-database"]);
    assert_eq!(fixture.for_error("Exit code 1\nError: connect ECONNREFUSED 127.0.0.1:6379"), NONE);
    assert_eq!(fixture.for_error("Exit code 1\nnpm error Missing script: \"lint\""), NONE);
}

#[test]
fn the_index_is_searched_but_recalled_only_if_the_client_cuts_it_short() {
    let fixture = Fixture::stocked();
    let fact = "Staging deploys need the bastion tunnel\n";
    fixture.write("MEMORY.md", fact);
    assert_eq!(fixture.search("bastion"), ["MEMORY.md"]);
    assert_eq!(fixture.for_prompt("deploy to staging through the bastion tunnel"), NONE);
    fixture.write("MEMORY.md", &("\n".repeat(200) + fact));
    assert_eq!(fixture.for_prompt("deploy to staging through the bastion tunnel"), ["MEMORY.md"]);
}

#[test]
fn inflected_and_unspaced_languages_are_matched_by_their_words_and_not_by_their_script() {
    let fixture = Fixture::stocked();
    let cases = [
        (
            "russian",
            "Резервные копии хранятся тридцать дней",
            "сколько хранится резервная копия?",
            "поменяй цвет кнопки",
        ),
        ("thai", "ต้องทดสอบระบบชำระเงินก่อนขึ้นระบบจริง", "ช่วยทดสอบระบบชำระเงินหน่อย", "เปลี่ยนสีปุ่มเป็นสีฟ้า"),
        ("korean", "결제 모듈은 금요일에 배포하지 않는다", "결제 모듈을 배포해줘", "버튼 색을 바꿔줘"),
    ];
    for (name, fact, ..) in cases {
        fixture.add(name, fact, fact);
    }
    for (name, _, prompt, unrelated) in cases {
        assert_eq!(fixture.for_prompt(prompt), [name]);
        assert_eq!(fixture.for_prompt(unrelated), NONE);
    }
}
