//! Runs the statements and commands that change the session itself, and passes all others on.

use std::collections::HashSet;
use std::sync::Arc;

use skep_hql::ast::{Access, Command, CreateMacro, Statement};
use skep_plan::Macro;
use skep_types::Column;

use super::Session;
use crate::access::{self, Verdict};
use crate::error::At;
use crate::report::Layout;
use crate::{Error, Pending, Result, Rows, Script, command, secrets, statement};

impl Session {
    pub(crate) async fn run(&mut self, pending: &Pending, script: &mut Script) -> Result<Rows> {
        let (statement, scope) = (pending.parse()?, Arc::new(self.scope()?));
        if !matches!(statement, Statement::Command(_)) {
            Box::pin(self.warehouse.decide_interrupted_writes()).await;
        }
        if Box::pin(access::check(&scope, &statement)).await? == Verdict::Skip {
            return Ok(Rows::none());
        }
        match statement {
            Statement::Command(command) => {
                let header = Layout::of(&self.settings).header_of(&command);
                return self.run_command(command, pending, script).await.map(header);
            }
            Statement::CreateFunction(create) if create.temporary => {
                statement::function::create_temporary(Arc::make_mut(&mut self.classes), &create)?
            }
            Statement::DropFunction(drop) if drop.temporary => {
                statement::function::forget(&scope, Arc::make_mut(&mut self.classes), &drop)?
            }
            Statement::Use(name) => self.use_database(&name.value).at(name.span)?,
            Statement::Access(ref access) if let Access::SetRole(choice) = &**access => {
                self.roles = statement::grant::choose_roles(&scope, choice)?
            }
            Statement::CreateMacro(create) => self.create_macro(*create)?,
            Statement::DropMacro(drop) => {
                let name = drop.name.name.to_lowercase();
                let may_be_absent = statement::may_be_absent(&scope, drop.if_exists);
                if Arc::make_mut(&mut self.macros).remove(&name).is_none() && !may_be_absent {
                    return Err(Error::invalid(format!("there is no macro {name}")).at(drop.name.span()));
                }
            }
            other => loop {
                let outcome = Box::pin(statement::run(&scope, &other, &pending.text)).await;
                if outcome.is_ok() || !Box::pin(scope.fetch_schema_file()).await {
                    return outcome;
                }
            },
        }
        Ok(Rows::none())
    }

    async fn run_command(&mut self, command: Command, pending: &Pending, script: &mut Script) -> Result<Rows> {
        match command {
            Command::Source(path) => script.source(path.as_ref(), pending)?,
            Command::Quit => script.quit(),
            Command::ListSettings { all } => return Ok(Rows::message(self.settings.lines(all))),
            Command::ShowSetting(name) => return Ok(Rows::message([self.setting_line(&name)?])),
            Command::Set { name, value } => self.change_settings(|settings| settings.set(&name, &value))?,
            Command::Reset(names) => self.change_settings(|settings| {
                settings.reset(&names);
                Ok(())
            })?,
            Command::AddResources(kind, paths) => {
                let scope = self.scope()?;
                Arc::make_mut(&mut self.resources).add(&scope, kind, &paths).await?
            }
            Command::DeleteResources(kind, paths) => Arc::make_mut(&mut self.resources).delete(kind, &paths)?,
            Command::ListResources(kind, paths) => return Ok(Rows::message(self.resources.list(kind, &paths)?)),
            Command::Dfs(text) => return Box::pin(command::dfs(&Arc::new(self.scope()?), &text)).await,
            Command::Shell(text) => return command::shell(&self.scope()?, &text).await,
        }
        Ok(Rows::none())
    }

    fn create_macro(&mut self, create: CreateMacro) -> Result<()> {
        let parameters: Vec<_> =
            create.parameters.iter().map(|each| Column::new(&each.name.value, each.hive_type.clone())).collect();
        let mut names = HashSet::new();
        if let Some(twice) = parameters.iter().find(|parameter| !names.insert(&parameter.name)) {
            return Err(Error::invalid(format!("the parameter {} is named twice", twice.name)).at(create.name.span));
        }
        self.scope()?.binder().expression(&create.body, &parameters)?;
        Arc::make_mut(&mut self.macros)
            .insert(create.name.to_lowercase(), Arc::new(Macro { parameters, body: create.body }));
        Ok(())
    }

    /// What `SET name` prints. A store's setting can also come from the builder or from Hadoop's files.
    fn setting_line(&self, name: &str) -> Result<String> {
        let configuration = self.warehouse.storage().configuration();
        let is_shown = secrets::is_store_setting(name) && !secrets::is_secret_setting(name);
        match is_shown.then(|| configuration.get(name)).transpose()?.flatten() {
            Some(value) if !self.settings.is_set(name) => Ok(format!("{name}={value}")),
            _ => self.settings.line(name),
        }
    }
}
