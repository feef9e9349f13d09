//! A drawing in Graphviz's language.

use super::{Card, Drawing};
use crate::colour::Colour;

impl Drawing {
    /// The tree in the DOT language, for Graphviz to lay out.
    pub fn dot(&self) -> String {
        let (grey, ink) = (Colour::GREY, Colour::INK);
        let cards = self.cards.iter().enumerate().map(|(number, card)| statements(number, card));
        format!(
            r#"digraph tree {{
  graph [rankdir=LR, ordering=out, nodesep=0.12];
  node [shape=box, style="filled,rounded", color="{grey}", fontcolor="{ink}", fontname=Helvetica, fontsize=11];
  edge [arrowhead=none, color="{grey}"];
{}}}
"#,
            cards.collect::<String>()
        )
    }
}

fn statements(number: usize, Card { parent, lines, fill, stroke, is_cut, .. }: &Card) -> String {
    let label: String = lines.iter().map(|line| escape(&line.text) + r"\l").collect();
    let style = if *is_cut { r#", style="filled,rounded,dashed""# } else { "" };
    let edge = parent.map(|parent| format!("  {parent} -> {number} [penwidth={stroke}];\n"));
    let edge = edge.unwrap_or_default();
    format!("  {number} [label=\"{label}\", fillcolor=\"{fill}\"{style}];\n{edge}")
}

/// Even between quotes, Graphviz reads `\N` as the node's name and `&lt;` as an entity.
fn escape(text: &str) -> String {
    text.replace('\\', r"\\").replace('"', r#"\""#).replace('&', "&amp;")
}
