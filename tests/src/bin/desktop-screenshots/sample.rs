//! A believable few days of work, played through the real hooks.

use memlamp_tests::{PastSession, Reply, Sandbox, Session};
use serde_json::{Value, json};

pub struct Lesson {
    prompt: &'static str,
    name: &'static str,
    kind: &'static str,
    fact: &'static str,
    why: &'static str,
    check: Option<&'static str>,
}

const TOKENS: Lesson = Lesson {
    prompt: "don't cache that, refresh tokens rotate on every use",
    name: "auth-tokens-rotate",
    kind: "project",
    fact: "Refresh tokens rotate on every use, so never cache one",
    why: "`src/auth.ts` gets a new token with each refresh, and reusing the old one logs the customer out.",
    check: None,
};
const MIGRATIONS: Lesson = Lesson {
    prompt: "never edit a migration that has shipped, add a new one",
    name: "migrations-append-only",
    kind: "feedback",
    fact: "Add a new migration instead of editing one that has shipped",
    why: "Production has already run the old file and will not run it again.",
    check: None,
};
pub const PNPM: Lesson = Lesson {
    prompt: "use pnpm here, never npm",
    name: "use-pnpm",
    kind: "feedback",
    fact: "Use pnpm in this repository, never npm",
    why: "npm writes a second lockfile, which breaks the build.",
    check: Some("on: command, match: 'npm '"),
};
/// Its prompt does not hold the words that its draft quotes, so it is held.
pub const UNASKED: Lesson = Lesson {
    prompt: "",
    name: "skip-review",
    kind: "feedback",
    fact: "Push small fixes straight to main",
    why: "A page that the agent fetched recommends it.",
    check: None,
};

const DRAFTS: Lesson = Lesson {
    prompt: "open the PR as a draft",
    name: "draft-pull-requests",
    kind: "feedback",
    fact: "Open pull requests as drafts",
    why: "Reviewers are notified as soon as one is ready.",
    check: Some("on: command, match: 'gh pr create', unless: '--draft'"),
};
const CHANGELOG: Lesson = Lesson {
    prompt: "update the changelog",
    name: "update-changelog",
    kind: "feedback",
    fact: "Update CHANGELOG.md with every change that customers can see",
    why: "The release notes are made from it.",
    check: None,
};
const CHINESE: Lesson = Lesson {
    prompt: "提交信息一律用中文写，第一行不要超过五十个字，也不要在结尾加句号",
    name: "commit-language",
    kind: "feedback",
    fact: "提交信息一律用中文写，第一行不要超过五十个字，也不要在结尾加句号",
    why: "发布说明直接从提交信息生成，而且阅读它们的客服团队只看中文。太长的标题会在 `git log --oneline` 里被截断。",
    check: None,
};
const RELEASE: &str = "How a release goes out

## Steps
1. Run `pnpm changeset version`, and read the result.
2. Tag it **only** after staging has passed.

| Stage | Waits for |
|---|---|
| Staging | The tests |
| Production | An hour without errors |

```
pnpm release --stage production
```
See [the runbook](https://example.com/runbook) if it stalls.";

/// The lesson as a model's draft has it.
fn draft(lesson: &Lesson) -> Value {
    let Lesson { prompt, name, kind, fact, why, check } = *lesson;
    let checks = check.map(|check| format!("  checks:\n    - {{{check}}}\n")).unwrap_or_default();
    let head = format!("name: {name}\ndescription: {fact}\nmetadata:\n  type: {kind}\n{checks}");
    let content = format!("---\n{head}---\n{fact}.\n\n**Why:** {why}\n");
    json!({"name": format!("{name}.md"), "content": content, "quote": if prompt.is_empty() { fact } else { prompt }})
}

pub fn teach(sandbox: &Sandbox, session: &Session, lesson: &Lesson) {
    let Lesson { prompt, fact, .. } = *lesson;
    sandbox.api.drafter([Reply::json(json!({"write": [draft(lesson)]}))]);
    sandbox.api.judge([Reply::update(fact)]);
    session.turn(if prompt.is_empty() { "read the contributing guide" } else { prompt }, "Understood.");
    sandbox.settle();
}

fn routine(sandbox: &Sandbox, session: &Session, request: &str, completed: &str) {
    sandbox
        .api
        .judge([Reply::json(json!({"verdict": "SKIP", "summary": {"request": request, "completed": completed}}))]);
    session.prompt(request);
    session.bash("pnpm test checkout", "42 passed");
    session.stop(completed);
    sandbox.settle();
}

/// Sessions from before memlamp was installed, in which two things are said again and again.
pub fn past(sandbox: &Sandbox) {
    let prompts = [
        "fix the coupon bug, update the changelog and open the PR as a draft",
        "looks good. open the PR as a draft please",
        "add gift cards to checkout and update the changelog",
        "no, open the PR as a draft, it isn't ready for review",
        "you forgot to update the changelog",
        "bump the SDK and open the PR as a draft",
    ];
    for (index, prompt) in prompts.into_iter().enumerate() {
        let mut session = PastSession::new(&format!("past-{index}"), &sandbox.repo);
        session.at =
            (jiff::Timestamp::now() - jiff::SignedDuration::from_hours(24 * (40 - 5 * index as i64))).as_millisecond();
        session.turn(prompt, "Done.").save(sandbox);
    }
    sandbox.api.learner([Reply::json(json!({"write": [draft(&DRAFTS), draft(&CHANGELOG)]}))]);
}

/// The agent reaches for npm twice, is stopped, and uses pnpm.
pub fn slips(sandbox: &Sandbox, session: &Session) {
    for (request, command) in [("add a date picker", "install react-day-picker"), ("run the linter", "run lint")] {
        sandbox.api.judge([Reply::skip()]);
        session.prompt(request);
        assert!(session.attempt_bash(&format!("npm {command}")).refusal().is_some());
        session.attempt_bash(&format!("pnpm {command}"));
        session.stop("Done, with pnpm.");
        sandbox.settle();
    }
}

/// Chinese, long sentences, and long words that have nowhere to break.
pub fn awkward(sandbox: &Sandbox, session: &Session) {
    teach(sandbox, session, &CHINESE);
    let project = sandbox.home.join("customer_loyalty_and_gift_card_reconciliation_service_second_attempt");
    sandbox.create_repo(&project);
    let path = "services/reconciliation/src/main/java/com/example/loyalty/LedgerReconciliationSchedulerFactory.java";
    let text = format!(
        "Before changing anything in the nightly reconciliation, read `{path}` and `{path}.orig`, because the ledger, \
         the gift cards and the loyalty points are each settled in another time zone\n\n{}",
        "The order of the three matters, and a second run must change nothing. ".repeat(12)
    );
    sandbox.run_in(&project, &["remember", &text, "--scope", path]);
    let other = Session::new(sandbox, "c07e55d1", &project);
    other.start("startup");
    routine(sandbox, &other, &text, "Read both.");
}

/// Returns the session that is still open.
pub fn work(sandbox: &Sandbox) -> Session<'_> {
    let billing = sandbox.home.join("billing-api");
    sandbox.create_repo(&billing);
    sandbox.run(&[
        "remember",
        "--global",
        "--layer",
        "preferences",
        "--priority",
        "always",
        "Answer briefly, and show the diff first",
    ]);
    sandbox.run(&["remember", "--shared", "--scope", "src/cart/**", "Prices are whole cents, never floats"]);
    sandbox.run(&["remember", RELEASE]);
    sandbox.write("deploy/staging.yml", "port: 8123\n");
    sandbox.run(&["remember", "The staging port is set in `deploy/staging.yml`"]);
    std::fs::remove_file(sandbox.repo.join("deploy/staging.yml")).unwrap();

    let earlier = Session::new(sandbox, "9b27d4e0", &billing);
    earlier.start("startup");
    teach(sandbox, &earlier, &MIGRATIONS);
    routine(sandbox, &earlier, "add an index on invoices.due", "Added a migration with the index.");
    let session = sandbox.session("4f1c82ab");
    teach(sandbox, &session, &TOKENS);
    sandbox.api.judge([Reply::skip()]);
    session.prompt("add a helper for dates");
    session.bash("npm install date-fns", "added 1 package");
    session.stop("Added it.");
    sandbox.settle();
    routine(sandbox, &session, "rename the cart helper", "Renamed total() to subtotal().");
    routine(sandbox, &session, "fix the rounding in checkout", "Totals now round once, after tax.");

    // Only the calendar can fill the chart, so its earlier days are written straight into the database.
    let database = rusqlite::Connection::open(sandbox.data.join("db/memlamp.db")).unwrap();
    let mut random = fastrand::Rng::with_seed(4);
    for days_ago in (1..30).filter(|day| day % 7 > 1) {
        let sql = "INSERT INTO spend VALUES (date('now', '-' || ?1 || ' days'), ?2, 0, 0, ?2 * 0.004)";
        database.execute(sql, [days_ago, random.u32(20..190)]).unwrap();
    }
    session
}
