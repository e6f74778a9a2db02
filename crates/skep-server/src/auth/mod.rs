//! Checking passwords.

mod throttle;
mod users;

use std::collections::HashMap;
use std::net::IpAddr;
use std::os::unix::fs::MetadataExt;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use argon2::Argon2;
use argon2::password_hash::PasswordVerifier;
use argon2::password_hash::phc::PasswordHash;
use sha2::{Digest, Sha256};
use tokio::sync::Semaphore;

use self::throttle::Throttle;
pub use self::users::UsersFile;
pub(crate) use self::users::user_name;
use self::users::{Hashes, LONGEST_PASSWORD};
use crate::server::Log;
use crate::{Error, Result, locked};

/// Each hash takes a core and 19 MiB.
const HASHES_AT_ONCE: usize = 2;

/// Tells whether a password is a user's. An unknown user gets the same words after the same work.
pub(crate) struct Passwords {
    file: UsersFile,
    log: Log,
    /// Makes the digests of this process useless to anyone else.
    key: [u8; 32],
    hashing: Arc<Semaphore>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The identity, length and time of change of the file that was read.
    version: (u64, u64, i64, i64),
    hashes: Hashes,
    /// Why the file cannot be used, as the log was last told.
    fault: Option<String>,
    /// Quick digests of the passwords that proved right, since over HTTP each call brings its password again.
    proven: HashMap<String, [u8; 32]>,
    throttle: Throttle,
}

struct Attempt {
    address: IpAddr,
    name: String,
    password: Vec<u8>,
    digest: [u8; 32],
    is_counted: bool,
}

impl Passwords {
    pub(crate) fn open(file: UsersFile, log: Log) -> Result<Arc<Self>> {
        let mut state = State::default();
        state.follow(&file)?;
        let hashing = Arc::new(Semaphore::new(HASHES_AT_ONCE));
        Ok(Arc::new(Self { file, log, key: rand::random(), hashing, state: Mutex::new(state) }))
    }

    pub(crate) async fn check(self: &Arc<Self>, name: &str, password: &[u8], address: IpAddr) -> Result<()> {
        if password.len() > LONGEST_PASSWORD {
            return Err(wrong());
        }
        let digest = Sha256::new_with_prefix(self.key).chain_update(password).finalize().into();
        let mut attempt = Attempt { address, name: name.into(), password: password.into(), digest, is_counted: false };
        if self.is_proven(&mut attempt)? {
            return Ok(());
        }
        let (passwords, turn) = (Arc::clone(self), Arc::clone(&self.hashing).acquire_owned().await);
        let hash = move || {
            let _turn = turn;
            passwords.hash(attempt)
        };
        tokio::task::spawn_blocking(hash).await.unwrap_or_else(|_| Err(wrong()))
    }

    /// A guess that is compared here is counted here, since its client need not wait for the slow answer.
    fn is_proven(&self, attempt: &mut Attempt) -> Result<bool> {
        let mut state = locked(&self.state);
        if !attempt.is_counted && !state.throttle.allows(attempt.address, &attempt.name, Instant::now()) {
            return Err(Error::LogIn("too many failed log-ins; wait a minute".into()));
        }
        self.follow_file(&mut state)?;
        let verdict = state.proven.get(&attempt.name).map(|digest| *digest == attempt.digest);
        if verdict == Some(false) {
            state.count_failure(attempt);
        }
        Ok(verdict == Some(true))
    }

    /// While the file is bad nobody logs in, since the change that spoilt it may have been meant to shut someone out.
    fn follow_file(&self, state: &mut State) -> Result<()> {
        let fault = state.follow(&self.file).err().map(|error| error.to_string());
        if fault != state.fault {
            (self.log)(&match &fault {
                Some(fault) => format!("all log-ins are refused: {fault}"),
                None => format!("{} can be used again", self.file.path().display()),
            });
            state.fault = fault;
        }
        match state.fault {
            Some(_) => Err(Error::LogIn("the server cannot use its users file; its log has the reason".into())),
            None => Ok(()),
        }
    }

    fn hash(&self, mut attempt: Attempt) -> Result<()> {
        // Others may have logged in, or failed to, while this one waited.
        if self.is_proven(&mut attempt)? {
            return Ok(());
        }
        let hash = locked(&self.state).hash_to_try(&attempt.name).ok_or_else(wrong)?;
        let fits = Argon2::default().verify_password(&attempt.password, &hash).is_ok();
        let mut state = locked(&self.state);
        if fits && state.hashes.get(&attempt.name) == Some(&hash) {
            state.proven.insert(attempt.name, attempt.digest);
            return Ok(());
        }
        state.count_failure(&mut attempt);
        Err(wrong())
    }
}

impl State {
    fn follow(&mut self, file: &UsersFile) -> Result<()> {
        let found = std::fs::metadata(file.path()).map_err(Error::file(file.path()))?;
        let version = (found.ino(), found.len(), found.ctime(), found.ctime_nsec());
        if version != self.version {
            (self.hashes, self.version) = (file.read()?, version);
            self.proven.clear();
        }
        Ok(())
    }

    /// An unknown user's password is tried against another's hash, for the time that it takes.
    fn hash_to_try(&self, name: &str) -> Option<PasswordHash> {
        self.hashes.get(name).or_else(|| self.hashes.values().next()).cloned()
    }

    fn count_failure(&mut self, attempt: &mut Attempt) {
        if !std::mem::replace(&mut attempt.is_counted, true) {
            self.throttle.count_failure(attempt.address, &attempt.name, Instant::now());
        }
    }
}

fn wrong() -> Error {
    Error::LogIn("wrong user name or password".into())
}
