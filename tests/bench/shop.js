// A busy service: it renders, compresses, parses and compiles for the number of seconds given.
'use strict';
const crypto = require('crypto');
const util = require('util');
const vm = require('vm');
const zlib = require('zlib');

function category(depth) {
  const name = crypto.randomBytes(6).toString('hex');
  if (depth === 0) return { name, price: Math.random() * 100 };
  return { name, parts: [category(depth - 1), category(depth - 1)] };
}

function total(node) {
  return node.parts ? node.parts.map(total).reduce((a, b) => a + b) : node.price;
}

function serve() {
  const page = JSON.stringify(category(8));
  const copy = JSON.parse(zlib.inflateSync(zlib.deflateSync(page)).toString());
  const names = page.split(/"name":"(\w+)"/).sort((a, b) => a.localeCompare(b));
  return total(vm.runInThisContext(`(${page})`)) + util.inspect(copy, { depth: 8 }).length + names.length;
}

const deadline = Date.now() + Number(process.argv[2]) * 1000;
while (Date.now() < deadline) serve();
