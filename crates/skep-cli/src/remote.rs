//! Running statements on the server that `-u` names.

use futures::{StreamExt, TryStreamExt, stream};
use skep::Pending;
use skep::types::HiveType;
use skep_server::Error;
use skep_server::client::{Client, Column, JdbcUrl, Statement};

use crate::failure::{Failure, tell};
use crate::interrupt::Interrupts;
use crate::output::Results;

pub(crate) struct Remote(Client);

impl Remote {
    pub(crate) async fn connect(url: &JdbcUrl) -> Result<Self, Failure> {
        Client::connect(url).await.map(Self).map_err(|source| Failure::Remote { place: String::new(), source })
    }

    /// Runs a statement, and hands its rows to `print` if it has any. Ctrl-C cancels it on the server.
    pub(crate) async fn run(
        &self,
        pending: &Pending,
        interrupts: &Interrupts,
        tells_log: bool,
        print: impl AsyncFnOnce(Results<'_>) -> Result<Option<usize>, Failure>,
    ) -> Result<Option<usize>, Failure> {
        let failed = |source| {
            let file = pending.file.as_ref().map(|file| format!("{}, ", file.display())).unwrap_or_default();
            Failure::Remote { place: format!("{file}the statement at line {}: ", pending.start.line), source }
        };
        let mut statement = self.0.execute(&pending.text).await.map_err(failed)?;
        let work = async {
            let columns = statement.wait().await.map_err(failed)?;
            if columns.is_empty() {
                return Ok(None);
            }
            let batches = stream::try_unfold(&mut statement, async |statement| {
                Ok(statement.fetch().await?.map(|batch| (batch, statement)))
            });
            print(Results::of_text(columns.into_iter().map(typed).collect(), batches.map_err(failed).boxed())).await
        };
        let ended = match interrupts.cancellable(work, || false).await {
            Err(Failure::Cancelled) => Err(cancel(&mut statement).await.unwrap_or_else(failed)),
            ended => ended,
        };
        if tells_log && ended.is_ok() {
            statement.log().await.iter().flatten().for_each(|line| tell(line));
        }
        // If the connection has broken, the next statement says so.
        statement.close().await.ok();
        ended
    }

    /// The server ends a session whose connection is lost, so a failure here changes nothing.
    pub(crate) async fn close(self) {
        tokio::time::timeout(crate::CLEAN_UP_TIME, self.0.close()).await.ok();
    }
}

/// Stops a statement, and finds out whether that came in time.
async fn cancel(statement: &mut Statement) -> Result<Failure, Error> {
    match statement.cancel().await {
        // A statement that has ended cannot be cancelled.
        Ok(()) | Err(Error::Refused { .. }) => {}
        Err(lost) => return Err(lost),
    }
    match statement.wait().await {
        Ok(columns) if columns.is_empty() => Ok(Failure::CancelledTooLate),
        Ok(_) | Err(Error::Refused { .. }) => Ok(Failure::Cancelled),
        Err(lost) => Err(lost),
    }
}

/// The name of a complex type lacks its parts, and such a value is shown as text anyway.
fn typed(column: Column) -> (String, HiveType) {
    (column.name, column.type_name.parse().unwrap_or(HiveType::String))
}
