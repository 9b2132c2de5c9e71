//! A tool's input as checks see it.

use memlamp_core::call::CallDetail;
use memlamp_core::limits;

use super::Json;

/// Each level reads the text below it once more, so what is deeper than this stays JSON.
const DEEPEST: usize = 16;

/// A call with a `key: value` line for each leaf of `input`, in the order in which they were written.
pub(crate) fn with_leaves(tool: &str, input: Json) -> CallDetail {
    let mut detail = CallDetail::new(tool);
    if input.is_present() && input.raw().len() <= limits::CHECKED_CALL {
        add(&mut detail, "", input, 0);
    }
    detail
}

fn add(detail: &mut CallDetail, key: &str, value: Json, depth: usize) {
    match value.raw().as_bytes().first() {
        Some(b'{') if depth < DEEPEST => value.for_each(|key, inner| add(detail, key, inner, depth + 1)),
        Some(b'[') if depth < DEEPEST => value.for_each(|_, item| add(detail, key, item, depth + 1)),
        Some(b'"') => detail.add_leaf(key, &value.text().unwrap_or_default()),
        _ => detail.add_leaf(key, value.raw()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_are_raw_and_the_items_of_a_list_share_its_key() {
        let input = r#"{"to": [{"room": 7}, "all"], "body": "say \"hi\"\n", "draft": true, "cc": null}"#;
        let detail = with_leaves("post", serde_json::from_str(input).unwrap());
        assert_eq!(detail.text, "post\nroom: 7\nto: all\nbody: say \"hi\"\n\ndraft: true\ncc: null");
    }
}
