//! The files of a release, for this machine's system and processor, in `dist`.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::python;
use crate::shell::{Result, read, root, run};

/// The oldest glibc that a Linux build runs on: that of RHEL 8 and Debian 10.
const GLIBC_MINOR: u32 = 28;
const IS_LINUX: bool = cfg!(target_os = "linux");

pub(crate) fn wheel() -> Result<PathBuf> {
    let mut build = tool("maturin")?;
    build.args(["build", "--release", "--locked"]);
    if IS_LINUX {
        build.args(["--zig", "--compatibility", &format!("manylinux_2_{GLIBC_MINOR}")]);
    }
    build_into("wheel", &mut build)
}

pub(crate) fn sdist() -> Result<PathBuf> {
    build_into("sdist", tool("maturin")?.arg("sdist"))
}

/// Builds the command as one program that needs no Python, and archives it in `dist/cli`.
pub(crate) fn binary() -> Result<PathBuf> {
    let host = read(Command::new("rustc").args(["--print", "host-tuple"]))?.trim().to_owned();
    let (program, task, target) = if IS_LINUX {
        ("cargo-zigbuild", "zigbuild", format!("{host}.2.{GLIBC_MINOR}"))
    } else {
        ("cargo", "build", host.clone())
    };
    // The wheel has other linker settings, so in one folder each build would undo the other.
    let target_dir = root().join("target/cli");
    run(tool(program)?
        .args([task, "--release", "--locked", "--package", "boscage-cli", "--target", &target])
        .env("CARGO_TARGET_DIR", &target_dir)
        .env("CARGO_PROFILE_RELEASE_STRIP", "true"))?;

    let (built, name) = (target_dir.join(&host).join("release"), format!("boscage{EXE_SUFFIX}"));
    let licences = ["LICENSE-APACHE", "LICENSE-MIT"];
    for licence in licences {
        fs::copy(root().join(licence), built.join(licence))?;
    }
    let archive = emptied("cli")?.join(format!("boscage-{host}.tar.gz"));
    let mut tar = tool("python")?;
    run(tar
        .args(["-m", "tarfile", "-c"])
        .arg(archive)
        .arg(&name)
        .args(licences)
        .current_dir(&built))?;
    Ok(built.join(name))
}

/// Runs maturin, and gives the one file that it writes.
fn build_into(name: &str, maturin: &mut Command) -> Result<PathBuf> {
    let folder = emptied(name)?;
    run(maturin.arg("--out").arg(&folder))?;
    Ok(fs::read_dir(folder)?.next().ok_or("maturin wrote no file")??.path())
}

/// A folder of `dist`, without the files of any earlier version.
fn emptied(name: &str) -> Result<PathBuf> {
    let folder = root().join("dist").join(name);
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

/// A program at the root, with the environment of the build tools first on its `PATH`.
fn tool(program: &str) -> Result<Command> {
    let python = python::environment("dist", 11, "xtask/requirements-dist.txt")?;
    let tools = python.parent().map(Path::to_path_buf);
    let path = std::env::var_os("PATH").unwrap_or_default();
    let path = std::env::join_paths(tools.into_iter().chain(std::env::split_paths(&path)))?;
    let mut command = Command::new(program);
    command.env("PATH", path).current_dir(root());
    Ok(command)
}
