/* eslint-env node */
module.exports = {
  root: true,
  extends: "eslint:recommended",
  parserOptions: { ecmaVersion: 2020 },
  env: { es6: true },
  rules: {
    "curly": "error",
    "eqeqeq": "error",
    "indent": ["error", 2, { CallExpression: { arguments: "first" } }],
    "max-len": ["error", 100],
    "no-eval": "error",
    "no-shadow": "error",
    "no-var": "error",
    "prefer-const": "error",
    "quotes": ["error", "double"],
    "semi": "error",
  },
  overrides: [{
    files: "tests/**/*.js",
    env: { node: true },
  }, {
    files: "analyzer/output/page/*.js",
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
  }],
};
