//! Showing a problem in the input under the line that has it.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use selection_dag::Diagnostic;

use super::controls::visible;

/// The text has colours, which standard error drops where they are not wanted.
pub(super) fn render(file: &str, diagnostic: &Diagnostic) -> String {
    let (text, offset) = diagnostic.excerpt();
    let (before, after) = text.split_at(offset);
    // An excerpt lacks its line's prefix. Spaces take its place, so that the column is right.
    let indent = " ".repeat(diagnostic.column() - 1 - before.chars().count());
    let before = indent + &visible(before).replace('\n', " ");
    let place = before.len()..before.len();
    let line = before + &visible(after.lines().next().unwrap_or(""));
    let snippet = Snippet::source(line)
        .path(visible(file))
        .line_start(diagnostic.line() as usize)
        .annotation(AnnotationKind::Primary.span(place));
    let level = if diagnostic.is_error() { Level::ERROR } else { Level::WARNING };
    Renderer::styled()
        .render(&[level.primary_title(visible(diagnostic.message())).element(snippet)])
}
