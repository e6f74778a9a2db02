//! Printing and parsing again gives the same tree, for generated expressions, queries and statements.

use proptest::prelude::*;
use proptest::sample::select;
use skep_hql::{keywords, parse_expression, parse_statement};

/// Each `#` is an operand and each `@` a name. Operands get parentheses, so every shape of tree comes up.
#[rustfmt::skip]
const FORMS: &[&str] = &[
    "# or # or #", "# and #", "not #", "-#", "+#", "~#", "# is null", "# is not true", "# is distinct from #", "# = #",
    "# <=> #", "# <> #", "# < #", "# >= #", "# like #", "# not rlike #", "# not like all (#, #)",
    "# not between # and #", "# in (#, #)", "# | #", "# & #", "# || #", "# + #", "# - #", "# * #", "# div #", "# ^ #",
    "#.@", "#[#]", "(#, #)", "case # when # then # else # end", "case when # then # end", "@(#, #)", "@.@(distinct #)",
    "cast(# as map<string, struct<@:decimal(5, 2)>>)", "cast(# as date format 'YYYY')", "interval # day",
    "interval # year to month", "extract(week from #)", "floor(# to second)", "floor(# to month)",
    "trim(leading # from #)", "substr(# from # for #)", "f(*) over (@ partition by # order by # desc rows 1 preceding)",
    "f(#) respect nulls over (range between current row and unbounded following)", "f(#) within group (order by #)",
    "exists (select # as @ from @ @ where #)", "# in (values (#, #), (#, #))", "# > all (select # union select #)",
    "(select # from @ left join (select #) @ on #)", "(select @.* group by #, # with cube having #)",
    "(select 1 group by # grouping sets (#, (#, #)))", "(select 1 distribute by # sort by #)",
    "(with @ as (select #) (select 1 order by #) except select # limit 1)",
    "(select 1 from @(on @ @ partition by #, # order by # desc a(#), b(#)) @)",
    "(select 1 from @(on @(on (select #) @ cluster by #) sort by #))", "(select 1 from @(on @ a(#)))",
    "(from @ select # lateral view @(#) @ as @)", "(select 1 from uniquejoin preserve @ @ (#, #), @.@ (#, #))",
];

/// Statements in the same notation.
#[rustfmt::skip]
const STATEMENTS: &[&str] = &[
    "create role @", "drop role @", "set role @", "grant @, @ to user @ with admin option", "grant role @ to role @",
    "grant select (@), all on @ partition (@ = 1) to group @, role @ with grant option",
    "grant drop on server @ to user @", "revoke @ from user @", "revoke admin option for @, @ from role @",
    "revoke grant option for lock on schema @ from user @", "revoke insert on @.@ from group @",
    "show grant user @ on @ (@)", "show grant on database @", "show role grant role @",
    "show principals @", "lock table @.@ partition (@ = 'a') shared", "lock database @ exclusive", "unlock table @",
    "unlock schema @", "show compactions @", "show compactions @ pool 'p' order by # limit 1",
    "show compactions database @ type 'major' status 'failed'", "show compactions @.@ partition (@ = 1)",
    "alter table @ partition (@ = 1) compact 'major' and wait where # pool 'p' order by # desc",
    "alter table @ compact 'rebalance' clustered into 2 buckets order by #, #",
    "create materialized view @ disable rewrite partitioned on (@) clustered on (@, @) stored as @ as select #",
    "create materialized view if not exists @.@ partitioned on spec (#) distributed on (@) sorted on (@) as select #",
    "alter materialized view @ enable rewrite", "drop materialized view @", "show materialized views in @ like 'a'",
    "update @ set @ = # where #", "delete from @.@ where #", "explain locks insert into @ select # from @",
];

fn name() -> impl Strategy<Value = String> {
    let keyword = select(keywords().map(String::from).collect::<Vec<_>>());
    prop_oneof!["[a-c]", keyword, "[a1_`é .]{1,3}"].prop_map(|name| format!("`{}`", name.replace('`', "``")))
}

fn expression() -> impl Strategy<Value = String> {
    let constant = select(&["1", "2.", "3e1BD", "null", "true", "date '2024-01-31'", "current_date", "?"][..]);
    let quoted = |text: String| format!("'{}'", text.replace('\\', r"\\").replace('\'', r"\'"));
    let string = "[\\x00-\\x7Fé]{0,4}".prop_map(quoted);
    prop_oneof![name(), constant.prop_map(String::from), string]
        .prop_recursive(4, 64, 2, |operand| filled(FORMS, operand))
}

fn filled(forms: &'static [&str], operand: impl Strategy<Value = String>) -> impl Strategy<Value = String> {
    (select(forms), prop::array::uniform3(operand), prop::array::uniform2(name())).prop_map(
        |(form, operands, names)| {
            let (mut operands, mut names) = (operands.iter().cycle(), names.iter().cycle());
            let fill = |mark| match mark {
                '#' => format!("({})", operands.next().unwrap()),
                '@' => names.next().unwrap().clone(),
                _ => mark.to_string(),
            };
            form.chars().map(fill).collect::<String>()
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(1500))]

    #[test]
    fn printed_text_parses_to_the_same_tree(text in expression()) {
        let tree = parse_expression(&text)?;
        prop_assert_eq!(parse_expression(&tree.to_string()), Ok(tree.clone()), "printed as {}", tree);
    }

    #[test]
    fn a_printed_statement_parses_to_the_same_tree(text in filled(STATEMENTS, expression())) {
        let tree = parse_statement(&text)?;
        prop_assert_eq!(parse_statement(&tree.to_string()), Ok(tree.clone()), "printed as {}", tree);
    }
}
