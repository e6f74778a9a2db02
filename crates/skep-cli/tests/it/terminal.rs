//! The shell.

use crate::program::{Dialogue, ENDLESS, Scratch};

const PROMPT: &str = "skep> ";

fn shell(scratch: &Scratch) -> Dialogue {
    let mut shell = scratch.on_terminal(&[]);
    shell.expect(PROMPT);
    shell
}

/// Types an entry, and gives what the shell prints up to its next prompt.
fn enter(shell: &mut Dialogue, keys: &str, last_words: &str) -> String {
    shell.say(keys);
    shell.expect(last_words) + &shell.expect(PROMPT)
}

#[test]
fn an_entry_runs_at_its_semicolon_and_comes_back_from_the_history() {
    let scratch = Scratch::new();
    assert!(enter(&mut shell(&scratch), "SELECT 40\r+ 2 AS answer;\r", "Time taken").contains("|     42 |"));
    assert!(enter(&mut shell(&scratch), "\x1b[A\r", "Time taken").contains("|     42 |"));
}

#[test]
fn tab_completes_a_name_and_an_error_leaves_the_shell_open() {
    let scratch = Scratch::new();
    scratch.rows("CREATE TABLE zebras AS SELECT 'striped' AS coat");
    let mut shell = shell(&scratch);
    enter(&mut shell, "SELECT * FROM horses;\r", "FAILED: ");
    assert!(enter(&mut shell, "SELECT * FROM zeb\t;\r", "Time taken").contains("| striped |"));
}

#[test]
fn a_long_write_shows_progress_and_ctrl_c_undoes_it() {
    let scratch = Scratch::new();
    scratch.rows("CREATE TABLE t AS SELECT 5L AS n");
    let mut shell = shell(&scratch);
    shell.say(format!("INSERT OVERWRITE TABLE t {ENDLESS};\r"));
    shell.expect(" 1s ");
    enter(&mut shell, "\x03", "FAILED: cancelled");
    enter(&mut shell, "INSERT INTO t VALUES (6);\r", "Time taken");
    assert!(enter(&mut shell, "SELECT sum(n) FROM t;\r", "Time taken").contains("|  11 |"));
}

#[test]
fn the_history_keeps_no_secret() {
    let scratch = Scratch::new();
    enter(&mut shell(&scratch), "SET fs.s3a.secret.key=hunter2;\r", "Time taken");
    let history = std::fs::read_to_string(scratch.path(".skep_history")).unwrap();
    assert!(history.contains("SET fs.s3a.secret.key=*******;"), "{history}");
}

#[test]
fn a_key_that_is_not_utf_8_costs_the_entry_and_not_the_session() {
    let scratch = Scratch::new();
    let mut shell = shell(&scratch);
    enter(&mut shell, "SET hivevar:n=42;\r", "Time taken");
    shell.say(b"SELECT '\xfc");
    enter(&mut shell, "", "not UTF-8");
    assert!(enter(&mut shell, "SELECT ${n};\r", "Time taken").contains("|  42 |"));
}
