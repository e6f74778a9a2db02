//! Ctrl-C cancels the statement that is running. With none running, or pressed again, it ends the program.

use std::sync::{Arc, Mutex, PoisonError};

use tokio::runtime::Runtime;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::oneshot;

use crate::failure::{Failure, INTERRUPTED_STATUS};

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

    /// Gives what the work gives, unless Ctrl-C comes. Work that has committed cannot be undone, so it is finished.
    pub(crate) async fn cancellable<T>(
        &self,
        work: impl Future<Output = Result<T, Failure>>,
        has_committed: impl Fn() -> bool,
    ) -> Result<T, Failure> {
        let (sender, mut pressed) = oneshot::channel();
        self.replace(Some(sender));
        let mut work = std::pin::pin!(work);
        let done = tokio::select! {
            biased;
            Ok(()) = &mut pressed => {
                if !has_committed() {
                    return Err(Failure::Cancelled);
                }
                work.await
            }
            done = &mut work => {
                // Work on a local disk may never wait, so it can end without a look at the key.
                pressed.close();
                if pressed.try_recv().is_err() {
                    return done;
                }
                done
            }
        };
        match done {
            Ok(_) if has_committed() => Err(Failure::CancelledTooLate),
            Ok(_) => Err(Failure::Cancelled),
            Err(failure) => {
                failure.report();
                Err(Failure::Cancelled)
            }
        }
    }

    fn replace(&self, statement: Option<oneshot::Sender<()>>) -> Option<oneshot::Sender<()>> {
        std::mem::replace(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner), statement)
    }
}
