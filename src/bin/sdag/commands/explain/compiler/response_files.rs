//! Reading the words of an `@FILE` as the compiler would.

use std::path::Path;

use selection_dag::FrontEnd;

use crate::input::read_text;

/// A file can name further files. One that names itself is left for the compiler to refuse.
pub(super) fn expand(
    words: &[String],
    front_end: FrontEnd,
    folder: &Path,
    open: &[&str],
) -> Vec<String> {
    let expand_word = |word: &String| {
        let path = word.strip_prefix('@').filter(|path| !open.contains(path))?;
        let text = read_text(&folder.join(path)).ok()?;
        Some(match front_end {
            FrontEnd::Rustc => text.lines().map(String::from).collect(),
            _ => expand(&split(&text), front_end, folder, &[open, &[path]].concat()),
        })
    };
    words.iter().flat_map(|word| expand_word(word).unwrap_or(vec![word.clone()])).collect()
}

/// Unlike a shell, LLVM has no comments here, and a backslash escapes in both kinds of quotes.
fn split(text: &str) -> Vec<String> {
    let (mut words, mut word, mut quote) = (Vec::new(), String::new(), None);
    let mut letters = text.chars();
    while let Some(letter) = letters.next() {
        match (letter, quote) {
            ('\\', _) => word.push(letters.next().unwrap_or('\\')),
            ('"' | '\'', None) => quote = Some(letter),
            _ if quote == Some(letter) => quote = None,
            (' ' | '\t' | '\r' | '\n', None) => words.push(std::mem::take(&mut word)),
            _ => word.push(letter),
        }
    }
    words.into_iter().chain([word]).filter(|word| !word.is_empty()).collect()
}
