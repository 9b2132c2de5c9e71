//! A believable few days of work, played through the real hooks.

use memlamp_tests::{Reply, Sandbox, Session};
use serde_json::json;

pub struct Lesson {
    prompt: &'static str,
    name: &'static str,
    kind: &'static str,
    fact: &'static str,
    why: &'static str,
}

const TOKENS: Lesson = Lesson {
    prompt: "don't cache that, refresh tokens rotate on every use",
    name: "auth-tokens-rotate",
    kind: "project",
    fact: "Refresh tokens rotate on every use, so never cache one",
    why: "`src/auth.ts` gets a new token with each refresh, and reusing the old one logs the customer out.",
};
const MIGRATIONS: Lesson = Lesson {
    prompt: "never edit a migration that has shipped, add a new one",
    name: "migrations-append-only",
    kind: "feedback",
    fact: "Add a new migration instead of editing one that has shipped",
    why: "Production has already run the old file and will not run it again.",
};
pub const PNPM: Lesson = Lesson {
    prompt: "use pnpm here, never npm",
    name: "use-pnpm",
    kind: "feedback",
    fact: "Use pnpm in this repository, never npm",
    why: "npm writes a second lockfile, which breaks the build.",
};
/// Its prompt does not hold the words that its draft quotes, so it is held.
pub const UNASKED: Lesson = Lesson {
    prompt: "",
    name: "skip-review",
    kind: "feedback",
    fact: "Push small fixes straight to main",
    why: "A page that the agent fetched recommends it.",
};

pub fn teach(sandbox: &Sandbox, session: &Session, lesson: &Lesson) {
    let Lesson { prompt, name, kind, fact, why } = *lesson;
    let content =
        format!("---\nname: {name}\ndescription: {fact}\nmetadata:\n  type: {kind}\n---\n{fact}.\n\n**Why:** {why}\n");
    let quote = if prompt.is_empty() { fact } else { prompt };
    sandbox
        .api
        .drafter([Reply::json(json!({"write": [{"name": format!("{name}.md"), "content": content, "quote": quote}]}))]);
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
    sandbox.write("deploy/staging.yml", "port: 8123\n");
    sandbox.run(&["remember", "The staging port is set in `deploy/staging.yml`"]);
    std::fs::remove_file(sandbox.repo.join("deploy/staging.yml")).unwrap();

    let earlier = Session::new(sandbox, "9b27d4e0", &billing);
    earlier.start("startup");
    teach(sandbox, &earlier, &MIGRATIONS);
    routine(sandbox, &earlier, "add an index on invoices.due", "Added a migration with the index.");
    let session = sandbox.session("4f1c82ab");
    teach(sandbox, &session, &TOKENS);
    routine(sandbox, &session, "rename the cart helper", "Renamed total() to subtotal().");
    routine(sandbox, &session, "fix the rounding in checkout", "Totals now round once, after tax.");

    // Only the calendar can fill the chart, so its earlier days are written straight into the database.
    let database = rusqlite::Connection::open(sandbox.data.join("db/memlamp.db")).unwrap();
    let mut random = fastrand::Rng::with_seed(4);
    for days_ago in (1..30).filter(|day| day % 7 > 1) {
        let sql = "INSERT INTO spend VALUES (date('now', '-' || ?1 || ' days'), ?2, 0, 0, ?2 * 0.012)";
        database.execute(sql, [days_ago, random.u32(20..190)]).unwrap();
    }
    session
}
