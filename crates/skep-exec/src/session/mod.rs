mod query_log;
mod run;
mod script;

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use futures::TryStreamExt;
use skep_catalog::{Privilege, Table};
use skep_functions::Context;
use skep_table::Warehouse;
use skep_types::DatabaseName;

use self::query_log::Author;
pub(crate) use self::query_log::Entry;
pub use self::query_log::QueryLog;
pub use self::script::{Pending, Script};
use crate::access::{self, Policy, Rights, Roles};
use crate::cluster::Names;
use crate::resources::Resources;
use crate::scope::{FunctionClasses, Macros, Scope};
use crate::settings::Settings;
use crate::stack::roomy;
use crate::{Engine, Error, FileSchema, Monitor, Result, Rows};

/// One user's conversation with a warehouse: a current database, settings, variables, macros and temporary tables.
///
/// Its futures need a Tokio runtime. Dropping one cancels the statement, and a write is all or nothing even then.
pub struct Session {
    engine: Arc<Engine>,
    warehouse: Warehouse,
    user: String,
    policy: Option<Arc<Policy>>,
    roles: Roles,
    database: DatabaseName,
    settings: Arc<Settings>,
    macros: Arc<Macros>,
    classes: Arc<FunctionClasses>,
    resources: Arc<Resources>,
    monitor: Monitor,
    client: Option<String>,
}

impl Session {
    /// A session in the database `default`, for the user who runs the process. Grants never refuse it anything.
    pub fn new(engine: Arc<Engine>) -> Self {
        Self::start(engine, whoami::username().unwrap_or_else(|_| "anonymous".into()), None)
    }

    /// A session for somebody else, such as a server's client, who may do only what the policy and the grants allow.
    /// The caller vouches for the name.
    pub fn served(engine: Arc<Engine>, user: &str, policy: Arc<Policy>) -> Self {
        Self::start(engine, user.into(), Some(policy))
    }

    fn start(engine: Arc<Engine>, user: String, policy: Option<Arc<Policy>>) -> Self {
        let settings = Settings::new(engine.warehouse.declared_root().as_str(), engine.metastore.as_deref(), &user);
        Self {
            warehouse: engine.warehouse.session(),
            settings: Arc::new(match &policy {
                Some(policy) => settings.into_served(policy.enforces_grants),
                None => settings,
            }),
            engine,
            user,
            policy,
            roles: Roles::All,
            database: DatabaseName::default(),
            macros: Arc::default(),
            classes: Arc::default(),
            resources: Arc::default(),
            monitor: Monitor::default(),
            client: None,
        }
    }

    /// Runs one or more statements, stops at the first error, and gives the rows of the last.
    pub async fn execute(&mut self, hql: &str) -> Result<Rows> {
        let (mut script, mut last) = (Script::new(hql), Rows::none());
        while script.peek().is_some() {
            last.into_carriers().try_for_each(|_| std::future::ready(Ok(()))).await?;
            last = self.run_next(&mut script).await?;
        }
        Ok(last)
    }

    /// Like [`Session::execute`], with settings that hold for these statements alone. What they `SET` themselves lasts.
    pub async fn execute_with(&mut self, hql: &str, overlay: &[(String, String)]) -> Result<Rows> {
        let mut overlaid =
            Overlaid { before: Arc::clone(&self.settings), after: Arc::clone(&self.settings), session: self };
        for (name, value) in overlay {
            overlaid.session.set(name, value)?;
            overlaid.after = Arc::clone(&overlaid.session.settings);
        }
        overlaid.session.execute(hql).await
    }

    /// Runs a script's next statement. If none is waiting, there are no rows.
    pub async fn run_next(&mut self, script: &mut Script) -> Result<Rows> {
        let Some(mut statement) = script.pop() else { return Ok(Rows::none()) };
        self.monitor.start_statement();
        let substituted = self.substitute(&mut statement);
        let entry = self.begin_entry(&statement, self.monitor.pinned())?;
        let outcome = match substituted {
            Ok(()) => roomy(self.run(&statement, script)).await,
            Err(error) => Err(error),
        };
        let outcome = match entry {
            Some(entry) => entry.follow(outcome),
            None => outcome,
        };
        let (settings, monitor) = (Arc::clone(&self.settings), self.monitor.pinned());
        let place = move |error: Error| access::discreet(error, &monitor).within(&statement, &settings.secrets());
        match outcome {
            Ok(rows) => Ok(rows.map_err(place)),
            Err(error) => Err(place(error)),
        }
    }

    /// Says where the session's statements come from, such as a network address, for the [query log](crate::QueryLog).
    pub fn set_client(&mut self, client: impl Into<String>) {
        self.client = Some(client.into());
    }

    /// Starts a statement's line of the query log, if there is one. Its figures come from the monitor.
    pub(crate) fn begin_entry(&self, statement: &Pending, monitor: Monitor) -> Result<Option<Entry>> {
        let Some(log) = &self.engine.query_log else { return Ok(None) };
        let author = Author { user: &self.user, client: self.client.as_deref(), database: self.database.as_str() };
        log.begin(author, statement, self.settings.confidential(), monitor).map(Some)
    }

    /// Sets a setting, or a variable if the name starts with `hivevar:`, to a value that `RESET` goes back to.
    /// No policy limits this, so what a served user asks for goes through [`Session::set`].
    pub fn configure(&mut self, name: &str, value: &str) -> Result<()> {
        self.change_settings(|settings| settings.set(name, value).map(|()| settings.keep_on_reset(name)))
    }

    /// Does what `SET name=value` does.
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        self.settings.check_change(name)?;
        self.change_settings(|settings| settings.set(name, value))
    }

    /// The user's name.
    pub fn user(&self) -> &str {
        &self.user
    }

    /// Whether the user may know more of a table or view than its name, as `DESCRIBE` would decide.
    pub fn may_describe(&self, table: &Table) -> Result<bool> {
        self.rights().may(table, Privilege::Select)
    }

    fn rights(&self) -> Rights {
        Rights::new(Arc::clone(self.warehouse.catalog()), self.policy.clone(), &self.user, self.roles.clone())
    }

    /// A session with settings of its own for stores gets adapters of its own.
    fn change_settings(&mut self, change: impl FnOnce(&mut Settings) -> Result<()>) -> Result<()> {
        let before = Arc::clone(&self.settings);
        change(Arc::make_mut(&mut self.settings))?;
        if !self.settings.has_stores_of(&before) {
            let shared = self.engine.warehouse.storage();
            let own = shared.clone().with_configuration(self.settings.on_top_of(shared.configuration()));
            self.warehouse = self.warehouse.with_storage(own);
        }
        Ok(())
    }

    /// The value of a setting or variable, as `SET name` shows it.
    pub fn setting(&self, name: &str) -> Option<String> {
        self.settings.show(name)
    }

    /// The current database.
    pub fn database(&self) -> &DatabaseName {
        &self.database
    }

    /// Makes a database the current one, as `USE` does.
    pub fn use_database(&mut self, name: &str) -> Result<()> {
        self.database = self.warehouse.database(&DatabaseName::new(name)?)?.name;
        Ok(())
    }

    /// The engine that the session runs on.
    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    /// The warehouse as this session sees it, with its temporary tables.
    pub fn warehouse(&self) -> &Warehouse {
        &self.warehouse
    }

    /// The progress and the notices of the session's statements.
    pub fn monitor(&self) -> &Monitor {
        &self.monitor
    }

    /// Gives the statements from here on a new monitor. Queries whose rows are still being read keep the old one.
    pub fn renew_monitor(&mut self) -> Monitor {
        self.monitor = Monitor::default();
        self.monitor.clone()
    }

    /// Fails on paths that a walk found not to fit, or makes notices of them if `hive.msck.path.validation` says so.
    #[doc(hidden)]
    pub fn check_misfits(&self, misfits: &[(skep_storage::Location, String)]) -> Result<()> {
        crate::partition::check_misfits(&self.scope()?, misfits)
    }

    /// What a file of this format says of its own columns, unless the format's files do not say.
    pub async fn file_schema(
        &self,
        format: skep_formats::Classes<'_>,
        file: &skep_storage::Location,
    ) -> Result<Option<FileSchema>> {
        self.scope()?.file_schema(format, file).await
    }

    pub(crate) fn secrets(&self) -> Vec<String> {
        self.settings.secrets()
    }

    pub(crate) fn substitute(&self, pending: &mut Pending) -> Result<()> {
        let mut refusal = None;
        let look_up = |name: &str| match self.settings.check_reading(name) {
            // A bare name is a variable, whatever setting has the same name.
            Err(error) if name.contains(':') => {
                refusal = Some(error);
                None
            }
            _ => self.settings.variable(name),
        };
        if self.settings.flag("hive.variable.substitute")
            && let Cow::Owned(substituted) = skep_hql::substitute(&pending.text, look_up)?
        {
            pending.text = substituted;
        }
        refusal.map_or(Ok(()), Err)
    }

    pub(crate) fn scope(&self) -> Result<Scope> {
        let settings = Arc::clone(&self.settings);
        let context = Context::default()
            .with_time_zone(self.settings.time_zone())
            .with_database(self.database.as_str())
            .with_user(&self.user)
            .with_settings(move |name| settings.value(name).map(str::to_owned));
        Ok(Scope {
            engine: Arc::clone(&self.engine),
            warehouse: if self.policy.is_some() { self.warehouse.with_pins() } else { self.warehouse.clone() },
            rights: Arc::new(self.rights()),
            database: self.database.clone(),
            settings: Arc::clone(&self.settings),
            macros: Arc::clone(&self.macros),
            classes: Arc::clone(&self.classes),
            resources: Arc::clone(&self.resources),
            schema_files: Arc::default(),
            is_of_stored_text: false,
            names: Arc::new(if self.engine.cluster.is_some() {
                Names::Recorded(Default::default())
            } else {
                Names::LookedUp
            }),
            monitor: self.monitor.pinned(),
            binder_settings: self.settings.for_binder()?,
            context,
        })
    }
}

/// Takes passing settings off a session, also when its statement is cancelled.
struct Overlaid<'a> {
    session: &'a mut Session,
    before: Arc<Settings>,
    after: Arc<Settings>,
}

impl Drop for Overlaid<'_> {
    fn drop(&mut self) {
        if !Arc::ptr_eq(&self.before, &self.after) {
            let undo = |settings: &mut Settings| {
                settings.undo(&self.before, &self.after);
                Ok(())
            };
            self.session.change_settings(undo).ok();
        }
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session").field("user", &self.user).field("database", &self.database).finish_non_exhaustive()
    }
}
