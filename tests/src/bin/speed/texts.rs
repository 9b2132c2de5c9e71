//! Varied text of the kind that coding sessions have, made from a seed. Words follow a long-tailed distribution.

use std::sync::LazyLock;

use fastrand::Rng;
use serde_json::Value;

const AREAS: &str = "billing checkout search inventory shipping accounts reports catalog payments notifications \
    analytics onboarding sessions uploads reviews pricing returns warehouse invoices loyalty";
const THINGS: &str = "cache queue webhook scheduler importer exporter client schema migration validator dashboard \
    worker gateway indexer limiter template router logger sampler resolver";
const QUIRKS: [&str; 5] = [
    "must be retried with backoff, since it times out under load",
    "stores times in UTC and never in local time",
    "is owned by the platform team and needs their review",
    "cannot run in parallel because it takes a global lock",
    "needs a feature flag before any change ships",
];
const QUESTIONS: [&str; 5] = [
    "keeps timing out under load, can you add some retry logic?",
    "shows the wrong local time for orders placed late in the evening",
    "needs a small refactor, who has to review that?",
    "is slow, so let's try running several of them in parallel",
    "change is ready and I want to ship it today",
];
const LEAD_INS: [&str; 4] = [
    "The",
    "Looks like the",
    "I was going through yesterday's bug reports and noticed that the",
    "Quick one before lunch: the",
];

/// The words of the model-labelled coding set, most frequent first.
static WORDS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let mut counts = std::collections::BTreeMap::<String, usize>::new();
    for line in include_str!("../../../data/coding/memories.jsonl").lines() {
        let memory: Value = serde_json::from_str(line).unwrap();
        let words =
            memory["body"].as_str().unwrap().split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        words.for_each(|word| *counts.entry(word.to_lowercase()).or_default() += 1);
    }
    let mut words: Vec<_> = counts.into_iter().collect();
    words.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    words.into_iter().map(|(word, _)| word).collect()
});

fn word(random: &mut Rng) -> &'static str {
    &WORDS[(WORDS.len() as f64).powf(random.f64()) as usize - 1]
}

pub fn prose(random: &mut Rng, words: usize) -> String {
    (1..=words).flat_map(|number| [word(random), if number % 13 == 0 { ". " } else { " " }]).collect()
}

/// About `bytes` of what a tool prints: prose, identifiers, paths and numbers.
pub fn output(random: &mut Rng, bytes: usize) -> String {
    let mut text = String::new();
    while text.len() < bytes {
        let (subject, [a, b]) = (Subject(random.usize(..2_000)), [word(random), word(random)]);
        text += &format!(
            "{}:{}: const {a}_{b} = {}({}); // {}\n",
            subject.file(),
            random.u16(..900),
            subject.thing(),
            random.u32(..99_999),
            prose(random, 6)
        );
    }
    text
}

/// One of 2,000 things that a memory, a prompt, a file and an error can all be about.
#[derive(Clone, Copy)]
pub struct Subject(pub usize);

impl Subject {
    fn area(self) -> &'static str {
        AREAS.split_whitespace().nth(self.0 % 20).unwrap()
    }

    fn thing(self) -> &'static str {
        THINGS.split_whitespace().nth(self.0 / 20 % 20).unwrap()
    }

    fn quirk(self) -> usize {
        (self.0 / 400 + self.0) % 5
    }

    pub fn file(self) -> String {
        format!("src/{}/{}/index.ts", self.area(), self.thing())
    }

    pub fn prompt(self, random: &mut Rng) -> String {
        let lead_in = LEAD_INS[random.usize(..LEAD_INS.len())];
        format!("{lead_in} {} {} {}", self.area(), self.thing(), QUESTIONS[self.quirk()])
    }

    pub fn error(self) -> String {
        format!(
            "Error: {} {} rejected the request with E_{}_{}",
            self.area(),
            self.thing(),
            self.thing().to_uppercase(),
            self.0
        )
    }

    /// A memory file as long as real ones: 2.2 KB at the median, and up to 7. One in four is a standing rule, and every other one is scoped to its files.
    pub fn memory(self, random: &mut Rng) -> String {
        let description = format!("The {} {} {}", self.area(), self.thing(), QUIRKS[self.quirk()]);
        let keys = match self.0 % 4 {
            1 => "type: feedback".to_owned(),
            3 => "type: project".to_owned(),
            _ => format!("type: project\n  scope: [\"src/{}/{}/**\"]", self.area(), self.thing()),
        } + &crate::checks::frontmatter(self.0);
        let length = (380.0 * 3.3f64.powf(random.f64() + random.f64() - 1.0)) as usize;
        let body = format!(
            "{description}. Otherwise {} fails with `{}`.\n\n**Why:** {}",
            self.file(),
            self.error(),
            prose(random, length)
        );
        format!("---\nname: m{}\ndescription: {description}\nmetadata:\n  {keys}\n---\n{body}\n", self.0)
    }
}
