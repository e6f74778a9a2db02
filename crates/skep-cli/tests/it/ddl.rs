//! `skep ddl`.

use crate::program::Scratch;

#[test]
fn the_printed_statement_makes_a_table_of_the_directory() {
    let scratch = Scratch::new();
    scratch.write("bee's log/fr/2024-05-01/a", "Hive Name\tkilos\noak\t21\n");
    let arguments = ["ddl", "bee's log", "--header", "--delimiter", "\\t", "--template", "${country}/${day}"];
    let ended = scratch.run(&arguments);
    assert_eq!((ended.status, ended.err.as_str()), (0, ""));
    assert!(!scratch.path("skep-warehouse").exists());

    let query = "SELECT hive_name, kilos, country, month(day) FROM bee_s_log";
    assert_eq!(scratch.rows(&format!("{}{query}", ended.out)), "oak\t21\tfr\t5\n");
}

#[test]
fn a_missing_directory_is_named() {
    let ended = Scratch::new().run(&["ddl", "absent"]);
    assert!(ended.status == 1 && ended.err.contains("absent is not a directory"), "{ended:?}");
}

#[test]
fn a_mount_is_followed_and_the_statement_keeps_the_url() {
    let scratch = Scratch::new();
    scratch.write("fixtures/visits/a.csv", "page\n/home\n");
    let ended = scratch.run(&["ddl", "hdfs://prod/visits", "--header", "--mount", "hdfs://prod=./fixtures"]);
    assert!(ended.out.contains("page STRING") && ended.out.contains("LOCATION 'hdfs://prod/visits'"), "{ended:?}");
}
