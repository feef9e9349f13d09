//! From the sums of the trees' predictions to the graph's outputs.

use boscage::ensemble::Aggregation;
use boscage::learner::Isolation;
use boscage::model::Decision;
use boscage::{ColumnKind, Link, Model, Output, Task};
use serde_json::json;

use crate::Precision;
use crate::graph::Graph;
use crate::proto::{Attribute, Element, Entry, Tensor};

/// `precisions` are those of the sums, and of the numbers that come out.
pub(crate) fn declare(graph: &mut Graph, model: &Model, sums: &str, precisions: [Precision; 2]) {
    let ([inner, outer], outputs) = (precisions, model.outputs());
    let number = |value| Tensor::numbers(inner, [value]).shaped(&[]);
    let numbers = |graph: &mut Graph, name: &str, value: &str, width| {
        let value = graph.cast(value, precisions);
        graph.output(name, &value, outer.into(), width);
    };
    let sums = match model.forest().aggregation() {
        Aggregation::Mean => graph.with("Div", sums, number(model.forest().total_weight())),
        Aggregation::Sum { base_score } => {
            graph.with("Add", sums, Tensor::numbers(inner, base_score.iter().copied()))
        }
    };
    let means = match model.link() {
        Link::Identity => sums,
        Link::Custom(_) => unreachable!("it was refused"),
        Link::Log => graph.apply("Exp", &[&sums], []),
        Link::Softmax => graph.apply("Softmax", &[&sums], [Attribute::int("axis", 1)]),
        Link::Logit => {
            let pair = graph.with("Mul", &sums, Tensor::numbers(inner, [0.0, 1.0]));
            graph.apply("Softmax", &[&pair], [Attribute::int("axis", 1)])
        }
    };
    let means = model.calibration().into_iter().fold(means, |shares, calibration| {
        let lifted = graph.with("Add", &shares, number(calibration.floor));
        let logs = graph.apply("Log", &[&lifted], []);
        let logs = graph.with("Mul", &logs, number(calibration.power));
        let logs =
            graph.with("Add", &logs, Tensor::numbers(inner, calibration.offsets.iter().copied()));
        graph.apply("Softmax", &[&logs], [Attribute::int("axis", 1)])
    });
    if model.task() == Task::Classification {
        let mut end = 0;
        for output in outputs {
            let suffix =
                if outputs.len() == 1 { String::new() } else { format!("_{}", output.name) };
            let start = end;
            end += output.classes.len() as i64;
            let [start, end, axis] =
                [start, end, 1].map(|at| graph.constant(Tensor::integers([at])));
            let shares = graph.apply("Slice", &[&means, &start, &end, &axis], []);
            let along_rows = [Attribute::int("axis", 1), Attribute::int("keepdims", 0)];
            let worth = worth(graph, &shares, model.decision(), output.classes.len(), inner);
            let (class, (element, labels)) =
                (graph.apply("ArgMax", &[&worth], along_rows), labels(output));
            let labels = graph.constant(labels);
            let label = graph.apply("Gather", &[&labels, &class], []);
            graph.output(&format!("prediction{suffix}"), &label, element, None);
            numbers(graph, &format!("probabilities{suffix}"), &shares, Some(output.classes.len()));
        }
    } else if outputs.len() > 1 {
        numbers(graph, "prediction", &means, Some(outputs.len()));
    } else {
        let mean = graph.with("Squeeze", &means, Tensor::integers([1]));
        let Some(isolation) = model.isolation() else {
            return numbers(graph, "prediction", &mean, None);
        };
        let score = score(graph, &mean, isolation, number);
        numbers(graph, "prediction", &score, None);
        // Many rows may score just the threshold, and a runtime's rounding must not lift them over.
        let margin = if inner == Precision::Double { 1e-13 } else { 2e-6 };
        let is_outlier = graph.with("Greater", &score, number(isolation.threshold + margin));
        graph.output("outlier", &is_outlier, Element::Bool, None);
    }
}

/// Numbers of which the greatest in each row is that of the class which [`Decision::of`] picks.
fn worth(
    graph: &mut Graph,
    shares: &str,
    decision: &Decision,
    n_classes: usize,
    precision: Precision,
) -> String {
    let mut worth = shares.to_owned();
    if let Some(costs) = &decision.costs {
        let most = costs.iter().copied().fold(0.0, f64::max);
        // A power of two scales them to at most 1, and rounds nothing.
        let scale = 0.5_f64.powi(most.log2().ceil() as i32);
        worth = graph.with(
            "Mul",
            shares,
            Tensor::numbers(precision, costs.iter().map(|cost| cost * scale)),
        );
    }
    let Some((class, threshold)) = decision.threshold else { return worth };
    let only = |own: f64| {
        Tensor::numbers(precision, (0..n_classes).map(|at| if at == class { own } else { 0.0 }))
    };
    let is_reached = graph.with("GreaterOrEqual", shares, only(threshold));
    let [up, down] = [2.0, -2.0].map(|change| graph.with("Add", &worth, only(change)));
    graph.apply("Where", &[&is_reached, &up, &down], [])
}

/// What [`Isolation::score`] makes of a mean path length.
fn score(
    graph: &mut Graph,
    length: &str,
    isolation: Isolation,
    number: impl Fn(f64) -> Tensor,
) -> String {
    let halvings = match isolation.usual_length() {
        // Every path is then of length 0.
        0.0 => graph.with("Add", length, number(1.0)),
        usual => graph.with("Div", length, number(usual)),
    };
    let half = graph.constant(number(0.5));
    graph.apply("Pow", &[&half, &halvings], [])
}

/// The labels in the type that suits them: booleans, whole numbers, other numbers or text.
fn labels(Output { kind, classes, class_values, .. }: &Output) -> (Element, Tensor) {
    let has_values = class_values.len() == classes.len();
    // The text has all the digits of an id that a double would round.
    let whole = |(label, &value): (&String, &f64)| {
        let is_whole = value.fract() == 0.0 && value.abs() < i64::MAX as f64;
        label.parse().ok().filter(|&id| id as f64 == value).or(is_whole.then_some(value as i64))
    };
    let wholes: Option<Vec<i64>> = classes.iter().zip(class_values).map(whole).collect();
    match (kind, wholes) {
        (ColumnKind::Boolean, _) if has_values => {
            let flags = class_values.iter().map(|&value| [u8::from(value != 0.0)]);
            (Element::Bool, Tensor::of(Element::Bool, flags))
        }
        (ColumnKind::Numeric, Some(wholes)) if has_values => {
            (Element::Int64, Tensor::integers(wholes))
        }
        (ColumnKind::Numeric, None) if has_values => {
            (Element::Double, Tensor::numbers(Precision::Double, class_values.iter().copied()))
        }
        _ => (Element::String, Tensor::texts(classes.clone())),
    }
}

/// What a server needs to order the columns of a matrix and to name the probabilities, as JSON.
pub(crate) fn metadata(model: &Model) -> Vec<Entry> {
    let (schema, outputs) = (model.schema(), model.outputs());
    let entries = [
        ("columns", (0..schema.n_columns()).map(|column| json!(schema.name(column))).collect()),
        ("zones", (0..schema.n_columns()).map(|at| json!(schema.meaning(at).zone)).collect()),
        ("targets", outputs.iter().map(|output| json!(output.name)).collect()),
        ("classes", outputs.iter().map(|output| json!(output.classes)).collect()),
    ];
    let entry =
        |(key, list): (&str, serde_json::Value)| Entry { key: key.into(), value: list.to_string() };
    entries.map(entry).into()
}
