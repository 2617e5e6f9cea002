// Preloaded into the command line to give it another time of day: the file that CLOCK names has the offset in milliseconds.
const { readFileSync } = require('node:fs');

if (process.argv[1]?.endsWith('/tenure.cjs')) {
  const realNow = Date.now;
  const now = () => realNow() + Number(readFileSync(process.env.CLOCK, 'utf8'));
  Date.now = now;
  globalThis.Date = new Proxy(Date, {
    construct: (RealDate, args) => new RealDate(...(args.length === 0 ? [now()] : args)),
  });
}
