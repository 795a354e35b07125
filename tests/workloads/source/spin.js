// usage: node spin.js NAME [FUNCTIONS]
// Makes that many functions and runs each, then spends half a second in `NAME`, called by `outer`.
const [name, functions = 0] = process.argv.slice(2);
process.title = name;
for (let i = 0; i < functions; i++) {
  new Function(`return function made${i}(x) { return x + ${i}; }`)()(i);
}

const hot = new Function(`return function ${name}(sum) {
  for (let i = 0; i < 200000; i++) sum = (sum * 31 + i) | 0;
  return sum;
}`)();

function outer() {
  const start = process.cpuUsage();
  let sum = 0;
  while (process.cpuUsage(start).user < 500000) {
    sum = hot(sum);
  }
  return sum;
}
outer();
