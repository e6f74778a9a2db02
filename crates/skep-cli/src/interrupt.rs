//! Ctrl-C cancels the statement that is running. With none running, or pressed again, it ends the program.

use std::sync::{Arc, Mutex, PoisonError};

use tokio::runtime::Runtime;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::oneshot;

use crate::failure::INTERRUPTED_STATUS;

#[derive(Clone, Default)]
pub(crate) struct Interrupts(Arc<Mutex<Option<oneshot::Sender<()>>>>);

impl Interrupts {
    pub(crate) fn listen(runtime: &Runtime) -> std::io::Result<Self> {
        // Installed here and now, because the line editor puts back whatever handler it finds.
        let mut presses = runtime.block_on(async { signal(SignalKind::interrupt()) })?;
        let interrupts = Self::default();
        let listener = interrupts.clone();
        runtime.spawn(async move {
            while presses.recv().await.is_some() {
                if listener.replace(None).is_none_or(|statement| statement.send(()).is_err()) {
                    std::process::exit(INTERRUPTED_STATUS.into());
                }
            }
        });
        Ok(interrupts)
    }

    /// Gives what the work gives, or `None` if Ctrl-C comes first.
    pub(crate) async fn cancellable<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let (sender, pressed) = oneshot::channel();
        self.replace(Some(sender));
        tokio::select! {
            biased;
            Ok(()) = pressed => None,
            done = work => Some(done),
        }
    }

    fn replace(&self, statement: Option<oneshot::Sender<()>>) -> Option<oneshot::Sender<()>> {
        std::mem::replace(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner), statement)
    }
}
