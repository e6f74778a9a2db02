//! Running scripts: each statement's rows to standard output, and all else to standard error.

use std::io::{self, BufRead, IsTerminal, Write};
use std::panic::AssertUnwindSafe;
use std::path::Path;
use std::time::Instant;

use futures::{FutureExt, TryStreamExt};
use skep::{REPORT_LAYOUT_SETTING, Script, Session, Skep};
use tokio::runtime::Runtime;

use crate::args::Args;
use crate::failure::{Failure, tell};
use crate::interrupt::Interrupts;
use crate::output::{Format, Results, Style};
use crate::progress::ProgressLine;
use crate::remote::Remote;

const HEADER_SETTING: &str = "hive.cli.print.header";

pub(crate) struct Runner {
    runtime: Runtime,
    /// Beside a server it is on an empty warehouse, and runs only the commands that are a client's own.
    session: Session,
    server: Option<Remote>,
    interrupts: Interrupts,
    style: Style,
    is_beeline: bool,
    silent: bool,
    verbose: bool,
    force: bool,
    has_failed: bool,
    has_quit: bool,
}

impl Runner {
    pub(crate) fn new(args: &Args) -> Result<Self, Failure> {
        let style = match args.format {
            Some(format) => Style::Own(format),
            None if args.is_beeline() || args.beeline.has_format() => Style::Beeline(args.beeline.clone()),
            None => Style::Own(if io::stdout().is_terminal() { Format::Table } else { Format::Tsv }),
        };
        let skep = if args.server.is_some() { Skep::temporary()? } else { args.warehouse.builder()?.open()? };
        let mut session = skep.session();
        if let Style::Beeline(_) = style {
            session.configure(REPORT_LAYOUT_SETTING, "server")?;
        } else if let Some(header) = args.beeline.show_header.or((args.format == Some(Format::Csv)).then_some(true)) {
            session.configure(HEADER_SETTING, &header.to_string())?;
        }
        args.configure(&mut session)?;
        if let Some(database) = &args.database {
            session.use_database(database)?;
        }
        let runtime = crate::runtime()?;
        Ok(Self {
            server: args.server.as_ref().map(|url| runtime.block_on(Remote::connect(url))).transpose()?,
            interrupts: Interrupts::listen(&runtime).map_err(Failure::Start)?,
            runtime,
            session,
            style,
            is_beeline: args.is_beeline(),
            silent: args.silent,
            verbose: args.verbose,
            force: args.force,
            has_failed: false,
            has_quit: false,
        })
    }

    pub(crate) fn close(self) {
        let Self { runtime, session, server, .. } = self;
        runtime.block_on(async {
            drop(session);
            if let Some(server) = server {
                server.close().await;
            }
            crate::clean_up().await;
        });
    }

    pub(crate) fn session(&self) -> &Session {
        &self.session
    }

    pub(crate) fn is_set(&self, setting: &str) -> bool {
        self.session.setting(setting).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    pub(crate) fn is_beeline(&self) -> bool {
        self.is_beeline
    }

    /// Whether a statement has failed and the run went on.
    pub(crate) fn has_failed(&self) -> bool {
        self.has_failed
    }

    pub(crate) fn has_quit(&self) -> bool {
        self.has_quit
    }

    pub(crate) fn run_text(&mut self, text: &str) -> Result<(), Failure> {
        let mut script = self.script();
        script.push(text);
        script.finish();
        self.run(&mut script)
    }

    pub(crate) fn run_file(&mut self, file: &Path) -> Result<(), Failure> {
        let mut script = self.script();
        if !self.has_quit {
            script.push_file(file)?;
        }
        self.run(&mut script)
    }

    /// Runs a `.hiverc`, of whose timings Hive says nothing.
    pub(crate) fn run_silently(&mut self, file: &Path) -> Result<(), Failure> {
        let silent = std::mem::replace(&mut self.silent, true);
        let ended = self.run_file(file);
        self.silent = silent;
        ended
    }

    /// Runs each statement as soon as the line with its `;` has arrived.
    pub(crate) fn run_lines(&mut self, mut input: impl BufRead) -> Result<(), Failure> {
        let (mut script, mut text) = (self.script(), String::new());
        for line in 1.. {
            text.clear();
            if self.has_quit || input.read_line(&mut text).map_err(|source| Failure::Input { line, source })? == 0 {
                break;
            }
            script.push(&text);
            self.run(&mut script)?;
        }
        script.finish();
        self.run(&mut script)
    }

    fn script(&self) -> Script {
        if self.is_beeline { Script::for_beeline() } else { Script::default() }
    }

    /// Runs the statements that are waiting, up to the first that fails unless the user asked to go on.
    fn run(&mut self, script: &mut Script) -> Result<(), Failure> {
        while let Some(statement) = script.peek().filter(|_| !self.has_quit) {
            if is_connect(statement) {
                return Err(Failure::Connect);
            }
            if self.verbose {
                tell(&skep::without_secrets(statement));
            }
            match self.run_next(script) {
                Err(failure)
                    if failure.is_of_one_statement() && (self.force || self.is_set("hive.cli.errors.ignore")) =>
                {
                    failure.report();
                    self.has_failed = true;
                }
                done => done?,
            }
            self.has_quit = script.has_quit();
        }
        Ok(())
    }

    fn run_next(&mut self, script: &mut Script) -> Result<(), Failure> {
        let (started, header) = (Instant::now(), self.is_set(HEADER_SETTING));
        let watched = (!self.silent && io::stderr().is_terminal()).then(|| self.session.monitor().clone());
        let for_server = self.server.as_ref().and_then(|server| Some((server, script.take_for_server()?)));
        let ended = self.runtime.block_on(async {
            let progress = watched.map(ProgressLine::start);
            if let Some((server, pending)) = for_server {
                let print = async |results: Results<'_>| print(results, &self.style, header, progress).await;
                return server.run(&pending, &self.interrupts, !self.silent, print).await;
            }
            let warehouse = self.session.warehouse().clone();
            let commits = warehouse.commits();
            let statement =
                async { print(Results::of(self.session.run_next(script).await?), &self.style, header, progress).await };
            let statement =
                AssertUnwindSafe(statement).catch_unwind().map(|ended| ended.unwrap_or(Err(Failure::Panic)));
            self.interrupts.cancellable(statement, || warehouse.commits() > commits).await
        });
        let notices = self.session.monitor().take_notices();
        let fetched = ended?;
        if !self.silent {
            notices.iter().for_each(|notice| tell(&format!("NOTICE: {notice}")));
            let fetched = fetched.map(|rows| format!(", Fetched: {rows} row(s)")).unwrap_or_default();
            tell(&format!("Time taken: {:.3} seconds{fetched}", started.elapsed().as_secs_f64()));
        }
        Ok(())
    }
}

/// Whether this is Beeline's `!connect`, which may be shortened.
fn is_connect(statement: &str) -> bool {
    let mut words = statement.strip_prefix('!').unwrap_or_default().split_whitespace();
    let verb = words.next().unwrap_or_default();
    verb == "connect"
        || (words.next().is_some_and(|url| url.contains("jdbc:")) && ("connect".starts_with(verb) || verb == "open"))
}

/// Writes results to standard output, and counts them if they are rows.
async fn print(
    results: Results<'_>,
    style: &Style,
    header: bool,
    mut progress: Option<ProgressLine>,
) -> Result<Option<usize>, Failure> {
    let mut fetched = results.has_labels().then_some(0);
    let mut pages = results.render(style, header);
    while let Some(page) = pages.try_next().await? {
        // Rows on the same screen show the progress themselves.
        progress.take_if(|_| !page.text.is_empty() && io::stdout().is_terminal());
        let mut out = io::stdout().lock();
        out.write_all(&page.text)?;
        out.flush()?;
        fetched = fetched.map(|rows| rows + page.rows);
    }
    Ok(fetched)
}
