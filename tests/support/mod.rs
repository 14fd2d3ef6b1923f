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
    let corpus = corpus.filter(|folder| folder.is_dir());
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

/// The JSON in a page: each block, and then the table of contents.
#[cfg(feature = "logs")]
pub(crate) fn page_data(html: &str) -> Vec<serde_json::Value> {
    use base64::prelude::{BASE64_STANDARD, Engine};

    let chunks = html.lines().filter_map(|line| line.strip_prefix(r#"<script type="text/plain">"#));
    let mut texts: Vec<_> = chunks
        .map(|chunk| BASE64_STANDARD.decode(chunk.trim_end_matches("</script>")).unwrap())
        .map(|bytes| miniz_oxide::inflate::decompress_to_vec_zlib(&bytes).unwrap())
        .map(|bytes| String::from_utf8(bytes).unwrap())
        .collect();
    // The last is the script.
    texts.pop();
    texts.iter().flat_map(|text| text.lines()).map(|it| serde_json::from_str(it).unwrap()).collect()
}
