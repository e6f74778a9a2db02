//! Beeline's flags, formats and scripts, on the local warehouse and on a server, and `.hiverc`.

use crate::program::{SKEP, Scratch, finish};

const EMBEDDED: &str = "jdbc:hive2://";
const ROWS: &str = "SELECT * FROM (SELECT 1 AS n, 'a,\"<é' AS s UNION ALL SELECT NULL, '') t ORDER BY n";
const TYPES: &str = "SELECT TIMESTAMP '2024-05-01 10:00:00' a, TIMESTAMP '2024-05-01 10:00:00.25' b, 1.50 c, \
    CAST(0 AS DECIMAL(12, 8)) d, CAST(-0.00000012 AS DECIMAL(12, 8)) e, CAST(0.000001 AS DECIMAL(12, 7)) f, \
    CAST(0.1 AS FLOAT) g, true h, array('x') i, CAST('x' AS CHAR(2)) j";

/// Each format gives Beeline's bytes, wherever the statements run.
fn assert_formats(scratch: &Scratch, url: &str) {
    let printed = |flags: &str, hql| {
        let ended = scratch
            .run(&[&["-u", url, "--silent=true", "-e", hql], &Vec::from_iter(flags.split_whitespace())[..]].concat());
        assert_eq!((ended.status, ended.err.as_str()), (0, ""), "{flags}");
        ended.out
    };
    let (rule, rows) = ("+-------+--------+\n", "| 1     | a,\"<é  |\n| NULL  |        |\n");
    assert_eq!(printed("", ROWS), format!("{rule}|  t.n  |  t.s   |\n{rule}{rows}{rule}"));
    assert_eq!(printed("--showHeader=false", ROWS), format!("{rule}{rows}{rule}"));
    for (flags, text) in [
        ("vertical", "t.n  1\nt.s  a,\"<é\n\nt.n  NULL\nt.s  \n\n"),
        ("csv", "'t.n','t.s'\n'1','a,\"<é'\n'NULL',''\n"),
        ("tsv --showheader=false", "'1'\t'a,\"<é'\n'NULL'\t''\n"),
        ("csv2", "t.n,t.s\n1,a,\"<é\nNULL,\n"),
        ("TSV2 --nullemptystring=true", "t.n\tt.s\n1\ta,\"<é\n\t\n"),
        ("dsv", "t.n|t.s\n1|a,\"<é\nNULL|\n"),
        ("dsv --delimiterForDSV=§", "t.n§t.s\n1§a,\"<é\nNULL§\n"),
        ("json", "{\"resultset\":[{\"t.n\":1,\"t.s\":\"a,\\\"<é\"},{\"t.n\":null,\"t.s\":\"\"}]}\n"),
        ("jsonfile", "{\"t.n\":1,\"t.s\":\"a,\\\"<é\"}\n{\"t.n\":null,\"t.s\":\"\"}\n"),
        (
            "xmlattr",
            "<resultset>\n  <result t.n=\"1\" t.s=\"a,&quot;&lt;é\"/>\n  <result t.n=\"NULL\" t.s=\"\"/>\n\
             </resultset>\n",
        ),
        (
            "xmlelements",
            "<resultset>\n  <result>\n    <t.n>1</t.n>\n    <t.s>a,&quot;&lt;é</t.s>\n  </result>\n  \
             <result>\n    <t.n>NULL</t.n>\n    <t.s></t.s>\n  </result>\n</resultset>\n",
        ),
    ] {
        assert_eq!(printed(&format!("--outputformat={flags}"), ROWS), text);
    }
    let values = "2024-05-01 10:00:00.0,2024-05-01 10:00:00.25,1.5,0E-8,-1.2E-7,0.0000010,0.1,true,[\"x\"],x \n";
    assert_eq!(printed("--outputformat=csv2 --showHeader=false", TYPES), values);
    assert_eq!(printed("--outputformat=csv2 --escapeCRLF", "SET a=1; SET a; SELECT 'x\\ny'"), "set\na=1\n_c0\nx\\ny\n");
    assert_eq!(printed("--outputformat=jsonfile", "SELECT double('NaN') a, 1e21 b"), "{\"a\":\"NaN\",\"b\":1.0E21}\n");
    assert_eq!(printed("", "SHOW TABLES"), "+-----------+\n| tab_name  |\n+-----------+\n+-----------+\n");
}

/// Beeline's lines, a pipe and the exit statuses.
fn assert_scripts(scratch: &Scratch, url: &str) {
    let flags = ["-u", url, "--silent", "--outputformat=tsv2", "--showHeader=false", "--hivevar", "two=2"];
    let run = |more: &[&str], input: &str| {
        let ended = finish(scratch.command(SKEP).args(flags).args(more), input.as_bytes());
        (ended.status, ended.out, ended.err)
    };
    scratch.write("first.hql", "SET hivevar:one=1");
    scratch.write("2.hql", "# it's a comment\nSELECT ${two};");
    scratch.write("job.hql", "SELECT ${one};\n!run ${two}.hql\n!sh echo 3\n!quit\nSELECT 4;");
    assert_eq!(run(&["-i", "first.hql", "-f", "job.hql"], ""), (0, "1\n2\n3\n".into(), String::new()));

    scratch.write("bad.hql", "SELECT 1;\nSELECT absent;\nSELECT 3;");
    let (status, out, err) = run(&["-f", "bad.hql"], "");
    assert!(
        (status, &out[..]) == (2, "1\n") && err.starts_with("FAILED: bad.hql, ") && err.contains("line 2"),
        "{err}"
    );
    assert_eq!(run(&["--force=true", "-f", "bad.hql"], "").1, "1\n3\n");
    assert_eq!([run(&["-e", "SELEC"], "").0, run(&[], "SELEC;").0, run(&["--unheard-of"], "").0], [1, 2, 1]);
    assert_eq!([run(&["-e", "!connect x"], "").0, run(&["--mount", "x"], "").0], [1, 1]);
    let (status, out, err) = run(&["--force"], "!tables\nSELECT 1;\n!connect jdbc:hive2://elsewhere\nSELECT 2;");
    assert!((status, &out[..]) == (2, "1\n") && err.contains("!tables is not supported"), "{err}");
}

#[test]
fn with_no_host_the_local_warehouse_answers_as_beeline_does() {
    assert_formats(&Scratch::new(), EMBEDDED);
    assert_scripts(&Scratch::new(), EMBEDDED);
}

#[test]
fn a_table_repeats_its_first_header_and_measures_a_part_at_a_time() {
    let flags = ["--outputformat=table", "--headerInterval=2", "--incrementalBufferRows=2", "--maxColumnWidth=4"];
    let ended = Scratch::new().run(&[&flags[..], &["-e", "SELECT explode(array(1, 2, 33333)) AS n"]].concat());
    let header = "+----+\n| n  |\n+----+\n";
    assert_eq!(ended.out, format!("{header}| 1  |\n| 2  |\n{header}| 33333 |\n+----+\n"));
}

#[test]
fn the_jvms_option_turns_quoting_on() {
    let scratch = Scratch::new();
    let mut command = scratch.command(SKEP);
    command.env("HADOOP_CLIENT_OPTS", "-Xmx1g -Ddisable.quoting.for.sv=false").args([
        "--outputformat=csv2",
        "-e",
        ROWS,
    ]);
    assert_eq!(finish(&mut command, b"").out, "t.n,t.s\n1,\"a,\"\"<é\"\nNULL,\n");
}

#[test]
fn a_schedulers_command_line_runs_with_the_urls_database_settings_and_variables() {
    let scratch = Scratch::new();
    assert_eq!(scratch.run(&["--warehouse", "w", "-e", "CREATE DATABASE shop"]).status, 0);
    scratch.write("job.hql", "SELECT current_database(), '${hiveconf:a}', '${hiveconf:b}', ${c}, ${d};");
    let line = "-u \"jdbc:hive2:///shop?hive.metastore.warehouse.dir=w;a=1;b=0#c=3;d=0\" -n etl -p DUMMY \
        -d org.apache.hive.jdbc.HiveDriver -a delegationToken -hiveconf b=2 -d d=4 --color=false --maxWidth=999 \
        --outputFormat=csv2 --showHeader=false -f job.hql";
    assert_eq!(scratch.run(&Vec::from_iter(line.split(' '))).out, "shop,1,2,3,4\n");
}

#[test]
fn nothing_that_was_meant_for_a_server_runs_here() {
    let scratch = Scratch::new();
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let url = format!("jdbc:hive2://{closed}/default;password=hush-hush");
    std::os::unix::fs::symlink(SKEP, scratch.path("beeline")).unwrap();
    for (program, flags, words) in [
        (SKEP, vec!["-u", &url], "cannot connect"),
        (SKEP, vec!["-u", &url, "--read-only"], "--read-only is for a local warehouse"),
        (SKEP, vec!["-u", &format!("{url};principal=hive/_HOST@EXAMPLE.COM")], "Kerberos"),
        (SKEP, vec!["-u", ""], "must start with jdbc:hive2://"),
        (SKEP, vec!["-n", "etl"], "-u"),
        ("./beeline", vec![], "-u is needed"),
    ] {
        let ended =
            finish(scratch.command(scratch.path("").join(program)).args(flags).args(["-e", "CREATE DATABASE d"]), b"");
        assert!(ended.status != 0 && ended.err.contains(words) && !ended.err.contains("hush"), "{ended:?}");
    }
    assert!(!scratch.path("skep-warehouse").exists());
}

#[test]
fn hiverc_files_run_first_in_hives_order_unless_another_is_named() {
    let scratch = Scratch::new();
    scratch.write("hive/bin/.hiverc", "SET hivevar:seen=bin;");
    scratch.write("hive/conf/.hiverc", "SET hivevar:seen=${seen} conf;");
    scratch.write("etc/.hiverc", "SET hivevar:seen=${seen} etc;");
    scratch.write("home/.hiverc", "SET hivevar:seen=${seen} home;");
    scratch.write(".hiverc", "SET hivevar:seen=working;");
    let seen = |configuration: &str, flags: &[&str]| {
        let mut command = scratch.command(SKEP);
        command.env("HOME", scratch.path("home")).env("HIVE_HOME", "hive").env("HIVE_CONF_DIR", configuration);
        let ended = finish(command.args(flags).args(["-e", "SELECT '${seen}'"]), b"");
        assert_eq!(ended.err.lines().count(), 1, "{ended:?}");
        ended.out
    };
    assert_eq!(seen("", &[]), "bin conf home\n");
    assert_eq!(seen("etc", &["-u", EMBEDDED, "--format", "tsv"]), "bin etc home\n");
    assert_eq!(seen("etc", &["-i", "/dev/null"]), "${seen}\n");
}

#[cfg(feature = "server")]
mod on_a_server {
    use super::{assert_formats, assert_scripts};
    use crate::program::{ENDLESS, SKEP, Scratch, finish};
    use crate::serve::serve;

    #[test]
    fn it_answers_as_the_local_warehouse_does() {
        let (there, here) = (Scratch::new(), Scratch::new());
        let (_server, url) = serve(&there, &[]);
        here.write(".hiverc", "SELEC;");
        assert_formats(&here, &url);
        assert_scripts(&here, &url);
        assert!(!here.path("skep-warehouse").exists());
    }

    #[test]
    fn the_password_comes_from_a_flag_or_a_file() {
        let scratch = Scratch::new();
        finish(scratch.command(SKEP).args(["passwd", "--users", "users", "ada"]), b"hush\n");
        scratch.write("password", "hush\n");
        let (_server, url) = serve(&scratch, &["--users", "users"]);
        let run = |flag, value| {
            let ended =
                scratch.run(&["-u", &url, "-n", "ada", flag, value, "--format=tsv", "-e", "SELECT current_user()"]);
            (ended.status, ended.out)
        };
        assert_eq!([run("-p", "hush"), run("-w", "password")], [(0, "ada\n".into()), (0, "ada\n".into())]);
        assert_eq!(run("-p", "wrong"), (1, String::new()));
    }

    #[test]
    fn ctrl_c_cancels_the_statement_there_and_the_shell_goes_on() {
        let scratch = Scratch::new();
        let (_server, url) = serve(&scratch, &["--query-log", "log"]);
        let mut shell = scratch.on_terminal(&["-u", &url]);
        for (keys, words) in [
            ("", "skep> "),
            (&format!("CREATE TABLE t AS {ENDLESS};\r")[..], " 1s "),
            ("\x03", "FAILED: cancelled"),
            ("", "skep> "),
            ("SELECT 40 + 2;\r", "| 42   |"),
        ] {
            shell.say(keys);
            shell.expect(words);
        }
        let log = std::fs::read_to_string(scratch.path("log")).unwrap();
        assert!(log.lines().next().unwrap().contains(r#""outcome":"cancelled""#), "{log}");
    }
}
