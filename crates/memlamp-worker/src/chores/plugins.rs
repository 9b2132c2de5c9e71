//! Asks the hosts' own programs what their files cannot tell: whether they will run our hooks.

use parking_lot::Mutex;

use super::Chores;
use crate::setup::{self, HostFolder};

impl Chores {
    /// A program may take seconds to answer, so this has a thread that nothing waits for.
    pub(super) fn review_plugins(&self) {
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let (paths, store) = (&self.context.paths, self.context.db.reader());
        let (folders, launches) =
            (setup::host_folders(paths, Some(&store)), store.latest_launches().unwrap_or_default());
        // The worker's database must close when it stops, whatever this thread waits for.
        let context = std::sync::Arc::downgrade(&self.context);
        std::thread::spawn(move || {
            let _turn = ONE_AT_A_TIME.lock();
            for HostFolder { host, config_dir } in folders {
                // An editor's own copy of the program is on no PATH.
                let of_session =
                    || launches.iter().filter(|(id, _)| id == host.id()).find_map(|(_, own)| host.program(own));
                if host
                    .installed_program()
                    .or_else(of_session)
                    .is_some_and(|program| host.review_plugin(&program, &config_dir))
                    && let Some(context) = context.upgrade()
                {
                    context.wakeups.tick();
                }
            }
        });
    }
}
