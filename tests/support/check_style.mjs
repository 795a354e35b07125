// Checks the syntax, properties and values of a style sheet. usage: node check_style.mjs FILE
import fs from "node:fs";
import * as css from "css-tree";

const path = process.argv[2];
const text = fs.readFileSync(path, "utf8");

function complain(line, message) {
  console.error(`${path}:${line}: ${message}`);
  process.exitCode = 1;
}

const sheet = css.parse(text, {
  positions: true,
  onParseError: (error) => complain(error.line, error.message),
});
css.walk(sheet, {
  visit: "Declaration",
  enter({ property, value, loc }) {
    if (property.startsWith("--")) {
      return;
    }
    // What a variable stands for is known only in a browser.
    const error = css.generate(value).includes("var(")
      ? css.lexer.checkPropertyName(property)
      : css.lexer.matchProperty(property, value).error;
    if (error) {
      complain(loc.start.line, error.message);
    }
  },
});
