//! Joining the modules of the page's script into one.

/// Each is after those whose values it needs as it starts.
const MODULES: [&str; 21] = [
    include_str!("script/dom.js"),
    include_str!("script/data.js"),
    include_str!("script/scene.js"),
    include_str!("script/state.js"),
    include_str!("script/address.js"),
    include_str!("script/history.js"),
    include_str!("script/camera.js"),
    include_str!("script/wires.js"),
    include_str!("script/clusters.js"),
    include_str!("script/graph.js"),
    include_str!("script/overview.js"),
    include_str!("script/list.js"),
    include_str!("script/search.js"),
    include_str!("script/blocks.js"),
    include_str!("script/links.js"),
    include_str!("script/failures.js"),
    include_str!("script/panel.js"),
    include_str!("script/lines.js"),
    include_str!("script/screen.js"),
    include_str!("script/commands.js"),
    include_str!("script/main.js"),
];

pub(super) fn joined() -> String {
    MODULES.into_iter().map(code_of).collect()
}

/// A module without its imports, and without the comments that start a line, which are a fifth of
/// an empty page.
///
/// The linter allows no string over several lines. So what looks like the start of a comment or an
/// import at the start of a line is one, and it is cut at its own end.
fn code_of(module: &str) -> String {
    const CUT: [(&str, &str); 3] = [("//", "\n"), ("/*", "*/"), ("import {", ".js\";")];
    let (mut code, mut rest) = (String::new(), module.trim_start());
    while !rest.is_empty() {
        let after_cut =
            CUT.iter().find_map(|(start, end)| rest.strip_prefix(start)?.split_once(end));
        let (_, after) = after_cut.unwrap_or_else(|| {
            let (line, after) = rest.split_once('\n').unwrap_or((rest, ""));
            code.extend([line, "\n"]);
            (line, after)
        });
        rest = after.trim_start();
    }
    code
}

#[cfg(test)]
mod tests {
    use super::code_of;

    #[test]
    fn only_comments_and_imports_are_left_out() {
        let module = r#"
            // A comment.
            import { a,
              b } from "./other.js";
            /**
             * @type {number}
             */
            const area = a
              * b;
            /** @type {number} */ (area).toFixed();
            *items() {}
            important();"#;
        let code = "const area = a\n* b;\n(area).toFixed();\n*items() {}\nimportant();\n";
        assert_eq!(code_of(module), code);
    }
}
