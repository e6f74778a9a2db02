//! The lines of the query log for DataFusion's scans. Its SQL never gets here, so each scan has one of its own.

use std::sync::Arc;

use datafusion::logical_expr::Expr;
use skep_types::{Column, TableName};

use crate::session::Entry;
use crate::spell::joined;
use crate::{Error, Pending, Result, Session};

pub(super) struct ScanLog {
    session: Arc<Session>,
    statement: Pending,
}

impl ScanLog {
    /// Describes a scan as the `SELECT` that it amounts to.
    pub(super) fn new(session: &Arc<Session>, table: &TableName, columns: &[Column], filters: &[Expr]) -> Self {
        let names = joined(columns.iter().map(|column| column.name.clone()), ", ");
        let mut text = format!("SELECT {} FROM {table}", if names.is_empty() { "1" } else { &names });
        for (at, filter) in filters.iter().enumerate() {
            text += &format!(" {} ({})", if at == 0 { "WHERE" } else { "AND" }, filter.human_display());
        }
        Self { session: Arc::clone(session), statement: Pending::alone(text) }
    }

    /// Starts the line of one run over files of this size, if there is a log.
    pub(super) fn begin(&self, bytes: u64) -> Result<Option<Entry>> {
        let monitor = self.session.monitor().apart();
        monitor.set_bytes(bytes, bytes);
        self.session.begin_entry(&self.statement, monitor)
    }

    /// Writes the line of a scan that could not be planned.
    pub(super) fn fail(&self, error: &Error) {
        if let Ok(Some(entry)) = self.begin(0) {
            entry.fail(error);
        }
    }
}
