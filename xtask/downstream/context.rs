//! A Hive table joined with a table of DataFusion's, in a project that names DataFusion itself.

use std::sync::Arc;

use datafusion::arrow::util::display::array_value_to_string;
use datafusion::prelude::SessionContext;
use skep::{HiveCatalog, Skep};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let skep = Skep::open("warehouse")?;
    let script = "
        CREATE TABLE harvest (hive STRING, taken TIMESTAMP, kilos INT) PARTITIONED BY (year INT) STORED AS ORC;
        INSERT INTO harvest VALUES ('oak', '2023-06-01 08:00:00', 18, 2023), ('oak', '2024-06-01 08:00:00', 21, 2024)";
    skep.session().execute(script).await?;

    let context = SessionContext::new();
    context.register_catalog("hive", Arc::new(HiveCatalog::new(skep.session())));
    context.sql("CREATE TABLE keepers (hive TEXT, keeper TEXT) AS VALUES ('oak', 'ada'), ('elm', 'bob')").await?;
    let query = "SELECT keeper, taken, kilos FROM hive.default.harvest JOIN keepers USING (hive) WHERE year = 2024";
    for batch in context.sql(query).await?.collect().await? {
        for row in 0..batch.num_rows() {
            let cells = batch.columns().iter().map(|column| array_value_to_string(column, row));
            println!("{}", cells.collect::<Result<Vec<_>, _>>()?.join(" "));
        }
    }
    Ok(())
}
