//! Completions, manual pages and the archive of a release.

use flate2::read::GzDecoder;

use crate::program::{SKEP, Scratch, finish};

#[test]
fn bash_completes_subcommands_and_their_flags() {
    let script = r#"source <("$0" completions bash)
        offer() {
            COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _skep skep "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[*]}"
        }
        offer skep che; offer skep check --ware"#;
    assert_eq!(finish(Scratch::new().command("bash").args(["-c", script, SKEP]), b"").out, "check\n--warehouse\n");
}

#[test]
fn the_archive_holds_the_program_and_what_goes_with_it() {
    let scratch = Scratch::new();
    // A debug build is slow to compress.
    scratch.write("skep", format!("#!/bin/sh\nexec '{SKEP}' \"$@\"\n"));
    assert_eq!(finish(scratch.command("chmod").args(["+x", "skep"]), b"").status, 0);
    let options = xtask::dist::Options { program: Some(scratch.path("skep")), out: Some(scratch.path("out")) };
    let archive = xtask::dist::run(&options).unwrap();
    tar::Archive::new(GzDecoder::new(std::fs::File::open(&archive).unwrap())).unpack(scratch.path("")).unwrap();

    let top = scratch.path(archive.file_name().unwrap().to_str().unwrap().trim_end_matches(".tar.gz"));
    assert_eq!(finish(scratch.command(top.join("bin/skep")).args(["-e", "SELECT 1"]), b"").out, "1\n");
    for (file, text) in [
        ("README.md", "Skep"),
        ("LICENSE", "Apache License"),
        ("share/man/man1/skep.1", r"\-\-warehouse"),
        ("share/man/man1/skep-check.1", "Exit status"),
        ("share/bash-completion/completions/skep", "_skep()"),
        ("share/zsh/site-functions/_skep", "#compdef skep"),
        ("share/fish/vendor_completions.d/skep.fish", "complete -c skep"),
    ] {
        assert!(std::fs::read_to_string(top.join(file)).unwrap().contains(text), "{file}");
    }
}
