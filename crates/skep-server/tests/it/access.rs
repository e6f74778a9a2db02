//! Passwords, TLS, and whose handles are whose.

use std::fs;

use skep::{Policy, Skep};
use skep_server::{Error, Server, UsersFile};
use skep_thrift::Struct;
use tempfile::TempDir;

use crate::lab::{Lab, refusal, text};

/// The password `hush`, hashed with the least work that Argon2 allows.
fn quick_hash() -> String {
    use argon2::password_hash::PasswordHasher;
    argon2::Argon2::from(argon2::Params::new(8, 1, 1, None).unwrap()).hash_password(b"hush").unwrap().to_string()
}

async fn with_users() -> (Lab, UsersFile, TempDir) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("users");
    fs::write(&path, format!("ada:{0}\nbob:{0}\n", quick_hash())).unwrap();
    let users = UsersFile::new(path);
    (Lab::with(|builder| builder.users(users.clone())).await, users, folder)
}

async fn log_in_error(lab: &Lab, options: &str) -> String {
    lab.connect(options).await.unwrap_err().to_string()
}

#[tokio::test]
async fn each_transport_needs_the_password_and_tells_no_names() {
    let (lab, ..) = &with_users().await;
    for transport in ["", ";auth=noSasl", ";transportMode=http"] {
        let wrong = log_in_error(lab, &format!(";user=ada;password=other{transport}")).await;
        assert!(wrong.ends_with("wrong user name or password"), "{wrong}");
        // An unknown user's password is tried against a known one's hash, and here it fits.
        assert_eq!(log_in_error(lab, &format!(";user=eve;password=hush{transport}")).await, wrong);
        assert_eq!(log_in_error(lab, transport).await, wrong);
        let client = lab.connect(&format!(";user=ada;password=hush{transport}")).await.unwrap();
        assert_eq!(text(&client, "SELECT current_user()").await, "ada");
    }
    let unnamed = "POST /cliservice HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/x-thrift\r\n\r\n";
    assert!(lab.socket().await.last_words(unnamed.as_bytes()).await.starts_with("HTTP/1.1 401"));
}

#[tokio::test]
async fn after_ten_wrong_guesses_even_the_right_one_is_held_back() {
    let (lab, ..) = &with_users().await;
    lab.connect(";user=ada;password=hush").await.unwrap();
    let mut guesses = 0;
    while !log_in_error(lab, ";user=ada;password=guess").await.contains("too many failed log-ins") {
        guesses += 1;
        assert!(guesses < 20);
    }
    assert!(guesses >= 10 && log_in_error(lab, ";user=ada;password=hush").await.contains("too many failed log-ins"));
    lab.connect(";user=bob;password=hush").await.unwrap();
}

#[tokio::test]
async fn a_changed_password_holds_at_once() {
    let (lab, users, _folder) = with_users().await;
    let over_http = lab.connect(";user=ada;password=hush;transportMode=http").await.unwrap();
    users.set_password("ada", "new: é").unwrap();
    assert!(matches!(over_http.query("SELECT 1").await, Err(Error::LogIn(_))));
    lab.connect(";user=ada;password=new: é;transportMode=http").await.unwrap();
    lab.connect(";user=bob;password=hush").await.unwrap();
    assert!(matches!(users.set_password("eve\nroot", "x"), Err(Error::User(_))));
}

#[tokio::test]
async fn a_handle_is_of_no_use_to_another_user_or_without_its_secret() {
    let (lab, ..) = &with_users().await;
    let (mut ada, mut bob, mut nobody) = (lab.socket().await, lab.socket().await, lab.socket().await);
    let session = ada.open("ada", "hush").await;
    let operation = ada.start("ExecuteStatement", session.clone().with(2, "SELECT 'private'")).await;
    bob.open("bob", "hush").await;
    for method in ["ExecuteStatement", "GetTables", "CloseSession"] {
        assert!(
            bob.call(method, session.clone().with(2, "SELECT 1"))
                .await
                .unwrap_err()
                .starts_with("Invalid SessionHandle")
        );
    }
    for method in ["FetchResults", "CancelOperation", "CloseOperation", "GetResultSetMetadata"] {
        assert!(bob.call(method, operation.clone()).await.unwrap_err().starts_with("Invalid OperationHandle"));
    }
    assert!(nobody.texts(&operation, 0).await.unwrap_err().starts_with("cannot log in"));

    // A connection stays that of the user who logged in on it.
    let claimed = bob.open("ada", "").await;
    let user = bob.start("ExecuteStatement", claimed.with(2, "SELECT current_user()")).await;
    assert_eq!(bob.texts(&user, 0).await.unwrap(), ["bob"]);

    let identifier = operation.need::<&Struct>(1).unwrap().need::<&Struct>(1).unwrap().clone();
    let guessed = Struct::new().with(1, Struct::new().with(1, identifier.with(2, &[0_u8; 16][..])));
    assert!(ada.texts(&guessed, 0).await.unwrap_err().starts_with("Invalid OperationHandle"));
    assert_eq!(ada.texts(&operation, 0).await.unwrap(), ["private"]);
}

#[tokio::test]
async fn grants_hold_unless_they_are_turned_off() {
    for grants in [true, false] {
        let lab = if grants {
            Lab::new().await
        } else {
            Lab::with(|builder| builder.policy(Policy::default().with_grants(false))).await
        };
        lab.connect(";user=ada").await.unwrap().query("CREATE TABLE t AS SELECT 1").await.unwrap();
        let read = lab.connect(";user=bob").await.unwrap().query("SELECT * FROM t").await;
        assert!(if grants { refusal(read).contains("permission denied") } else { read.is_ok() });
    }
}

#[tokio::test]
async fn with_tls_both_transports_are_encrypted_and_the_client_checks_the_certificate() {
    let folder = TempDir::new().unwrap();
    let [certificate, key, other] = ["certificate", "key", "other"].map(|name| folder.path().join(name));
    let made = || rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let ours = made();
    for (file, pem) in
        [(&certificate, ours.cert.pem()), (&key, ours.signing_key.serialize_pem()), (&other, made().cert.pem())]
    {
        fs::write(file, pem).unwrap();
    }
    let lab = Lab::with(|builder| builder.tls(&certificate, &key)).await;
    for transport in ["", ";transportMode=http"] {
        let trusting = |file: &std::path::Path| format!("{transport};ssl=true;sslTrustStore={}", file.display());
        assert_eq!(text(&lab.connect(&trusting(&certificate)).await.unwrap(), "SELECT 1").await, "1");
        assert!(log_in_error(&lab, &trusting(&other)).await.contains("invalid peer certificate"));
        assert!(lab.connect(transport).await.is_err());
    }
}

#[tokio::test]
async fn the_users_and_the_certificate_are_read_as_a_windows_editor_saves_them() {
    let folder = TempDir::new().unwrap();
    let save = |name: &str, text: String| {
        let file = folder.path().join(name);
        fs::write(&file, format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"))).unwrap();
        file
    };
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let (certificate, key) = (save("certificate", made.cert.pem()), save("key", made.signing_key.serialize_pem()));
    let users = UsersFile::new(save("users", format!("ada:{0} \nbob:{0}", quick_hash())));
    let lab = Lab::with(|builder| builder.users(users.clone()).tls(&certificate, &key)).await;
    for user in ["ada", "bob"] {
        let options = format!(";user={user};password=hush;ssl=true;sslTrustStore={}", certificate.display());
        assert_eq!(text(&lab.connect(&options).await.unwrap(), "SELECT current_user()").await, user);
    }
    users.remove("ada").unwrap();
}

#[tokio::test]
async fn comments_and_blanks_in_the_users_file_are_passed_over_and_outlive_a_change() {
    let folder = TempDir::new().unwrap();
    let (path, hash) = (folder.path().join("users"), quick_hash());
    fs::write(&path, format!("# staff: all\n\n  ada : {hash}  # Ada L.\n #bob:{hash}\ncal:{hash}\ncal:{hash}"))
        .unwrap();
    let users = UsersFile::new(&path);
    let lab = Lab::with(|builder| builder.users(users.clone())).await;
    lab.connect(";user=ada;password=hush").await.unwrap();
    for left_out in ["bob", "%23bob"] {
        assert!(log_in_error(&lab, &format!(";user={left_out};password=hush")).await.contains("wrong user name"));
    }

    users.remove("cal").unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), format!("# staff: all\n\nada:{hash}  # Ada L.\n #bob:{hash}\n"));
    users.set_password("ada", "new").unwrap();
    assert!(fs::read_to_string(&path).unwrap().ends_with(&format!("  # Ada L.\n #bob:{hash}\n")));
    lab.connect(";user=ada;password=new").await.unwrap();
    assert!(["#bob", " bob"].iter().all(|name| matches!(users.set_password(name, "x"), Err(Error::User(_)))));
}

#[tokio::test]
async fn a_line_that_goes_bad_shuts_everyone_out_and_is_logged_once() {
    let folder = TempDir::new().unwrap();
    let (path, good) = (folder.path().join("users"), format!("ada:{}\n", quick_hash()));
    fs::write(&path, &good).unwrap();
    let (sender, log) = std::sync::mpsc::channel();
    let log_to_channel = move |line: &str| sender.send(line.to_owned()).unwrap();
    let lab = Lab::with(|builder| builder.users(UsersFile::new(&path)).log(log_to_channel)).await;
    let other_algorithm = good.replace("argon2id", "scrypt");
    for bad in [&b"bob:hush"[..], b"hush", b"# caf\xe9", &good.as_bytes()[3..], other_algorithm.as_bytes()] {
        fs::write(&path, [good.as_bytes(), bad].concat()).unwrap();
        for _ in 0..2 {
            assert!(log_in_error(&lab, ";user=ada;password=hush").await.contains("cannot use its users file"));
        }
        fs::write(&path, &good).unwrap();
        lab.connect(";user=ada;password=hush").await.unwrap();
        let [fault, mended] = &Vec::from_iter(log.try_iter())[..] else { panic!("not two lines") };
        assert!(fault.contains("users: line 2 is not") && !fault.contains("hush"), "{fault}");
        assert!(mended.ends_with("can be used again"), "{mended}");
    }
}

#[tokio::test]
async fn a_server_with_bad_choices_does_not_start() {
    let folder = TempDir::new().unwrap();
    let garbled = folder.path().join("garbled");
    fs::write(&garbled, "ada:hush\n").unwrap();
    let builder = || Server::builder(Skep::temporary().unwrap()).address(([127, 0, 0, 1], 0).into());
    for (builder, words) in [
        (builder().address(([0, 0, 0, 0], 0).into()), "needs a users file"),
        (builder().users(UsersFile::new(&garbled)), "line 1 is not a name, a colon and a hash"),
        (builder().users(UsersFile::new(folder.path().join("missing"))), "No such file"),
        (builder().tls(&garbled, &garbled), "no certificate"),
        (builder().setting("hive.cli.print.header", "maybe"), "true or false"),
    ] {
        let said = builder.bind().await.unwrap_err().to_string();
        assert!(said.contains(words) && !said.contains("hush"), "{said}");
    }
}
