//! The processor time of one judged turn in the real client's terminal, over all of memlamp's processes.

use std::time::Duration;

use memlamp_tests::terminal::Terminal;
use memlamp_tests::{Caller, Sandbox, wait_until};

use crate::samples::against;

const TURNS: usize = 30;
/// The kernel counts in hundredths of a second.
const MILLISECONDS_PER_TICK: f64 = 10.0;
/// For the run to end after its call. Asking the worker whether it has would be counted too.
const AFTER_CALL: Duration = Duration::from_millis(1_200);

/// Milliseconds in a process itself, and in its children that have ended.
#[derive(Clone, Copy)]
struct Time {
    own: f64,
    children: f64,
}

fn time_of(pid: u64) -> Time {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
    let fields = stat.rsplit_once(')').unwrap().1.split_whitespace().skip(11).take(4);
    let ticks: Vec<f64> = fields.map(|field| field.parse().unwrap()).collect();
    Time { own: (ticks[0] + ticks[1]) * MILLISECONDS_PER_TICK, children: (ticks[2] + ticks[3]) * MILLISECONDS_PER_TICK }
}

/// The hooks are the client's ended children, so whatever else it ran is counted against us.
fn parts(terminal: &Terminal, worker: u64) -> [(&'static str, f64); 4] {
    let running = terminal.children().into_iter().map(|(pid, _)| time_of(pid)).map(|time| time.own + time.children);
    [
        ("hooks", time_of(terminal.pid()).children),
        ("worker", time_of(worker).own),
        ("the session's other programs", running.sum()),
        ("child", time_of(worker).children),
    ]
}

pub fn measure() {
    for is_live in [true, false] {
        let sandbox = Sandbox::with_client();
        let worker = sandbox.start_worker();
        if !is_live {
            sandbox.switch_mod_off();
        }
        let terminal = if is_live { Terminal::start_live(&sandbox) } else { Terminal::start(&sandbox) };
        let turn = |number: usize| {
            terminal.submit(&format!("explain how module {number} of the cart works"));
            wait_until("the judge", || sandbox.api.from(Caller::Judge).len() > number);
            std::thread::sleep(AFTER_CALL);
        };
        turn(0);
        let before = parts(&terminal, worker);
        (1..=TURNS).for_each(turn);
        let after = parts(&terminal, worker);
        assert_eq!((sandbox.api.ours().len(), sandbox.has_asked_a_child()), (TURNS + 1, !is_live));

        let spent = after.iter().zip(before).map(|((name, end), (_, start))| (name, (end - start) / TURNS as f64));
        let total: f64 = spent.clone().map(|(_, time)| time).sum();
        let each: Vec<_> = spent.map(|(name, time)| format!("{name} {time:.1}")).collect();
        let (way, verdict) =
            if is_live { ("the live session", against(total, 25.0)) } else { ("a child", String::new()) };
        println!("A turn judged through {way}: {total:.1} ms of CPU{verdict} ({})", each.join(", "));
    }
}
