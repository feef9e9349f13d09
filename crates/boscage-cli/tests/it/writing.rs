//! No file is lost, whatever happens while one is written.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::symlink;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::time::Duration;

use crate::desk::{BINARY, Desk, TITANIC};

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
        let mut shell = Command::new("sh");
        let output =
            shell.args(["-c", &script, BINARY]).current_dir(desk.path("")).output().unwrap();
        assert_eq!(output.status.code(), Some(1), "{output:?}");
        assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write out"));
    }
    desk.write("bad.csv", format!("{TITANIC}1,2\n"));
    desk.refuses("predict model bad.csv --output out", 1, &["line 893"]);
    assert_eq!(desk.read("out"), b"earlier");
    assert_eq!(desk.list(), ["bad.csv", "model", "out", "titanic.csv"]);
}

#[test]
fn a_signal_leaves_the_earlier_file_whole() {
    let desk = Desk::with_model();
    desk.write("out", "earlier");
    let (before, (header, rows)) = (desk.list(), TITANIC.split_once('\n').unwrap());
    for signal in [2, 15, 9] {
        let mut child = desk.command("predict model - --output out").spawn().unwrap();
        // The pipe stays open, so the command is in the middle of its work for as long as needed.
        let mut input = child.stdin.take().unwrap();
        write!(input, "{header}\n{}", rows.repeat(40)).unwrap();
        while desk.list() == before {
            input.write_all(rows.as_bytes()).unwrap();
            std::thread::sleep(Duration::from_millis(5));
        }
        let kill = format!("kill -{signal} {}", child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert_eq!(desk.read("out"), b"earlier");
        // Nothing can tidy up after SIGKILL.
        assert!(signal == 9 || desk.list() == before, "{:?}", desk.list());
    }
}

#[test]
fn a_link_or_a_device_is_written_through() {
    let desk = Desk::with_model();
    desk.write("real.csv", "earlier");
    symlink("real.csv", desk.path("link.csv")).unwrap();
    desk.ok("predict model titanic.csv --output link.csv");
    let printed = desk.ok("predict model titanic.csv --output /dev/stdout");
    assert!(
        printed.out.starts_with("prediction") && desk.read("real.csv") == printed.out.as_bytes()
    );
}
