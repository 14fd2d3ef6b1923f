//! What the tests of the library and of the command line share.

use std::fs;
use std::path::{Path, PathBuf};

/// Asserts a snapshot in the top-level `snapshots` folder.
macro_rules! snapshot {
    ($name:expr, $text:expr) => {
        insta::with_settings!(
            {snapshot_path => "../../snapshots", prepend_module_to_snapshot => false, omit_expression => true},
            { insta::assert_snapshot!($name, $text.to_string()) }
        )
    };
}

pub(crate) fn fixture_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

pub(crate) fn fixture(name: &str) -> String {
    fs::read_to_string(fixture_path(name)).unwrap()
}

/// The name and text of each fixture in a folder, and of each file in the folder of that name in
/// `$SDAG_CORPUS`, if that is set.
pub(crate) fn samples(folder: &str) -> Vec<(String, String)> {
    let corpus = std::env::var_os("SDAG_CORPUS").map(|corpus| Path::new(&corpus).join(folder));
    let entries =
        [fixture_path(folder)].into_iter().chain(corpus).flat_map(|it| fs::read_dir(it).unwrap());
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    assert!(!paths.is_empty());
    paths
        .iter()
        .map(|path| (path.display().to_string(), fs::read_to_string(path).unwrap()))
        .collect()
}
