//! `boscage export`. The Python tests run its files in onnxruntime.

use boscage::{Model, Runner};
use boscage_onnx::{Precision, export};

use crate::desk::Desk;

#[test]
fn the_file_is_the_librarys_and_never_replaces_the_model() {
    let desk = Desk::with_model();
    let model = Model::load(desk.path("model")).unwrap();
    for (option, precision) in [("", Precision::Double), ("--float32", Precision::Single)] {
        desk.ok(&format!("export model --format onnx --output out.onnx {option}"));
        assert!(desk.read("out.onnx") == export(&model, precision, &Runner::new()).unwrap());
    }
    let piped = desk.command("export model --output - --float32").output().unwrap();
    assert!(piped.stdout == desk.read("out.onnx"));
    desk.refuses("export model --output model", 2, &["the same file"]);
    desk.refuses("export model --format pmml --output out", 2, &["onnx"]);
    desk.refuses("export titanic.csv --output out", 1, &["not a boscage model"]);
    assert_eq!(desk.list(), ["model", "out.onnx", "titanic.csv"]);
}
