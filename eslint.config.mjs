import js from "@eslint/js";
import stylistic from "@stylistic/eslint-plugin";
import globals from "globals";

export default [
  { ignores: ["build*/"] },
  js.configs.recommended,
  {
    plugins: { "@stylistic": stylistic },
    rules: {
      "curly": "error",
      "eqeqeq": "error",
      "no-eval": "error",
      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": "error",
      "@stylistic/indent": ["error", 2, { CallExpression: { arguments: "first" } }],
      "@stylistic/max-len": ["error", 100],
      "@stylistic/quotes": ["error", "double"],
      "@stylistic/semi": "error",
    },
  },
  { files: ["tests/**/*.{js,mjs}"], languageOptions: { globals: globals.node } },
  { files: ["**/*.js"], languageOptions: { sourceType: "script" } },
  {
    files: ["analyzer/output/page/*.js"],
    rules: {
      // These scripts share one scope, so it is tsc that finds undefined names.
      "no-undef": "off",
      "no-unused-vars": ["error", { vars: "local" }],
      // A name from a trace must never be parsed as HTML.
      "no-restricted-properties": [
        "error",
        { property: "innerHTML" },
        { property: "outerHTML" },
        { property: "insertAdjacentHTML" },
        { object: "document", property: "write" },
      ],
    },
  },
];
