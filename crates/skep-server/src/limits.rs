use std::time::Duration;

/// What a client may send before it has logged in.
pub(crate) const LOG_IN_BYTES: usize = 64 << 10;

/// How much of a server its clients may hold, and for how long.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Open connections: 512. One more is closed at once.
    pub connections: usize,
    /// Open sessions: 4,096.
    pub sessions: usize,
    /// Open sessions of one user: 1,024.
    pub sessions_of_a_user: usize,
    /// Open statements and listings of one session: 64.
    /// The oldest whose outcome was collected makes room for a new one.
    pub operations: usize,
    /// The length of one request, and so of a statement: 16 MiB.
    pub request_bytes: usize,
    /// From connecting to having logged in: 10 seconds.
    pub log_in: Duration,
    /// For the rest of a request to arrive, or for a reply to be taken: 2 minutes.
    pub transfer: Duration,
    /// How long a connection, a session or a result may go unused: 4 hours. A running statement counts as use.
    pub idle: Duration,
    /// How long one statement may work: for ever. The time that its rows wait for the client does not count.
    pub statement: Option<Duration>,
    /// How long open statements get to end once the server is told to stop: 30 seconds.
    pub drain: Duration,
}

impl Limits {
    /// Deadlines are made of these times. A longer one would overflow the clock, and is as good as none.
    pub(crate) fn within_the_clock(mut self) -> Self {
        const CENTURY: Duration = Duration::from_hours(100 * 365 * 24);
        for time in [&mut self.log_in, &mut self.transfer, &mut self.idle] {
            *time = CENTURY.min(*time);
        }
        self
    }

    /// How often the server looks for what is idle.
    pub(crate) fn sweep_period(&self) -> Duration {
        (self.idle / 4).clamp(Duration::from_millis(100), Duration::from_mins(1))
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            connections: 512,
            sessions: 4096,
            sessions_of_a_user: 1024,
            operations: 64,
            request_bytes: 16 << 20,
            log_in: Duration::from_secs(10),
            transfer: Duration::from_mins(2),
            idle: Duration::from_hours(4),
            statement: None,
            drain: Duration::from_secs(30),
        }
    }
}
