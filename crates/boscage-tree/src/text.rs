//! A tree as text.

use std::fmt::{self, Write};

use boscage_data::{Row, Schema};
use boscage_split::Rule;

use crate::{DecisionTree, Leaves, NodeId, Tree};

/// A tree that is ready to print, a line for each node:
///
/// ```text
/// 14 rows: yes 64%, no 36%
/// ├─ outlook is overcast (4 rows): yes 100%
/// ├─ outlook is rainy (5 rows): yes 60%, no 40% [2 leaves below]
/// └─ outlook is sunny (5 rows): no 60%, yes 40% [2 leaves below]
/// ```
///
/// Rows are the distinct ones in the tree's bag; shares and means follow their weights. The
/// likeliest class comes first. A branch that no training row took is not shown. Control characters
/// in names are escaped.
pub struct TreeText<'a, R: Rule, L> {
    tree: &'a DecisionTree<R, L>,
    schema: &'a Schema,
    outputs: Vec<(&'a str, &'a [String])>,
    with_missing: Option<&'a [usize]>,
    max_depth: usize,
    /// What stands between a label and its share.
    gap: &'static str,
}

impl<R: Rule, L: Leaves> DecisionTree<R, L> {
    /// The tree as text, with the names of `schema`.
    pub fn text<'a>(&'a self, schema: &'a Schema) -> TreeText<'a, R, L> {
        TreeText {
            tree: self,
            schema,
            outputs: vec![],
            with_missing: None,
            max_depth: usize::MAX,
            gap: " ",
        }
    }
}

/// A node as the text and the drawings show it. Its words are [`Escaped`].
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct NodeText {
    /// The number of splits above it.
    pub depth: usize,
    /// Whether it is the last of its parent's children.
    pub is_last: bool,
    /// Which of its parent's rows come here, such as `Age <= 9.5`; empty for the root.
    pub test: String,
    /// The number of distinct training rows that reached it.
    pub n_rows: usize,
    /// The number of leaves below it; 0 for a leaf.
    pub n_below: usize,
    /// What it predicts, such as `yes 60%, no 40%`; empty for a split above leaves that read the row.
    pub prediction: String,
    /// The numbers of the first output that `prediction` gives, with their places: the largest
    /// shares, or the one value.
    pub values: Vec<(usize, f64)>,
}

impl NodeText {
    /// Its rows in words, such as `14 rows`.
    pub fn rows(&self) -> String {
        format!("{} row{}", self.n_rows, if self.n_rows == 1 { "" } else { "s" })
    }

    /// What is lost if the tree is cut here, such as `5 leaves below`.
    pub fn below(&self) -> String {
        format!("{} leaves below", self.n_below)
    }
}

/// A node that is shown.
struct Line {
    node: NodeId,
    /// The split above it, and which branch it is.
    from: Option<(usize, usize)>,
    text: NodeText,
}

/// All the leaves below a node, added up.
struct Totals {
    line: usize,
    n_leaves: usize,
    weight: f64,
    sums: Vec<f64>,
}

impl Totals {
    fn means(&self) -> impl Iterator<Item = f64> {
        self.sums.iter().map(|sum| sum / self.weight)
    }
}

impl<'a, R: Rule, L: Leaves> TreeText<'a, R, L> {
    /// Lines are indented no further than this, or a deep tree's text would grow as its depth squared.
    const MAX_INDENT: usize = 24;

    /// Names the next output and its classes, of which a number has none. Without this, a
    /// prediction is shown as a list of numbers.
    #[must_use]
    pub fn output(mut self, name: &'a str, classes: &'a [String]) -> Self {
        self.outputs.push((name, classes));
        self
    }

    /// Says where missing values go only for these features, given in rising order.
    #[must_use]
    pub fn with_missing(self, features: &'a [usize]) -> Self {
        Self { with_missing: Some(features), ..self }
    }

    /// Shows no node below this many splits.
    #[must_use]
    pub fn max_depth(self, max_depth: usize) -> Self {
        Self { max_depth, ..self }
    }

    /// Puts a colon after each label, as in `1: 74%`, for predictions that get a line of their own.
    #[must_use]
    pub fn with_colons(self) -> Self {
        Self { gap: ": ", ..self }
    }

    /// The nodes that are shown, depth first: each split, then its children in order.
    pub fn nodes(&self) -> impl Iterator<Item = NodeText> + use<'a, R, L> {
        let (tree, schema) = (self.tree, self.schema);
        let mut missing = MissingValues::new(schema.n_features(), self.with_missing);
        self.lines().into_iter().map(move |Line { from, mut text, .. }| {
            if let Some((split, branch)) = from {
                let rule = tree.rule(split);
                let test = missing.describe(rule, branch, text.depth, schema, tree.tables());
                text.test = Escaped(&test).to_string();
            }
            text
        })
    }

    /// The nodes without their tests. A node's totals are known once all below it have been seen.
    fn lines(&self) -> Vec<Line> {
        let (tree, covers) = (self.tree, self.tree.split_covers());
        let n_rows = |node: NodeId| match node.leaf() {
            Some(leaf) => tree.leaf_cover(leaf).n_rows,
            None => covers[node.to_bits() as usize].n_rows,
        };
        let new_line = |node, from, depth, is_last| {
            let text = NodeText { depth, is_last, n_rows: n_rows(node), ..NodeText::default() };
            Line { node, from, text }
        };
        let mut to_come = vec![new_line(tree.root(), None, 0, true)];
        let (mut lines, mut path) = (Vec::new(), Vec::new());
        while let Some(line) = to_come.pop() {
            let (node, depth) = (line.node, line.text.depth);
            self.close_down_to(depth, &mut path, &mut lines);
            if depth <= self.max_depth {
                let sums = vec![0.0; tree.width()];
                path.push(Totals { line: lines.len(), n_leaves: 0, weight: 0.0, sums });
                lines.push(line);
            }
            if let (Some(leaf), Some(totals)) = (node.leaf(), path.last_mut()) {
                let weight = tree.leaf_cover(leaf).weight;
                tree.add_prediction(leaf, &AllMissing, weight, &mut totals.sums);
                totals.n_leaves += 1;
                totals.weight += weight;
            }
            let Some(split) = node.split() else { continue };
            let children = tree.children(split).iter().copied().enumerate().rev();
            for (from_end, (branch, node)) in children.filter(|&(_, n)| n_rows(n) > 0).enumerate() {
                to_come.push(new_line(node, Some((split, branch)), depth + 1, from_end == 0));
            }
        }
        self.close_down_to(0, &mut path, &mut lines);
        lines
    }

    fn close_down_to(&self, depth: usize, path: &mut Vec<Totals>, lines: &mut [Line]) {
        while path.len() > depth
            && let Some(totals) = path.pop()
        {
            let Line { node, text, .. } = &mut lines[totals.line];
            match self.tree.leaves().describe(node.leaf().unwrap_or(0), self.schema) {
                None => {
                    text.prediction = Escaped(&self.prediction(&totals)).to_string();
                    text.values = match self.outputs.first() {
                        Some((_, classes @ [_, ..])) => largest(totals.means(), classes.len()).0,
                        _ => totals.means().enumerate().take(1).collect(),
                    };
                }
                Some(words) if node.leaf().is_some() => {
                    text.prediction = Escaped(&words).to_string()
                }
                Some(_) => {}
            }
            text.n_below = node.split().map_or(0, |_| totals.n_leaves);
            if let Some(parent) = path.last_mut() {
                parent.n_leaves += totals.n_leaves;
                parent.weight += totals.weight;
                parent.sums.iter_mut().zip(totals.sums).for_each(|(sum, term)| *sum += term);
            }
        }
    }

    fn prediction(&self, totals: &Totals) -> String {
        let (mut values, gap) = (totals.means(), self.gap);
        if self.outputs.is_empty() {
            return values.map(number).collect::<Vec<_>>().join(", ");
        }
        let of_output = |&(name, classes): &(&str, &[String])| match classes {
            [] => format!("{name}{gap}{}", values.next().map(number).unwrap_or_default()),
            _ if self.outputs.len() == 1 => shares(classes, gap, &mut values),
            _ => format!("{name}: {}", shares(classes, gap, &mut values)),
        };
        self.outputs.iter().map(of_output).collect::<Vec<_>>().join("; ")
    }
}

impl<R: Rule, L: Leaves> fmt::Display for TreeText<'_, R, L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut margin = Vec::new();
        for node @ NodeText { depth, is_last, .. } in self.nodes() {
            if depth == 0 {
                f.write_str(&node.rows())?;
            } else {
                margin.truncate(depth - 1);
                margin
                    .iter()
                    .take(Self::MAX_INDENT)
                    .try_for_each(|part: &&str| f.write_str(part))?;
                margin.push(if is_last { "   " } else { "│  " });
                f.write_str(if is_last { "└─ " } else { "├─ " })?;
                if depth > Self::MAX_INDENT {
                    write!(f, "[depth {depth}] ")?;
                }
                write!(f, "{} ({})", node.test, node.rows())?;
            }
            if !node.prediction.is_empty() {
                write!(f, ": {}", node.prediction)?;
            }
            if depth == self.max_depth && node.n_below > 0 {
                write!(f, " [{}]", node.below())?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

/// Which features may be missing in the node being printed.
struct MissingValues {
    may_be_missing: Vec<bool>,
    /// Features whose missing values went another way, with the depth at which they did.
    gone: Vec<(usize, usize)>,
}

impl MissingValues {
    fn new(n_features: usize, with_missing: Option<&[usize]>) -> Self {
        let has_any = |at| with_missing.is_none_or(|features| features.binary_search(&at).is_ok());
        Self { may_be_missing: (0..n_features).map(has_any).collect(), gone: Vec::new() }
    }

    /// Steps to a branch at `depth`, and describes it without a word on values that cannot come.
    fn describe<R: Rule>(
        &mut self,
        rule: &R,
        branch: usize,
        depth: usize,
        schema: &Schema,
        tables: &R::Tables,
    ) -> String {
        while let Some((feature, _)) = self.gone.pop_if(|(_, since)| *since >= depth) {
            self.may_be_missing[feature] = true;
        }
        let test = rule.describe(branch, schema, tables);
        let mut features = rule.features();
        let (Some(feature), None) = (features.next(), features.next()) else { return test };
        match (self.may_be_missing[feature], rule.branch(&AllMissing, tables) == branch) {
            (false, true) => return test.strip_suffix(" or missing").unwrap_or(&test).into(),
            (true, false) => {
                self.may_be_missing[feature] = false;
                self.gone.push((feature, depth));
            }
            _ => {}
        }
        test
    }
}

struct AllMissing;

impl Row for AllMissing {
    fn value(&self, _feature: usize) -> f64 {
        f64::NAN
    }
}

/// The few largest of the next shares, with their classes, and how many others are above 0.
fn largest(values: impl Iterator<Item = f64>, n_classes: usize) -> (Vec<(usize, f64)>, usize) {
    const SHOWN: usize = 4;
    let shares = values.take(n_classes).enumerate().filter(|(_, share)| *share > 0.0);
    let mut shares: Vec<_> = shares.collect();
    shares.sort_by(|a, b| b.1.total_cmp(&a.1));
    (shares.iter().copied().take(SHOWN).collect(), shares.len().saturating_sub(SHOWN))
}

/// The largest shares with their classes. Only a share of 0 or 1 is shown as such.
fn shares(classes: &[String], gap: &str, values: impl Iterator<Item = f64>) -> String {
    let (shares, n_more) = largest(values, classes.len());
    let describe = |&(class, share): &(usize, f64)| match (100.0 * share).round() {
        0.0 => format!("{}{gap}<1%", classes[class]),
        100.0 if shares.len() > 1 => format!("{}{gap}>99%", classes[class]),
        percent => format!("{}{gap}{percent}%", classes[class]),
    };
    let more = (n_more > 0).then(|| format!("and {n_more} more"));
    shares.iter().map(describe).chain(more).collect::<Vec<_>>().join(", ")
}

/// Six significant digits, or all before the point if there are more.
fn number(value: f64) -> String {
    let rounded = format!("{value:.5e}").parse().unwrap_or(value);
    let shown = if value.abs() >= 1e5 && value.abs() < 1e15 { value.round() } else { rounded };
    format!("{shown:?}").trim_end_matches(".0").into()
}

/// Text that cannot break a line, drive a terminal, reverse what follows it or be refused by XML.
#[derive(Clone, Copy, Debug)]
pub struct Escaped<'a>(pub &'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| {
            let moves_text = matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
            if c.is_control() || moves_text || matches!(c, '\u{fffe}' | '\u{ffff}') {
                write!(f, "{}", c.escape_default())
            } else {
                f.write_char(c)
            }
        })
    }
}
