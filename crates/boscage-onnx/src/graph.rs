//! Putting a graph together. A value is known by its name, which no other has.

use foldhash::HashSet;

use crate::Precision;
use crate::proto::{self, Attribute, Element, Entry, Node, OperatorSet, Tensor, ValueInfo};

const ML: &str = "ai.onnx.ml";

#[derive(Default)]
pub(crate) struct Graph {
    proto: proto::Graph,
    names: HashSet<String>,
}

impl Graph {
    /// `wanted`, followed by as many `_` as make it a name that is still free.
    fn name(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while name.is_empty() || !self.names.insert(name.clone()) {
            name.push('_');
        }
        name
    }

    pub(crate) fn input(&mut self, name: &str, element: Element, width: Option<usize>) -> String {
        let name = self.name(name);
        self.proto.input.push(ValueInfo::new(&name, element, width));
        name
    }

    pub(crate) fn output(
        &mut self,
        name: &str,
        value: &str,
        element: Element,
        width: Option<usize>,
    ) {
        let name = self.name(name);
        self.proto.output.push(ValueInfo::new(&name, element, width));
        self.node("Identity", &[value], Vec::new(), name);
    }

    pub(crate) fn constant(&mut self, mut tensor: Tensor) -> String {
        let name = self.name(&format!("constant/{}", self.proto.initializer.len()));
        tensor.name.clone_from(&name);
        self.proto.initializer.push(tensor);
        name
    }

    /// Applies an operator, and returns its result.
    pub(crate) fn apply<const N: usize>(
        &mut self,
        operator: &str,
        inputs: &[&str],
        attributes: [Attribute; N],
    ) -> String {
        let name = self.name(&format!("{operator}/{}", self.proto.node.len()));
        self.node(operator, inputs, attributes.into(), name.clone());
        name
    }

    /// Applies an operator to a value and a constant.
    pub(crate) fn with(&mut self, operator: &str, value: &str, constant: Tensor) -> String {
        let constant = self.constant(constant);
        self.apply(operator, &[value, &constant], [])
    }

    pub(crate) fn cast(&mut self, value: &str, [from, to]: [Precision; 2]) -> String {
        if from == to {
            return value.into();
        }
        self.apply("Cast", &[value], [Attribute::int("to", Element::from(to) as i64)])
    }

    /// Gives the last operator one more attribute.
    pub(crate) fn add_attribute(&mut self, attribute: Attribute) {
        self.proto.node.last_mut().expect("an operator was applied").attribute.push(attribute);
    }

    fn node(&mut self, operator: &str, inputs: &[&str], attribute: Vec<Attribute>, output: String) {
        let is_ml = matches!(operator, "LabelEncoder" | "TreeEnsemble");
        self.proto.node.push(Node {
            input: inputs.iter().map(|&name| name.into()).collect(),
            output: vec![output],
            op_type: operator.into(),
            attribute,
            domain: if is_ml { ML } else { "" }.into(),
        });
    }

    /// The file, in the oldest versions that have `TreeEnsemble`: those of ONNX 1.16.
    pub(crate) fn finish(self, metadata_props: Vec<Entry>) -> proto::Model {
        let operators =
            |(domain, version): (&str, i64)| OperatorSet { domain: domain.into(), version };
        proto::Model {
            ir_version: 10,
            producer_name: "boscage".into(),
            producer_version: env!("CARGO_PKG_VERSION").into(),
            graph: proto::Graph { name: "boscage".into(), ..self.proto },
            opset_import: [("", 21), (ML, 5)].map(operators).into(),
            metadata_props,
        }
    }
}
