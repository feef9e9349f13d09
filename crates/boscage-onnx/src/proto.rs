//! The messages of `onnx.proto` that are written here, with only the fields that are set.

use prost::Message;

use crate::Precision;

#[derive(Message)]
pub(crate) struct Model {
    #[prost(int64, tag = 1)]
    pub(crate) ir_version: i64,
    #[prost(string, tag = 2)]
    pub(crate) producer_name: String,
    #[prost(string, tag = 3)]
    pub(crate) producer_version: String,
    #[prost(message, required, tag = 7)]
    pub(crate) graph: Graph,
    #[prost(message, repeated, tag = 8)]
    pub(crate) opset_import: Vec<OperatorSet>,
    #[prost(message, repeated, tag = 14)]
    pub(crate) metadata_props: Vec<Entry>,
}

#[derive(Message)]
pub(crate) struct OperatorSet {
    #[prost(string, required, tag = 1)]
    pub(crate) domain: String,
    #[prost(int64, tag = 2)]
    pub(crate) version: i64,
}

#[derive(Message)]
pub(crate) struct Entry {
    #[prost(string, tag = 1)]
    pub(crate) key: String,
    #[prost(string, tag = 2)]
    pub(crate) value: String,
}

#[derive(Message)]
pub(crate) struct Graph {
    #[prost(message, repeated, tag = 1)]
    pub(crate) node: Vec<Node>,
    #[prost(string, tag = 2)]
    pub(crate) name: String,
    #[prost(message, repeated, tag = 5)]
    pub(crate) initializer: Vec<Tensor>,
    #[prost(message, repeated, tag = 11)]
    pub(crate) input: Vec<ValueInfo>,
    #[prost(message, repeated, tag = 12)]
    pub(crate) output: Vec<ValueInfo>,
}

#[derive(Message)]
pub(crate) struct Node {
    #[prost(string, repeated, tag = 1)]
    pub(crate) input: Vec<String>,
    #[prost(string, repeated, tag = 2)]
    pub(crate) output: Vec<String>,
    #[prost(string, tag = 4)]
    pub(crate) op_type: String,
    #[prost(message, repeated, tag = 5)]
    pub(crate) attribute: Vec<Attribute>,
    #[prost(string, tag = 7)]
    pub(crate) domain: String,
}

#[derive(Message)]
pub(crate) struct Attribute {
    #[prost(string, tag = 1)]
    name: String,
    #[prost(int64, optional, tag = 3)]
    i: Option<i64>,
    #[prost(message, optional, tag = 5)]
    t: Option<Tensor>,
    /// `int64` in the standard. Numbers that are not negative have the same bytes in either.
    #[prost(uint32, repeated, tag = 8)]
    ints: Vec<u32>,
    #[prost(string, repeated, tag = 9)]
    strings: Vec<String>,
    #[prost(int32, tag = 20)]
    kind: i32,
}

impl Attribute {
    pub(crate) fn int(name: &str, value: i64) -> Self {
        Self { name: name.into(), i: Some(value), kind: 2, ..Self::default() }
    }

    pub(crate) fn tensor(name: &str, value: Tensor) -> Self {
        Self { name: name.into(), t: Some(value), kind: 4, ..Self::default() }
    }

    pub(crate) fn ints(name: &str, ints: Vec<u32>) -> Self {
        Self { name: name.into(), ints, kind: 7, ..Self::default() }
    }

    pub(crate) fn strings(name: &str, strings: Vec<String>) -> Self {
        Self { name: name.into(), strings, kind: 8, ..Self::default() }
    }
}

/// `TensorProto.DataType`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Element {
    Float = 1,
    Uint8 = 2,
    Int64 = 7,
    String = 8,
    Bool = 9,
    Double = 11,
}

impl From<Precision> for Element {
    fn from(precision: Precision) -> Self {
        if precision == Precision::Double { Self::Double } else { Self::Float }
    }
}

#[derive(Message)]
pub(crate) struct Tensor {
    #[prost(uint64, repeated, tag = 1)]
    dims: Vec<u64>,
    #[prost(int32, tag = 2)]
    data_type: i32,
    #[prost(string, repeated, tag = 6)]
    string_data: Vec<String>,
    #[prost(string, tag = 8)]
    pub(crate) name: String,
    #[prost(bytes, tag = 9)]
    raw_data: Vec<u8>,
}

impl Tensor {
    /// A vector of elements of `N` little-endian bytes each.
    pub(crate) fn of<const N: usize>(
        element: Element,
        values: impl Iterator<Item = [u8; N]>,
    ) -> Self {
        let raw_data = values.collect::<Vec<_>>().into_flattened();
        let dims = vec![(raw_data.len() / N) as u64];
        Self { dims, data_type: element as i32, raw_data, ..Self::default() }
    }

    pub(crate) fn numbers(precision: Precision, values: impl IntoIterator<Item = f64>) -> Self {
        let values = values.into_iter();
        match precision {
            Precision::Double => Self::of(Element::Double, values.map(f64::to_le_bytes)),
            Precision::Single => Self::of(Element::Float, values.map(|v| (v as f32).to_le_bytes())),
        }
    }

    pub(crate) fn integers(values: impl IntoIterator<Item = i64>) -> Self {
        Self::of(Element::Int64, values.into_iter().map(i64::to_le_bytes))
    }

    pub(crate) fn texts(string_data: Vec<String>) -> Self {
        let dims = vec![string_data.len() as u64];
        Self { dims, data_type: Element::String as i32, string_data, ..Self::default() }
    }

    pub(crate) fn shaped(self, dims: &[usize]) -> Self {
        Self { dims: dims.iter().map(|&dim| dim as u64).collect(), ..self }
    }
}

#[derive(Message)]
pub(crate) struct ValueInfo {
    #[prost(string, tag = 1)]
    name: String,
    #[prost(message, required, tag = 2)]
    kind: Type,
}

impl ValueInfo {
    /// A vector with an element for each row, or a matrix if it has a width.
    pub(crate) fn new(name: &str, element: Element, width: Option<usize>) -> Self {
        let rows = Dimension { dim_value: 0, dim_param: "rows".into() };
        let columns =
            width.map(|width| Dimension { dim_value: width as u64, dim_param: String::new() });
        let shape = Shape { dim: [rows].into_iter().chain(columns).collect() };
        let tensor_type = TensorType { elem_type: element as i32, shape };
        Self { name: name.into(), kind: Type { tensor_type } }
    }
}

#[derive(Message)]
struct Type {
    #[prost(message, required, tag = 1)]
    tensor_type: TensorType,
}

#[derive(Message)]
struct TensorType {
    #[prost(int32, tag = 1)]
    elem_type: i32,
    #[prost(message, required, tag = 2)]
    shape: Shape,
}

#[derive(Message)]
struct Shape {
    #[prost(message, repeated, tag = 1)]
    dim: Vec<Dimension>,
}

#[derive(Message)]
struct Dimension {
    #[prost(uint64, tag = 1)]
    dim_value: u64,
    #[prost(string, tag = 2)]
    dim_param: String,
}
