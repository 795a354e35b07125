// A busy service: it renders, compresses, parses and compiles for the number of seconds given.
"use strict";
const { randomBytes } = require("node:crypto");
const util = require("node:util");
const vm = require("node:vm");
const zlib = require("node:zlib");

function category(depth) {
  const name = randomBytes(6).toString("hex");
  if (depth === 0) {
    return { name, price: Math.random() * 100 };
  }
  return { name, parts: [category(depth - 1), category(depth - 1)] };
}

function total(node) {
  return node.parts ? node.parts.map(total).reduce((a, b) => a + b) : node.price;
}

function serve() {
  const page = JSON.stringify(category(8));
  const copy = JSON.parse(zlib.inflateSync(zlib.deflateSync(page)).toString());
  const names = page.split(/"name":"(\w+)"/).sort((a, b) => a.localeCompare(b));
  const shown = util.inspect(copy, { depth: 8 });
  return total(vm.runInThisContext(`(${page})`)) + shown.length + names.length;
}

const deadline = Date.now() + Number(process.argv[2]) * 1000;
while (Date.now() < deadline) {
  serve();
}
