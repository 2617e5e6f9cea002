// A program that reports its state. It ends if a line holds the text of the file `fatal`, and works while `busy` is there.
const fs = require('node:fs');
const { createInterface } = require('node:readline');

const report = (state) => process.stdout.write(`\x1b]7501;state=${state}\x07`);
fs.appendFileSync('main.pids', `${process.pid}\n`);
createInterface({ input: process.stdin, terminal: false }).on('line', (line) => {
  report('working');
  fs.appendFileSync('heard', `${line}\n`);
  if (fs.existsSync('fatal') && line.includes(fs.readFileSync('fatal', 'utf8'))) process.exit(1);
  const timer = setInterval(() => fs.existsSync('busy') || (clearInterval(timer), report('done')), 10);
});
report('idle');
