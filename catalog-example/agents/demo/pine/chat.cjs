const readline = require('node:readline');

const terminal = readline.createInterface({ input: process.stdin, output: process.stdout, prompt: 'you> ' });
console.log(process.env.GREETING);
terminal.prompt();
terminal.on('line', (line) => {
  console.log(`${process.env.ST_AGENT}> I heard "${line}"`);
  terminal.prompt();
});
