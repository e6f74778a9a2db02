//! HiveQL text to a typed tree and back.
//!
//! [`parse_statement`] reads Hive 4.1's SQL and the commands of its command line into the types of [`ast`]. The other
//! steps from a script to a message for a person are here too: [`script`] cuts text into statements, [`substitute`]
//! replaces `${variables}`, and [`Place`] shows where an [`Error`] or any node lies.
//!
//! ```
//! use skep_hql::{Place, ast::Statement, parse_statement, script};
//!
//! let statements = script::split("from sales select sum(total) where day = '2024-01-31';\nSELECT a FORM t;");
//! assert!(matches!(parse_statement(&statements[0].text)?, Statement::Query(_)));
//!
//! let error = parse_statement(&statements[1].text).unwrap_err();
//! let place = Place::new(&statements[1].text, error.span(), statements[1].start);
//! assert_eq!(place.position.to_string(), "line 2, column 15");
//! assert!(error.to_string().ends_with("did you mean FROM instead of \"FORM\"?"));
//! # Ok::<(), skep_hql::Error>(())
//! ```
//!
//! Time and memory grow linearly with the text. Lists have no limit, but depth has: text past [`MAX_NESTING`] or
//! [`MAX_EXPRESSION_HEIGHT`] is refused.

pub mod ast;
mod error;
mod keyword;
mod parser;
mod place;
mod precedence;
mod print;
pub mod script;
mod span;
mod token;
mod variables;
mod vocabulary;

pub use error::{Error, Mismatch};
pub use parser::{MAX_EXPRESSION_HEIGHT, MAX_NESTING, parse_expression, parse_query, parse_statement};
pub use place::{Place, Position};
pub use span::Span;
pub use variables::{MAX_VARIABLE_DEPTH, MAX_VARIABLE_GROWTH, substitute};
pub use vocabulary::keywords;
