//! Running another program, with a thread on each of its pipes so that none can block the others or the runtime.

mod lines;

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::thread;

use futures::channel::{mpsc, oneshot};
use futures::executor::{block_on, block_on_stream};
use futures::{SinkExt, Stream, StreamExt, stream};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

pub(crate) use self::lines::{WholeLines, lines_of};
use crate::{Error, Result};

/// How much of the end of a program's standard error its failure shows.
const ERROR_BYTES: usize = 4096;
const ERROR_LINES: usize = 20;
/// Up to this much fits in a pipe, so whether the program read it cannot be told.
const PIPE_BYTES: usize = 64 << 10;

/// A running program. Dropping it before its output has been read ends the program and all that it started.
pub(crate) struct Program {
    child: Child,
    action: String,
    has_ended: bool,
}

impl Program {
    /// Starts a command, which `text` names in errors.
    pub(crate) fn start(command: &mut Command, text: &str) -> Result<Self> {
        let action = format!("run '{text}'");
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).process_group(0).spawn();
        Ok(Self { child: child.map_err(Error::io(&action))?, action, has_ended: false })
    }

    /// The way to the program's standard input, and whether it left some of that unread.
    pub(crate) fn input(&mut self) -> Result<(mpsc::Sender<Vec<u8>>, oneshot::Receiver<bool>)> {
        let ((pieces, waiting), (tell, stopped_early)) = (mpsc::channel(1), oneshot::channel());
        let pipe = self.child.stdin.take();
        self.spawn(move || _ = tell.send(pipe.is_some_and(|pipe| feed(pipe, waiting))))?;
        Ok((pieces, stopped_early))
    }

    /// The program's standard output in pieces of whole lines, and then an error if it failed.
    pub(crate) fn output(mut self) -> Result<impl Stream<Item = Result<Vec<u8>>> + Send + use<>> {
        drop(self.child.stdin.take());
        let (output, errors, id) = (self.child.stdout.take(), self.child.stderr.take(), Pid::from_child(&self.child));
        let errors = self.spawn(move || errors.map(last_lines).unwrap_or_default())?;
        let (mut sender, mut pieces) = mpsc::channel(2);
        self.spawn(move || {
            let ending = std::iter::once_with(|| failure(id, errors)).flatten().map(Err);
            let mut pieces = output.into_iter().flat_map(WholeLines::new).chain(ending);
            pieces.try_for_each(|piece| block_on(sender.send(piece)))
        })?;
        Ok(stream::poll_fn(move |context| pieces.poll_next_unpin(context).map(|piece| self.pass_on(piece))))
    }

    fn pass_on(&mut self, piece: Option<io::Result<Vec<u8>>>) -> Option<Result<Vec<u8>>> {
        self.has_ended = piece.is_none();
        Some(piece?.map_err(Error::io(&self.action)))
    }

    fn spawn<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Result<thread::JoinHandle<T>> {
        thread::Builder::new().name("skep-pipe".into()).spawn(work).map_err(Error::io(&self.action))
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // Only this reaps the child, so its id cannot have passed to another process.
        if !self.has_ended {
            let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Tells whether the program stopped reading with much still to come.
fn feed(mut pipe: ChildStdin, pieces: mpsc::Receiver<Vec<u8>>) -> bool {
    let (mut offered, mut is_open) = (0, true);
    block_on_stream(pieces).any(|piece| {
        offered += piece.len();
        is_open = is_open && pipe.write_all(&piece).is_ok();
        !is_open && offered > PIPE_BYTES
    })
}

fn last_lines(mut pipe: impl Read) -> String {
    let (mut tail, mut piece) = (VecDeque::new(), [0; ERROR_BYTES]);
    while let Ok(length @ 1..) = pipe.read(&mut piece) {
        tail.extend(&piece[..length]);
        tail.drain(..tail.len().saturating_sub(ERROR_BYTES));
    }
    let text = String::from_utf8_lossy(tail.make_contiguous());
    let lines: Vec<_> = text.trim_end().lines().collect();
    lines[lines.len().saturating_sub(ERROR_LINES)..].join("\n")
}

/// Waits for the program's end, and tells why it failed if it did.
fn failure(id: Pid, errors: thread::JoinHandle<String>) -> Option<io::Error> {
    let wait = || waitid(WaitId::Pid(id), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
    let status = match rustix::io::retry_on_intr(wait) {
        Ok(status) => status?,
        Err(error) => return Some(error.into()),
    };
    let ending = match status.exit_status() {
        Some(0) => return None,
        Some(code) => format!("it exited with status {code}"),
        None => format!("it was ended by signal {}", status.terminating_signal().unwrap_or_default()),
    };
    let errors = errors.join().unwrap_or_default();
    Some(io::Error::other(if errors.is_empty() { ending } else { format!("{ending}; its last errors:\n{errors}") }))
}

/// The words of a command, as Hive cuts them: at blanks outside quotes, with no escapes and no expansion.
pub(crate) fn split_command(text: &str) -> Vec<String> {
    let mut quote = None;
    let words = text.split(|c: char| {
        match quote {
            None if matches!(c, '\'' | '"') => quote = Some(c),
            Some(open) if open == c => quote = None,
            _ => {}
        }
        quote.is_none() && c.is_whitespace()
    });
    fn unquoted(word: &str) -> &str {
        ['\'', '"'].into_iter().find_map(|quote| word.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(word)
    }
    words.filter(|word| !word.is_empty()).map(|word| unquoted(word).to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::split_command;

    #[test]
    fn quotes_group_words_and_go_only_from_the_ends_of_one() {
        assert_eq!(
            split_command(r#"awk  '{print "a b"}' -F"x y" '' $HOME"#),
            ["awk", r#"{print "a b"}"#, r#"-F"x y""#, "", "$HOME"]
        );
    }
}
