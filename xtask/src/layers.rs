//! Dependencies between the crates point one way.

use crate::shell::{Result, cargo, read};

/// A crate may depend only on those before it. So sets and metrics know nothing of trees, and the
/// learners nothing of files.
const ORDER: &[&str] = &[
    "boscage-cpu",
    "boscage-index",
    "boscage-data",
    "boscage-metric",
    "boscage-score",
    "boscage-sample",
    "boscage-split",
    "boscage-tree",
    "boscage-ensemble",
    "boscage-boost",
    "boscage-explain",
    "boscage-io",
    "boscage",
    "boscage-survival",
    "boscage-causal",
    "boscage-report",
    "boscage-onnx",
    "boscage-recommend",
    "boscage-cli",
    "boscage-python",
    "boscage-examples",
    "boscage-benches",
    "boscage-study",
];

pub(crate) fn check() -> Result {
    check_tree(&read(&mut cargo(
        "tree --workspace --all-features --edges normal,build --depth 1 --no-dedupe --prefix depth",
    ))?)
}

/// In `tree`, a line `0NAME …` is a member, and the lines `1NAME …` after it are its dependencies.
fn check_tree(tree: &str) -> Result {
    let mut member = "";
    for word in tree.lines().filter_map(|line| line.split_whitespace().next()) {
        match word.split_at(1) {
            ("0", name) => member = name,
            (_, name) if name.starts_with("boscage") && place(name)? >= place(member)? => {
                return Err(format!("{member} may not depend on {name}: see {}", file!()).into());
            }
            _ => {}
        }
    }
    Ok(())
}

fn place(name: &str) -> Result<usize> {
    let place = ORDER.iter().position(|&known| known == name);
    Ok(place.ok_or_else(|| format!("give {name} its place in {}", file!()))?)
}

#[cfg(test)]
mod tests {
    use super::check_tree;

    #[test]
    fn only_dependencies_on_earlier_crates_pass() {
        let tree = "0boscage-index v0.1.0\n1boscage-cpu v0.1.0\n1roaring v0.12.0\n\n0xtask v0.1.0";
        assert!(check_tree(tree).is_ok());

        let error = |tree| check_tree(tree).unwrap_err().to_string();
        assert!(error("0boscage-index v0.1.0\n1boscage-tree v0.1.0").contains("may not depend"));
        assert!(error("0boscage-new v0.1.0\n1boscage-cpu v0.1.0").contains("give boscage-new"));
    }
}
