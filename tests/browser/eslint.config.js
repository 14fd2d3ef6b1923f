import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { languageOptions: { globals: { ...globals.browser, ...globals.node } } },
  {
    // `script.rs` tells comments and imports by how a line starts, which a string's line could imitate.
    files: ["src/logs/page/script/*.js"],
    rules: {
      "no-multi-str": "error",
      "no-restricted-syntax": ["error", { selector: "TemplateElement[value.raw=/\\n/]", message: "Keep a string on one line." }],
    },
  },
];
