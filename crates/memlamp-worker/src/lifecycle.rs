//! Starting and stopping. A file lock allows one worker per data folder.

use std::fs::File;
use std::sync::Arc;
use std::time::{Duration, Instant};

use memlamp_core::paths::{self, Paths};
use memlamp_core::{AtPath, clock, settings};
use memlamp_ipc::{Client, ClientError, Stop, endpoint, spool};
use memlamp_store::recovery;
use tracing_appender::rolling::{RollingFileAppender, Rotation};

use crate::context::{Ending, Exit, Task};
use crate::worker::{Mode, Worker};
use crate::{Error, Result, allocator, refuse, server};

/// How long a worker that was asked to stop may take to let go of the lock.
const HANDOVER_TIMEOUT: Duration = Duration::from_secs(10);
const LOCK_POLL: Duration = Duration::from_millis(5);
/// Each thread holds on to freed memory of its own, and starting one takes only microseconds.
const SPARE_THREADS_KEPT: Duration = Duration::from_millis(500);
const SECOND_ALARM_WITHIN: Duration = Duration::from_secs(10 * 60);
const DIAGNOSTIC_DAYS: usize = 7;

/// Serves until it is stopped or superseded.
pub fn run(paths: &Paths, mode: Mode) -> Result<Exit> {
    let Some(_lock) = acquire_lock(paths, mode)? else { return Ok(Exit::AlreadyRunning) };
    keep_private(paths)?;
    start_diagnostics(paths);
    // Before any thread starts, since it limits the heaps that they would take.
    allocator::limit_hoarding();
    let mut last_false_alarm: Option<Instant> = None;
    loop {
        match serve(paths, mode) {
            Ok(Ending::Exit(exit)) => return Ok(exit),
            Ok(Ending::Damaged) | Err(Error::Store(memlamp_store::Error::Damaged(_))) => {}
            Err(error) => return Err(error),
        }
        // The check does not see every kind of damage, so a second alarm on fresh connections counts as proof. Even
        // then nothing is lost: every row that can be read comes back at the next start.
        let is_confirmed = matches!(recovery::check(&paths.database()), Err(memlamp_store::Error::Damaged(_)))
            || last_false_alarm.is_some_and(|at| at.elapsed() < SECOND_ALARM_WITHIN);
        last_false_alarm = (!is_confirmed).then(Instant::now);
        if is_confirmed {
            tracing::warn!("the database is damaged, and its rows are being copied to a new one");
            recovery::set_aside(&paths.database())?;
        }
    }
}

/// Whether a worker holds the lock. It may yet be starting, stopping or frozen.
pub fn is_running(paths: &Paths) -> bool {
    File::open(lock_path(paths)).is_ok_and(|file| file.try_lock_shared().is_err())
}

fn lock_path(paths: &Paths) -> std::path::PathBuf {
    paths.runtime().join("worker.lock")
}

fn acquire_lock(paths: &Paths, mode: Mode) -> Result<Option<File>> {
    let (lock, start) = (paths::open_private(&lock_path(paths))?, Instant::now());
    let client = Client::new(paths).within(Duration::from_secs(1));
    loop {
        match lock.try_lock() {
            Ok(()) => return Ok(Some(lock)),
            Err(std::fs::TryLockError::Error(error)) => return Ok(Err(error).at(&lock_path(paths))?),
            Err(std::fs::TryLockError::WouldBlock) => {}
        }
        // Any request tells an older worker to stop, and then it seems not to be running.
        let stays = match mode {
            Mode::Tray => client.call(Stop { for_tray: true }).map(|is_stopping| !is_stopping),
            Mode::Headless => client.call(memlamp_ipc::Refresh {}).map(|()| true),
        };
        match stays {
            Ok(true) => return Ok(None),
            Err(ClientError::TimedOut) if mode == Mode::Headless => return Ok(None),
            _ if start.elapsed() > HANDOVER_TIMEOUT => {
                return refuse("another worker holds the lock and does not answer");
            }
            _ => std::thread::sleep(LOCK_POLL),
        }
    }
}

/// The data folder may have been made by the user, with the usual permissions.
fn keep_private(paths: &Paths) -> Result<()> {
    for folder in [paths.spool(), paths.diagnostics(), paths.neutral(), paths.settings().with_file_name("")] {
        paths::create_private(&folder)?;
    }
    #[cfg(unix)]
    for folder in [paths.data(), &paths.runtime()] {
        std::fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700)).at(folder)?;
    }
    Ok(())
}

/// Diagnostics name files and errors, and never hold text from a session.
fn start_diagnostics(paths: &Paths) {
    let files = RollingFileAppender::builder().rotation(Rotation::DAILY).max_log_files(DIAGNOSTIC_DAYS);
    if let Ok(files) = files.filename_prefix("worker").filename_suffix("log").build(paths.diagnostics()) {
        let _ = tracing_subscriber::fmt().with_writer(files).with_target(false).log_internal_errors(false).try_init();
    }
}

fn serve(paths: &Paths, mode: Mode) -> Result<Ending> {
    let worker = Arc::new(Worker::new(paths, mode)?);
    let context = &worker.context;
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    let runtime =
        runtime.worker_threads(2).thread_keep_alive(SPARE_THREADS_KEPT).enable_all().build().at(paths.data())?;
    // The template is a convenience. A settings folder that cannot be written must not stop the worker.
    if let Err(error) = settings::create_file(paths) {
        context.report(&error.into());
    }
    // A file that was set aside may be damaged, which says nothing about the database in use.
    let recovered = recovery::bring_back(&context.db.writer(), &paths.database()).map_err(Error::from);
    context.note_outcome(Task::Recover, recovered.as_ref().err());
    context.db.writer().trusted_time(clock::now())?;
    context.db.writer().requeue_interrupted()?;
    context.log_on_error(Task::RollBack, || worker.history.writing().roll_back_journal());
    let listener = runtime.block_on(async { endpoint::listen(paths) }).at(&paths.runtime())?;
    spool::mark_worker_back(paths);
    tracing::info!("worker {} started", memlamp_ipc::VERSION);

    let threads = worker.chores().start();
    let ending = runtime.block_on(async {
        tokio::spawn(worker.ticker().run());
        // As a task it is woken on the thread that then serves the connection, which saves a hook two hand-overs.
        let accepting = tokio::spawn(server::accept(worker.clone(), listener));
        let mut ending = context.ending.subscribe();
        tokio::select! {
            () = termination() => context.end(Ending::Exit(Exit::Stopped)),
            _ = ending.wait_for(Option::is_some) => {}
        }
        accepting.abort();
        let _ = accepting.await;
        context.ending.borrow().unwrap_or(Ending::Exit(Exit::Stopped))
    });
    worker.scheduler.cancel_and_wait(|_| true);
    context.wakeups.chore(|due| due.spool = true);
    context.wakeups.prepare(None);
    // Requests that are under way get their replies, and a write that is under way is finished.
    runtime.block_on(context.ending.closed());
    runtime.shutdown_timeout(HANDOVER_TIMEOUT);
    let _ = threads.chores.join();
    // The preparer keeps the database open, and Windows cannot set an open file aside.
    if ending == Ending::Damaged {
        let _ = threads.preparer.join();
    }
    Ok(ending)
}

async fn termination() {
    #[cfg(unix)]
    if let Ok(mut terminate) = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()) {
        tokio::select! {
            _ = terminate.recv() => return,
            Ok(()) = tokio::signal::ctrl_c() => return,
        }
    }
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending::<()>().await;
    }
}
