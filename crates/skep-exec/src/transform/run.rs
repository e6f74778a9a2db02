//! One process of a script, fed and read at the same time.

use std::fmt;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError};

use datafusion::arrow::array::RecordBatch;
use datafusion::execution::SendableRecordBatchStream;
use futures::future::ready;
use futures::stream::BoxStream;
use futures::{SinkExt, StreamExt, TryStreamExt, stream};
use skep_formats::Format;
use skep_plan::Script;
use tempfile::TempDir;

use super::wire::{self, Decoder, Encoding};
use crate::program::{Program, split_command};
use crate::resources::Resources;
use crate::scope::Scope;
use crate::{Error, Result};

const MAY_STOP_EARLY: &str = "hive.exec.script.allow.partial.consumption";
const RECORD_CLASSES: [&str; 2] =
    ["org.apache.hadoop.hive.ql.exec.TextRecordWriter", "org.apache.hadoop.hive.ql.exec.TextRecordReader"];

/// All that is needed to run a script over some rows.
pub(super) struct Job {
    pub(super) text: String,
    words: Vec<String>,
    environment: Vec<(String, String)>,
    resources: Arc<Resources>,
    encoding: Encoding,
    output: Arc<dyn Format>,
    output_columns: usize,
    may_stop_early: bool,
}

impl Job {
    pub(super) fn new(scope: &Scope, script: &Script) -> Result<Self> {
        scope.require_writable("TRANSFORM, which runs a program,")?;
        let clause = script.clause;
        let mut classes = clause.record_writer.iter().chain(&clause.record_reader);
        if let Some(class) = classes.find(|class| !RECORD_CLASSES.contains(&class.as_str())) {
            return Err(Error::unsupported(format!("the record reader or writer {class}")));
        }
        let words = split_command(&clause.command);
        if words.is_empty() {
            return Err(Error::invalid("USING needs a command"));
        }
        Ok(Self {
            text: clause.command.clone(),
            words,
            environment: scope.settings.environment(),
            resources: Arc::clone(&scope.resources),
            encoding: Encoding::new(scope, &script.input_columns, clause.input_format.as_ref())?,
            output: wire::output_format(
                scope,
                &script.output_columns,
                clause.output_format.as_ref(),
                clause.columns.is_empty(),
            )?,
            output_columns: script.output_columns.len(),
            may_stop_early: scope.settings.flag(MAY_STOP_EARLY),
        })
    }

    /// The script's rows. As in Hive, it is not started if it would get none.
    pub(super) async fn run(
        self: Arc<Self>,
        input: SendableRecordBatchStream,
    ) -> Result<BoxStream<'static, Result<RecordBatch>>> {
        let mut input = input.try_filter(|batch| ready(batch.num_rows() > 0));
        let Some(first) = input.try_next().await? else { return Ok(stream::empty().boxed()) };
        let (mut program, directory) = self.start()?;
        let (mut pipe, stopped_early) = program.input()?;
        let mut decoder = Decoder::new(&*self.output, self.output_columns)?;
        let decode = move |piece| ready(decoder.decode(piece).map(|batches| stream::iter(batches).map(Ok)));
        let rows = program.output()?.and_then(decode).try_flatten();

        let job = Arc::clone(&self);
        let feeding = async move {
            let mut input = stream::iter([Ok(first)]).chain(input);
            while let Some(batch) = input.try_next().await?
                && pipe.send(job.encoding.encode(&batch)?).await.is_ok()
            {}
            Ok(())
        };
        // It comes last, so that a script's own failure is the one reported.
        let ending = async move {
            drop(directory);
            if stopped_early.await == Ok(true) && !self.may_stop_early {
                let advice = format!("SET {MAY_STOP_EARLY}=true allows that");
                return Err(Error::invalid(format!("'{}' did not read all of its input; {advice}", self.text)));
            }
            Ok(())
        };
        let failure = |outcome: Result<()>| ready(outcome.err().map(Err));
        let both = stream::select(rows, stream::once(feeding).filter_map(failure));
        Ok(both.chain(stream::once(ending).filter_map(failure)).boxed())
    }

    fn start(&self) -> Result<(Program, TempDir)> {
        // A process that starts while a script is being copied would hold it open, and then it could not be run.
        static STARTING: Mutex<()> = Mutex::new(());
        let _alone = STARTING.lock().unwrap_or_else(PoisonError::into_inner);
        let directory = self.resources.working_directory()?;
        let added = directory.path().join(&self.words[0]);
        let mut command = if added.is_file() { Command::new(added) } else { Command::new(&self.words[0]) };
        for name in crate::secrets::SECRET_VARIABLES {
            command.env_remove(name);
        }
        command.args(&self.words[1..]).envs(self.environment.clone()).current_dir(&directory).stderr(Stdio::piped());
        Ok((Program::start(&mut command, &self.text)?, directory))
    }
}

impl fmt::Debug for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Job").field(&self.text).finish()
    }
}
