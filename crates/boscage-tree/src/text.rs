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
}

impl<R: Rule, L: Leaves> DecisionTree<R, L> {
    /// The tree as text, with the names of `schema`.
    pub fn text<'a>(&'a self, schema: &'a Schema) -> TreeText<'a, R, L> {
        TreeText { tree: self, schema, outputs: vec![], with_missing: None, max_depth: usize::MAX }
    }
}

/// A node that is shown.
struct Line {
    node: NodeId,
    depth: usize,
    /// The split above it, and which branch it is.
    from: Option<(usize, usize)>,
    is_last: bool,
    totals: String,
}

/// All the leaves below a node, added up.
struct Totals {
    line: usize,
    n_leaves: usize,
    weight: f64,
    sums: Vec<f64>,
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

    /// The nodes to show, in order. A node's totals are known once all below it have been seen.
    fn lines(&self, n_rows: impl Fn(NodeId) -> usize) -> Vec<Line> {
        let (tree, totals) = (self.tree, String::new);
        let mut to_come =
            vec![Line { node: tree.root(), depth: 0, from: None, is_last: true, totals: totals() }];
        let (mut lines, mut path) = (Vec::new(), Vec::new());
        while let Some(line @ Line { node, depth, .. }) = to_come.pop() {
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
                let (from, is_last) = (Some((split, branch)), from_end == 0);
                to_come.push(Line { node, depth: depth + 1, from, is_last, totals: totals() });
            }
        }
        self.close_down_to(0, &mut path, &mut lines);
        lines
    }

    fn close_down_to(&self, depth: usize, path: &mut Vec<Totals>, lines: &mut [Line]) {
        while path.len() > depth
            && let Some(totals) = path.pop()
        {
            let line = &mut lines[totals.line];
            let described = self.tree.leaves().describe(line.node.leaf().unwrap_or(0), self.schema);
            line.totals = match described {
                None => format!(": {}", self.prediction(&totals)),
                Some(words) if line.node.leaf().is_some() => format!(": {words}"),
                Some(_) => String::new(),
            };
            if line.depth == self.max_depth && line.node.split().is_some() {
                line.totals += &format!(" [{} leaves below]", totals.n_leaves);
            }
            if let Some(parent) = path.last_mut() {
                parent.n_leaves += totals.n_leaves;
                parent.weight += totals.weight;
                parent.sums.iter_mut().zip(totals.sums).for_each(|(sum, term)| *sum += term);
            }
        }
    }

    fn prediction(&self, totals: &Totals) -> String {
        let mut values = totals.sums.iter().map(|sum| sum / totals.weight);
        if self.outputs.is_empty() {
            return values.map(number).collect::<Vec<_>>().join(", ");
        }
        let of_output = |&(name, classes): &(&str, &[String])| match classes {
            [] => format!("{name} {}", values.next().map(number).unwrap_or_default()),
            _ if self.outputs.len() == 1 => shares(classes, &mut values),
            _ => format!("{name}: {}", shares(classes, &mut values)),
        };
        self.outputs.iter().map(of_output).collect::<Vec<_>>().join("; ")
    }
}

impl<R: Rule, L: Leaves> fmt::Display for TreeText<'_, R, L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (tree, covers) = (self.tree, self.tree.split_covers());
        let n_rows = |node: NodeId| match node.leaf() {
            Some(leaf) => tree.leaf_cover(leaf).n_rows,
            None => covers[node.to_bits() as usize].n_rows,
        };
        let mut missing = MissingValues::new(self.schema.n_features(), self.with_missing);
        let mut margin = Vec::new();
        for Line { node, depth, from, is_last, totals } in self.lines(n_rows) {
            let rows = format!("{} row{}", n_rows(node), if n_rows(node) == 1 { "" } else { "s" });
            let Some((split, branch)) = from else {
                writeln!(f, "{rows}{}", Escaped(&totals))?;
                continue;
            };
            margin.truncate(depth - 1);
            margin.iter().take(Self::MAX_INDENT).try_for_each(|part: &&str| f.write_str(part))?;
            margin.push(if is_last { "   " } else { "│  " });
            f.write_str(if is_last { "└─ " } else { "├─ " })?;
            if depth > Self::MAX_INDENT {
                write!(f, "[depth {depth}] ")?;
            }
            let test =
                missing.describe(tree.rule(split), branch, depth, self.schema, tree.tables());
            writeln!(f, "{} ({rows}){}", Escaped(&test), Escaped(&totals))?;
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

/// The largest shares with their classes. Only a share of 0 or 1 is shown as such.
fn shares(classes: &[String], values: impl Iterator<Item = f64>) -> String {
    const SHOWN: usize = 4;
    let mut shares: Vec<_> = classes.iter().zip(values).filter(|(_, share)| *share > 0.0).collect();
    shares.sort_by(|a, b| b.1.total_cmp(&a.1));
    let describe = |&(class, share): &(&String, f64)| match (100.0 * share).round() {
        0.0 => format!("{class} <1%"),
        100.0 if shares.len() > 1 => format!("{class} >99%"),
        percent => format!("{class} {percent}%"),
    };
    let mut shown: Vec<_> = shares.iter().take(SHOWN).map(describe).collect();
    if shares.len() > SHOWN {
        shown.push(format!("and {} more", shares.len() - SHOWN));
    }
    shown.join(", ")
}

/// Six significant digits, or all before the point if there are more.
fn number(value: f64) -> String {
    let rounded = format!("{value:.5e}").parse().unwrap_or(value);
    let shown = if value.abs() >= 1e5 && value.abs() < 1e15 { value.round() } else { rounded };
    format!("{shown:?}").trim_end_matches(".0").into()
}

/// Text that cannot break a line, drive a terminal or reverse what follows it.
struct Escaped<'a>(&'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| {
            if c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
                write!(f, "{}", c.escape_default())
            } else {
                f.write_char(c)
            }
        })
    }
}
