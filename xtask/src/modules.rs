//! Imports between the modules of the crate `boscage` point one way.

use std::fs;
use std::path::Path;

use crate::shell::{Result, root};

/// A module may import only from those that `lib.rs` declares before it.
pub(crate) fn check() -> Result {
    let source = root().join("crates/boscage/src");
    let lib = fs::read_to_string(source.join("lib.rs"))?;
    let declared =
        |line| str::trim_start_matches(line, "pub ").strip_prefix("mod ")?.strip_suffix(';');
    let order: Vec<&str> = lib.lines().filter_map(declared).collect();
    for (place, module) in order.iter().enumerate() {
        let folder = source.join(module);
        let path = if folder.is_dir() { folder } else { folder.with_extension("rs") };
        check_path(&path, &order[..=place])?;
    }
    Ok(())
}

fn check_path(path: &Path, allowed: &[&str]) -> Result {
    if path.is_dir() {
        return fs::read_dir(path)?.try_for_each(|entry| check_path(&entry?.path(), allowed));
    }
    match forbidden(&fs::read_to_string(path)?, allowed) {
        Some(line) => {
            Err(format!("{} may import only from {allowed:?}: {line}", path.display()).into())
        }
        None => Ok(()),
    }
}

/// The first line of code that names a path in the crate outside the `allowed` modules.
fn forbidden<'a>(code: &'a str, allowed: &[&str]) -> Option<&'a str> {
    let is_allowed =
        |path: &str| allowed.iter().any(|module| path.starts_with(&format!("{module}::")));
    let mut lines = code.lines().filter(|line| !line.trim_start().starts_with("//"));
    lines.find(|line| !line.split("crate::").skip(1).all(is_allowed))
}

#[test]
fn only_imports_from_earlier_modules_pass() {
    let check = |code| forbidden(code, &["error", "model"]);
    assert_eq!(check("use crate::error::Error;\n/// [`crate::Learner`]\n"), None);
    assert!(
        check("use crate::learner::Learner;").is_some() && check("use crate::Model;").is_some()
    );
}
