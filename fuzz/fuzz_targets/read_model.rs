//! Any bytes with a right checksum are refused, or are a model that can be used.
#![no_main]

use boscage::{Categories, Column, ColumnKind, Model, Runner, Table};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = [bytes, &crc32fast::hash(bytes).to_le_bytes()].concat();
    let Ok(model) = Model::from_bytes(&file) else { return };
    let schema = model.schema();
    let numbers = [0.0, 1.0, 2.5, 40.0, -1e300, f64::INFINITY, f64::NAN].repeat(5);
    let column = |at: usize| match schema.kind(at) {
        ColumnKind::Categorical => {
            Categories::new(schema.levels(at).to_vec(), (0..35).collect()).into()
        }
        ColumnKind::Time => Column::Time(numbers.clone()),
        _ => numbers.clone().into(),
    };
    let table = Table::from_unnamed_columns((0..schema.n_columns()).map(column).collect()).unwrap();
    model.predict(&table).unwrap().labels(0);
    assert_eq!(model.impurity_importance().len(), schema.n_columns());
    let runner = Runner::new();
    _ = model.predict_quantiles(&table, &[0.0, 0.5, 1.0], &runner);
    _ = model.predict_interval(&table, 0.5, &runner);
    _ = model.predict_set(&table, 0.5, &runner);
    let few = table.select(&[0, 4, 6]);
    _ = model.shap_values(&few, &runner);
    _ = model.explain(&few, Default::default(), &runner).map(|found| found.columns(3));
    if schema.n_columns() > 0 {
        _ = model.partial_dependence(&few, 0, &few.column(0), None, &runner);
    }
    _ = boscage_onnx::export(&model, Default::default(), &runner);
    model.to_string();
    model.to_bytes().unwrap();
});
