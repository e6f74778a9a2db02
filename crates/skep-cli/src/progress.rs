//! A bar on the terminal for a statement that takes a while.

use std::time::Duration;

use indicatif::{HumanCount, ProgressBar, ProgressDrawTarget, ProgressStyle};
use skep::Monitor;
use tokio::task::JoinHandle;

/// Statements that end sooner show nothing.
const QUIET_FOR: Duration = Duration::from_millis(300);
const REDRAW_EVERY: Duration = Duration::from_millis(100);
const WITH_FILES: &str = "{elapsed:>3} [{bar:30}] {percent:>3}% of {total_bytes} {msg}";
const WITHOUT_FILES: &str = "{elapsed:>3} {spinner} {msg}";

/// Follows the current statement until it is dropped, and then leaves no trace.
pub(crate) struct ProgressLine {
    bar: ProgressBar,
    redrawing: JoinHandle<()>,
}

impl ProgressLine {
    pub(crate) fn start(monitor: Monitor) -> Self {
        let bar = ProgressBar::hidden();
        Self { redrawing: tokio::spawn(redraw(bar.clone(), monitor)), bar }
    }
}

async fn redraw(bar: ProgressBar, monitor: Monitor) {
    tokio::time::sleep(QUIET_FOR).await;
    bar.set_draw_target(ProgressDrawTarget::stderr());
    while !bar.is_finished() {
        let progress = monitor.progress();
        if let Ok(style) =
            ProgressStyle::with_template(if progress.bytes_total > 0 { WITH_FILES } else { WITHOUT_FILES })
        {
            bar.set_style(style.progress_chars("=> "));
        }
        bar.update(|state| {
            state.set_len(progress.bytes_total);
            state.set_pos(progress.bytes_read);
        });
        if progress.rows_written > 0 {
            bar.set_message(format!("{} rows written", HumanCount(progress.rows_written)));
        }
        tokio::time::sleep(REDRAW_EVERY).await;
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        self.redrawing.abort();
        self.bar.finish_and_clear();
    }
}
