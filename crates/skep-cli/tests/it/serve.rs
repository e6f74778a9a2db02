//! `skep serve` and `skep passwd`. The protocol itself is tested in `skep-server`.

use std::os::unix::fs::PermissionsExt;

use skep_server::client::Client;

use crate::program::{Dialogue, SKEP, Scratch, finish, signal};

/// A running server, and its URL.
pub(crate) fn serve(scratch: &Scratch, flags: &[&str]) -> (Dialogue, String) {
    let mut server = Dialogue::start(scratch.command(SKEP).args(["serve", "--port", "0"]).args(flags));
    let url = server.expect("\n").trim().to_owned();
    (server, url)
}

#[tokio::test]
async fn a_first_user_makes_a_table_and_the_log_names_them() {
    let scratch = Scratch::new();
    let (mut server, url) = serve(&scratch, &["--query-log", "log.jsonl"]);
    assert!(url.starts_with("jdbc:hive2://127.0.0.1:"), "{url}");
    let client = Client::connect(&format!("{url};user=ada").parse().unwrap()).await.unwrap();
    client.query("CREATE TABLE t AS SELECT 7 AS n").await.unwrap();
    assert_eq!(client.query("SELECT n FROM t").await.unwrap(), [[Some("7".into())]]);

    signal(&server.child, "TERM");
    assert_eq!(server.child.wait().unwrap().code(), Some(0));
    assert_eq!(scratch.rows("SELECT n FROM t"), "7\n");
    let log = std::fs::read_to_string(scratch.path("log.jsonl")).unwrap();
    assert_eq!(log.matches(r#""user":"ada","client":"127.0.0.1:"#).count(), 2, "{log}");
}

#[test]
fn an_address_beyond_loopback_is_refused_without_passwords() {
    let ended = Scratch::new().run(&["serve", "--port", "0", "--bind", "0.0.0.0"]);
    assert_eq!((ended.status, ended.out.as_str()), (1, ""));
    assert!(ended.err.starts_with("FAILED: 0.0.0.0 is not a loopback address"), "{}", ended.err);
}

#[tokio::test]
async fn passwd_writes_a_private_file_that_the_server_follows() {
    let scratch = Scratch::new();
    let passwd = |more: &[&str], input: &str| {
        finish(scratch.command(SKEP).args(["passwd", "--users", "users", "ada"]).args(more), input.as_bytes()).status
    };
    assert_eq!([passwd(&[], "\n"), passwd(&["hush"], ""), passwd(&[], "hush\n")], [1, 2, 0]);
    let text = std::fs::read_to_string(scratch.path("users")).unwrap();
    assert!(text.starts_with("ada:$argon2id$") && !text.contains("hush"), "{text}");
    assert_eq!(scratch.path("users").metadata().unwrap().permissions().mode() & 0o777, 0o600);

    let (_server, url) = serve(&scratch, &["--users", "users"]);
    let url = format!("{url};user=ada;password=hush").parse().unwrap();
    Client::connect(&url).await.unwrap();
    assert_eq!([passwd(&["--delete"], ""), passwd(&["--delete"], "")], [0, 1]);
    assert!(Client::connect(&url).await.unwrap_err().to_string().contains("wrong user name or password"));
}

#[test]
fn a_users_file_that_goes_bad_is_named_on_standard_error() {
    let scratch = Scratch::new();
    scratch.write("users", "# nobody so far\n");
    let (mut server, url) = serve(&scratch, &["--users", "users"]);
    scratch.write("users", "# one user\nada:hush\n");
    assert_eq!(scratch.run(&["-u", &url, "-n", "ada", "-p", "hush", "-e", "SELECT 1"]).status, 1);
    signal(&server.child, "TERM");
    let said = std::io::read_to_string(server.child.stderr.take().unwrap()).unwrap();
    assert!(said.starts_with("NOTICE: all log-ins are refused: cannot use users: line 2 is not"), "{said}");
}

#[test]
fn a_byte_order_mark_and_a_line_end_are_no_part_of_a_password() {
    let (scratch, saved) = (Scratch::new(), "\u{feff}hush\r\n");
    finish(scratch.command(SKEP).args(["passwd", "--users", "users", "ada"]), saved.as_bytes());
    scratch.write("password", saved);
    let (_server, url) = serve(&scratch, &["--users", "users"]);
    for (flag, value) in [("-p", "hush"), ("-w", "password")] {
        let ended = scratch.run(&["-u", &url, "-n", "ada", flag, value, "-e", "SELECT 1"]);
        assert_eq!(ended.status, 0, "{flag}: {}", ended.err);
    }
}

mod on_clients {
    use xtask::interop::clients;

    use super::SKEP;

    #[test]
    #[ignore = "needs Java and Maven: cargo xtask interop clients"]
    fn hives_jdbc_driver_browses_queries_and_cancels() {
        clients::jdbc(SKEP.as_ref()).unwrap();
    }

    #[test]
    #[ignore = "needs Java and Maven: cargo xtask interop clients"]
    fn beeline_browses_queries_and_cancels() {
        clients::beeline(SKEP.as_ref()).unwrap();
    }

    #[test]
    #[ignore = "needs Java and Maven: cargo xtask interop clients"]
    fn the_program_prints_beelines_bytes() {
        clients::beelines_formats(SKEP.as_ref()).unwrap();
    }

    #[test]
    #[ignore = "needs Python: cargo xtask interop clients"]
    fn pyhive_and_impyla_browse_query_and_cancel() {
        clients::python(SKEP.as_ref()).unwrap();
    }

    #[test]
    #[ignore = "needs Python: cargo xtask interop clients"]
    fn a_dbt_project_builds_twice() {
        clients::dbt(SKEP.as_ref()).unwrap();
    }
}
