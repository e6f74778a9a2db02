//! A catalog in memory and a session that runs bound plans.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::array::RecordBatch;
use datafusion::catalog::Session;
use datafusion::config::ConfigOptions;
use datafusion::datasource::{MemTable, provider_as_source};
use datafusion::execution::SessionStateBuilder;
use datafusion::execution::context::QueryPlanner;
use datafusion::logical_expr::{Expr, LogicalPlan, Projection};
use datafusion::optimizer::AnalyzerRule;
use datafusion::optimizer::analyzer::type_coercion::TypeCoercion;
use datafusion::physical_plan::{ExecutionPlan, collect};
use datafusion::physical_planner::{DefaultPhysicalPlanner, PhysicalPlanner};
use skep_formats::Printer;
use skep_formats::carrier::{arrow_schema, arrow_type};
use skep_functions::{Context, Functions, TypedExpr};
use skep_hql::{parse_expression, parse_query};
use skep_plan::{Binder, BoundQuery, BoxError, Error, Macro, Relation, Resolver, Script, Settings, Table, View};
use skep_types::{Column, DatabaseName, TableName};

pub(crate) struct Warehouse {
    pub(crate) relations: HashMap<String, Relation>,
    macros: HashMap<String, Arc<Macro>>,
    settings: Settings,
    functions: Functions,
    context: Context,
    database: DatabaseName,
}

/// Checks each query against the standard tables. Rows are written `1 a, 2 b`, in any order.
pub(crate) fn check(cases: &[(&str, &str)]) {
    Warehouse::new().check(cases);
}

/// Parses `a int; b string`.
pub(crate) fn columns(list: &str) -> Vec<Column> {
    let pairs = list.split("; ").filter_map(|column| column.split_once(' '));
    pairs.map(|(name, hive_type)| Column::new(name, hive_type.parse().unwrap())).collect()
}

impl Warehouse {
    pub(crate) fn new() -> Self {
        Self {
            relations: HashMap::new(),
            macros: HashMap::new(),
            settings: Settings::default(),
            functions: Functions::new(),
            context: Context::default(),
            database: DatabaseName::new("default").unwrap(),
        }
        .table("t", "VALUES (1 k, 'a' v), (2, 'b'), (3, 'b'), (NULL, 'c')")
        .table("u", "VALUES (1 k, 10 w), (1, 20), (3, NULL), (4, 40), (NULL, 50)")
    }

    /// Adds a table with the rows of a query. Each batch is a partition, or each row if there are few.
    pub(crate) fn table(mut self, name: &str, query: &str) -> Self {
        let bound = self.bind(query).unwrap();
        let schema = arrow_schema(&bound.columns);
        let mut partitions = Vec::new();
        for batch in run(&bound.plan).unwrap() {
            let batch = RecordBatch::try_new(Arc::clone(&schema), batch.columns().to_vec()).unwrap();
            let size = if batch.num_rows() < 10 { 1 } else { batch.num_rows() };
            partitions.extend((0..batch.num_rows()).step_by(size).map(|row| vec![batch.slice(row, size)]));
        }
        let source = provider_as_source(Arc::new(MemTable::try_new(schema, partitions).unwrap()));
        let table = Table {
            source,
            columns: bound.columns,
            partition_keys: Vec::new(),
            further_columns: Vec::new(),
            buckets: None,
            bucketing_version: 1,
        };
        self.relations.insert(name.to_owned(), Relation::Table(table));
        self
    }

    /// Changes a table's description.
    pub(crate) fn alter(mut self, name: &str, change: impl FnOnce(&mut Table)) -> Self {
        let Some(Relation::Table(table)) = self.relations.get_mut(name) else { panic!("no table {name}") };
        change(table);
        self
    }

    pub(crate) fn view(mut self, name: &str, stored: &str, text: &str) -> Self {
        let view = View { text: text.to_owned(), database: self.database.clone(), columns: columns(stored) };
        self.relations.insert(name.to_owned(), Relation::View(view));
        self
    }

    pub(crate) fn with_macro(mut self, name: &str, parameters: &str, body: &str) -> Self {
        let definition = Macro { parameters: columns(parameters), body: parse_expression(body).unwrap() };
        self.macros.insert(name.to_owned(), Arc::new(definition));
        self
    }

    pub(crate) fn set(mut self, key: &str, value: &str) -> Self {
        assert!(self.settings.set(key, value).unwrap());
        self
    }

    pub(crate) fn binder(&self) -> Binder<'_> {
        let Self { functions, context, database, settings, .. } = self;
        Binder { resolver: self, functions, context, database, settings }
    }

    pub(crate) fn bind(&self, query: &str) -> Result<BoundQuery, Error> {
        self.binder().query(&parse_query(query).unwrap_or_else(|error| panic!("{query}: {error}")))
    }

    /// The printed rows, or one line that tells the error.
    pub(crate) fn rows(&self, bound: Result<BoundQuery, Error>) -> Vec<String> {
        let print = || {
            let bound = bound?;
            let coerced = TypeCoercion::new().analyze(bound.plan.clone(), &ConfigOptions::default())?;
            let carriers: Vec<_> = bound.columns.iter().map(|column| arrow_type(&column.hive_type)).collect();
            for plan in [&bound.plan, &coerced] {
                assert!(plan.schema().fields().iter().map(|field| field.data_type()).eq(&carriers), "{plan}");
            }
            let mut text = Vec::new();
            for batch in run(&bound.plan)? {
                let types = bound.columns.iter().map(|column| &column.hive_type);
                Printer::new(&batch, types, self.context.time_zone())?.write_rows(&mut text);
            }
            Ok::<_, BoxError>(String::from_utf8(text)?)
        };
        print().unwrap_or_else(|error| format!("error: {error}")).lines().map(|row| row.replace('\t', " ")).collect()
    }

    pub(crate) fn check(&self, cases: &[(&str, &str)]) {
        self.compare(cases, |query| {
            let mut rows = self.rows(self.bind(query));
            rows.sort();
            rows.join(", ")
        });
    }

    pub(crate) fn check_in_order(&self, cases: &[(&str, &str)]) {
        self.compare(cases, |query| self.rows(self.bind(query)).join(", "));
    }

    /// Checks each error, written as the text that it points to, an arrow and its message.
    pub(crate) fn check_errors(&self, cases: &[(&str, &str)]) {
        self.compare(cases, |query| {
            self.bind(query).map_or_else(|error| located(query, &error), |_| "bound".to_owned())
        });
    }

    pub(crate) fn compare(&self, cases: &[(&str, &str)], answer: impl Fn(&str) -> String) {
        let wrong = cases.iter().filter_map(|(query, expected)| {
            let found = answer(query);
            (found != *expected).then(|| format!("\n{query:.400}\n  expected: {expected}\n     found: {found:.600}"))
        });
        let wrong: String = wrong.collect();
        assert!(wrong.is_empty(), "{wrong}");
    }

    /// The operators that would run a query.
    pub(crate) fn explain(&self, query: &str) -> String {
        let plan = block_on(session().create_physical_plan(&self.bind(query).unwrap().plan)).unwrap();
        datafusion::physical_plan::displayable(plan.as_ref()).indent(false).to_string()
    }
}

pub(crate) fn located(text: &str, error: &Error) -> String {
    format!("{} -> {error}", error.span.map_or("", |span| &text[span.range()]))
}

impl Resolver for Warehouse {
    fn relation(&self, name: &TableName) -> Result<Relation, BoxError> {
        Ok(self.relations.get(name.table()).ok_or_else(|| format!("no table {name}"))?.clone())
    }

    /// As if `tools.f` had been created for each function `f`.
    fn function_alias(&self, name: &str, _: &DatabaseName) -> Result<Option<String>, BoxError> {
        Ok(name.strip_prefix("tools.").map(str::to_owned))
    }

    fn find_macro(&self, name: &str) -> Option<Arc<Macro>> {
        self.macros.get(name).cloned()
    }

    /// Stands for `cat`.
    fn transform(&self, script: Script<'_>) -> Result<LogicalPlan, BoxError> {
        let inputs = script.input.schema().iter().map(Expr::from).zip(script.input_columns);
        let outputs = script.output_columns.iter().zip(script.output_schema.fields());
        let exprs = inputs.zip(outputs).map(|((expr, from), (to, field))| {
            let converted = skep_functions::cast(TypedExpr::new(expr, from.hive_type), &to.hive_type, &self.context);
            converted.unwrap().expr.alias(field.name())
        });
        Ok(LogicalPlan::Projection(Projection::try_new(exprs.collect(), Arc::new(script.input))?))
    }
}

#[derive(Debug)]
struct Planner;

#[async_trait]
impl QueryPlanner for Planner {
    async fn create_physical_plan(
        &self,
        plan: &LogicalPlan,
        session: &dyn Session,
    ) -> datafusion::common::Result<Arc<dyn ExecutionPlan>> {
        DefaultPhysicalPlanner::with_extension_planners(skep_plan::extension_planners())
            .create_physical_plan(plan, session)
            .await
    }
}

fn session() -> datafusion::execution::SessionState {
    SessionStateBuilder::new()
        .with_config(skep_plan::session_config().with_target_partitions(3))
        .with_analyzer_rules(skep_plan::analyzer_rules())
        .with_optimizer_rules(skep_plan::optimizer_rules())
        .with_physical_optimizer_rules(skep_plan::physical_rules())
        .with_query_planner(Arc::new(Planner))
        .build()
}

fn run(plan: &LogicalPlan) -> datafusion::common::Result<Vec<RecordBatch>> {
    let session = session();
    block_on(async { collect(session.create_physical_plan(plan).await?, session.task_ctx()).await })
}

fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(work)
}
