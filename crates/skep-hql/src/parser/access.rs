//! Roles and privileges.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::opt;
use nom::sequence::preceded;

use super::alter::principal;
use super::combinator::{Rule, clause, flag, list, one_of, optional_tuple_of};
use super::input::{Input, Parsed};
use super::literal::string;
use super::name::{name, object_name, unreserved_name};
use super::partition::optional_partition;
use crate::ast::{Access, Grant, Privilege, PrivilegeKind, Rights, RoleChoice, Securable, Statement, TablePartition};

/// The statement that `rule` reads the rest of.
pub(super) fn access<'a>(input: Input<'a>, rule: impl Rule<'a, Access>) -> Parsed<'a, Statement> {
    rule.map(|access| Statement::Access(Box::new(access))).parse(input)
}

pub(super) fn set_role(input: Input<'_>) -> Parsed<'_, Access> {
    alt(("ALL".map(|()| RoleChoice::All), "NONE".map(|()| RoleChoice::None), name.map(RoleChoice::Named)))
        .map(Access::SetRole)
        .parse(input)
}

pub(super) fn grant(input: Input<'_>) -> Parsed<'_, Access> {
    let (input, (rights, (), principals)) = (alt((privileges, roles)), "TO", list(principal)).parse(input)?;
    let (input, passes_on) =
        input.flag(if matches!(rights, Rights::Roles(_)) { "WITH ADMIN OPTION" } else { "WITH GRANT OPTION" });
    Ok((input, Access::Grant(Grant { rights, principals, passes_on })))
}

pub(super) fn revoke(input: Input<'_>) -> Parsed<'_, Access> {
    (alt(((flag("GRANT OPTION FOR"), privileges), (flag("ADMIN OPTION FOR"), roles))), "FROM", list(principal))
        .map(|((passes_on, rights), (), principals)| Access::Revoke(Grant { rights, principals, passes_on }))
        .parse(input)
}

pub(super) fn show_grants(input: Input<'_>) -> Parsed<'_, Access> {
    let object = alt(("ALL".map(|()| Securable::All), |input| securable(input, true)));
    (opt(principal), clause("ON", object))
        .map(|(principal, object)| Access::ShowGrants { principal, object })
        .parse(input)
}

fn roles(input: Input<'_>) -> Parsed<'_, Rights> {
    preceded(flag("ROLE"), list(name)).map(Rights::Roles).parse(input)
}

fn privileges(input: Input<'_>) -> Parsed<'_, Rights> {
    let kind = one_of(&[
        ("ALL PRIVILEGES", PrivilegeKind::All),
        ("ALL", PrivilegeKind::All),
        ("ALTER", PrivilegeKind::Alter),
        ("CREATE", PrivilegeKind::Create),
        ("DELETE", PrivilegeKind::Delete),
        ("DROP", PrivilegeKind::Drop),
        ("INSERT", PrivilegeKind::Insert),
        ("LOCK", PrivilegeKind::Lock),
        ("SELECT", PrivilegeKind::Select),
        ("SHOW_DATABASE", PrivilegeKind::ShowDatabase),
        ("UPDATE", PrivilegeKind::Update),
    ]);
    let privilege = (kind, optional_tuple_of(name)).map(|(kind, columns)| Privilege { kind, columns });
    (list(privilege), clause("ON", |input| securable(input, false)))
        .map(|(privileges, object)| Rights::Privileges { privileges, object })
        .parse(input)
}

fn securable(input: Input<'_>, takes_columns: bool) -> Parsed<'_, Securable> {
    // `SERVER` is also a name for a table.
    let is_server = !input.sees("SERVER TO") && !input.sees("SERVER PARTITION");
    let server =
        |input| if is_server { preceded("SERVER", unreserved_name).parse(input) } else { input.miss("a name") };
    let columns = |input| if takes_columns { optional_tuple_of(name).parse(input) } else { Ok((input, Vec::new())) };
    alt((
        preceded(alt(("DATABASE", "SCHEMA")), unreserved_name).map(Securable::Database),
        preceded("URI", string).map(Securable::Uri),
        server.map(Securable::Server),
        (flag("TABLE"), object_name, columns, optional_partition).map(|(_, table, columns, partition)| {
            Securable::Table { target: TablePartition { table, partition }, columns }
        }),
    ))
    .parse(input)
}
