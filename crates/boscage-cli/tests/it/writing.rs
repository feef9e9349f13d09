//! No file is lost, whatever happens while one is written.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, chown, symlink};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::time::Duration;

use crate::desk::{BINARY, Desk, TITANIC, noise, table};

#[test]
fn an_input_is_never_overwritten_under_any_name() {
    let desk = Desk::with_model();
    let model = desk.read("model");
    fs::create_dir(desk.path("folder")).unwrap();
    symlink("titanic.csv", desk.path("soft")).unwrap();
    fs::hard_link(desk.path("titanic.csv"), desk.path("hard")).unwrap();
    for output in ["titanic.csv", "./folder/../titanic.csv", "soft", "hard"] {
        for command in ["train titanic.csv --target Survived", "predict model titanic.csv"] {
            desk.refuses(&format!("{command} --output {output}"), 2, &["same file"]);
        }
    }
    desk.refuses("predict model titanic.csv --output ./model", 2, &["same file"]);

    let data = || File::options().read(true).append(true).open(desk.path("titanic.csv")).unwrap();
    let from_input = desk.command("predict model - --output titanic.csv").stdin(data()).output();
    let onto_input = desk.command("predict model titanic.csv").stdout(data()).output();
    assert_eq!([from_input, onto_input].map(|run| run.unwrap().status.code()), [Some(2); 2]);
    assert!(desk.read("titanic.csv") == TITANIC.as_bytes() && desk.read("model") == model);
}

#[test]
fn an_unwritable_output_is_refused_before_the_table_is_read() {
    let desk = Desk::with(&[]);
    for output in ["absent/model", ".", "absent/", "titanic.csv/model"] {
        let args = format!("train absent.csv --target y --output {output}");
        desk.refuses(&args, 1, &[&format!("cannot write {output}")]);
    }
    assert_eq!(desk.list(), ["titanic.csv"]);
}

#[test]
fn a_failed_write_leaves_the_earlier_file_whole() {
    let desk = Desk::with_model();
    desk.write("out", "earlier");
    for args in ["train titanic.csv --target Survived", "predict model titanic.csv --keep Name"] {
        let script = format!("ulimit -f 4 && exec \"$0\" {args} --output out");
        let output = shell(&desk, &script).output().unwrap();
        assert_eq!(output.status.code(), Some(1), "{output:?}");
        assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write out"));
    }
    desk.write("bad.csv", format!("{TITANIC}1,2\n"));
    desk.refuses("predict model bad.csv --output out", 1, &["line 893"]);
    assert_eq!(desk.read("out"), b"earlier");
    assert_eq!(desk.list(), ["bad.csv", "model", "out", "titanic.csv"]);
}

fn shell(desk: &Desk, script: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", script, BINARY]).current_dir(desk.path(""));
    shell
}

/// Starts `predict` after the shell's `prelude`, and sends it `signal` while it writes.
fn signal_while_writing(desk: &Desk, prelude: &str, signal: i32) -> (Child, ChildStdin) {
    let (before, (header, rows)) = (desk.list(), TITANIC.split_once('\n').unwrap());
    let script = format!("{prelude} exec \"$0\" predict model - --output out");
    let mut child = shell(desk, &script).stdin(Stdio::piped()).spawn().unwrap();
    // The pipe stays open, so the command is in the middle of its work for as long as needed.
    let mut input = child.stdin.take().unwrap();
    write!(input, "{header}\n{}", rows.repeat(40)).unwrap();
    while desk.list() == before {
        input.write_all(rows.as_bytes()).unwrap();
        std::thread::sleep(Duration::from_millis(5));
    }
    assert!(shell(desk, &format!("kill -{signal} {}", child.id())).status().unwrap().success());
    (child, input)
}

#[test]
fn a_signal_leaves_the_earlier_file_whole() {
    let desk = Desk::with_model();
    desk.write("out", "earlier");
    let before = desk.list();
    // The tests may themselves run under `nohup` or in the background.
    let is_heard =
        |signal: &i32| !shell(&desk, &format!("kill -{signal} $$")).status().unwrap().success();
    for signal in [1, 2, 15, 9].into_iter().filter(is_heard) {
        let (mut child, _input) = signal_while_writing(&desk, "", signal);
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert_eq!(desk.read("out"), b"earlier");
        // Nothing can tidy up after SIGKILL.
        assert!(signal == 9 || desk.list() == before, "{:?}", desk.list());
    }
}

#[test]
fn a_signal_that_the_caller_ignores_is_ignored() {
    let desk = Desk::with_model();
    for signal in [1, 2] {
        let (mut child, input) = signal_while_writing(&desk, &format!("trap '' {signal};"), signal);
        drop(input);
        assert!(child.wait().unwrap().success() && desk.read("out").starts_with(b"prediction"));
    }
}

#[test]
fn a_link_stays_a_link_whether_or_not_its_file_is_made() {
    let desk = Desk::with_model();
    desk.write("made.csv", "earlier");
    fs::create_dir(desk.path("links")).unwrap();
    for name in ["made.csv", "unmade.csv"] {
        let link = format!("links/{name}");
        symlink(format!("../{name}"), desk.path(&link)).unwrap();
        desk.ok(&format!("predict model titanic.csv --output {link}"));
        assert!(desk.path(&link).is_symlink() && desk.read(name).starts_with(b"prediction"));
    }
    symlink("loop", desk.path("loop")).unwrap();
    desk.refuses("predict model titanic.csv --output loop", 1, &["cannot write loop"]);
}

#[test]
fn a_redirected_stream_is_written_to_and_not_replaced() {
    let desk = Desk::with_model();
    let predictions = desk.ok("predict model titanic.csv").out;
    for number in [1, 3] {
        symlink(format!("/dev/fd/{number}"), desk.path(&format!("stream{number}"))).unwrap();
        let predict = format!("\"$0\" predict model titanic.csv --output stream{number}");
        let job = format!("{{ echo a >&{number}; {predict}; echo b >&{number}; }}");
        let script = format!("{job} {number}> log && {job} {number}>> log");
        assert!(shell(&desk, &script).output().unwrap().status.success());
        assert!(desk.read("log") == format!("a\n{predictions}b\n").repeat(2).as_bytes());
    }
    assert_eq!(desk.ok("predict model titanic.csv --output stream1").out, predictions);
}

#[test]
fn an_overwritten_file_keeps_its_owner() {
    let desk = Desk::with_model();
    desk.write("out", "earlier");
    // Only the superuser can give a file away.
    _ = chown(desk.path("out"), Some(1234), Some(5678));
    let owner = || fs::metadata(desk.path("out")).map(|file| (file.uid(), file.gid())).unwrap();
    let before = owner();
    desk.ok("predict model titanic.csv --output out");
    assert!(owner() == before && desk.read("out").starts_with(b"prediction"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_forest_that_outgrows_a_cap_on_memory_is_refused_with_advice() {
    let rows = table("x,y", 20_000, |row| format!("{row},{}", noise(row, 100_000)));
    let desk = Desk::with(&[("rows.csv", &rows)]);
    let train = "train rows.csv --target y --learner extra-trees --trees 9000 --threads 2";
    let script = format!("ulimit -v 1000000 && exec \"$0\" {train} --output out");
    let output = shell(&desk, &script).output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(1), "{message}");
    assert!(message.contains(" GB); lower --trees") && !desk.path("out").exists(), "{message}");
}
