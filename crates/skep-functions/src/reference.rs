//! The manual's page of functions.

use std::fmt::Write;

use crate::{Description, FunctionKind, Functions, unsupported};

impl Functions {
    /// A Markdown page that lists every function.
    pub fn reference_page(&self) -> String {
        use FunctionKind::{Aggregate, Partitioned, Scalar, Table, Window};
        let described =
            self.names().into_iter().filter_map(|name| self.describe(&name).filter(|it| it.names[0] == name));
        let described: Vec<Description> = described.collect();
        let mut page = String::from(
            "# Functions\n\n`DESCRIBE FUNCTION name` shows the same text as this page. \
            [Compatibility](compatibility.md#values) lists the\ndifferences from Hive, and the limits.\n",
        );
        for (kind, title) in [
            (Scalar, "Operators and scalar"),
            (Aggregate, "Aggregate"),
            (Window, "Window"),
            (Table, "Table"),
            (Partitioned, "Partitioned table"),
        ] {
            let _ = write!(page, "\n## {title} functions\n\n| Call | Other names | Result |\n|---|---|---|\n");
            for function in described.iter().filter(|function| function.kind == kind) {
                let synonyms: Vec<String> = function.names[1..].iter().map(|name| format!("`{name}`")).collect();
                let cells = [format!("`{}`", function.signature), synonyms.join(", "), function.description.clone()];
                let _ = writeln!(page, "| {} |", cells.map(|cell| cell.replace('|', "\\|")).join(" | "));
            }
        }
        page.push_str("\n## Not supported\n\n| Hive's function | Fails because |\n|---|---|\n");
        for (reason, names) in unsupported::UNSUPPORTED {
            let _ = writeln!(page, "| `{}` | {reason} |", names.join("`, `"));
        }
        page
    }
}
