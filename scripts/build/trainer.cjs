// Preloaded during the build: when the program exits, saves the code that V8 has compiled for its bundle.
const childProcess = require('node:child_process');
const fs = require('node:fs');
const vm = require('node:vm');

vm.Script = class extends vm.Script {
  constructor(code, options) {
    super(code, options);
    const cache = options.filename.replace(/\.js$/, '.cache');
    process.on('exit', () => {
      fs.writeFileSync(`${cache}.${process.pid}`, this.createCachedData());
      fs.renameSync(`${cache}.${process.pid}`, cache);
    });
  }
};

const { spawn } = childProcess;
childProcess.spawn = (file, args, options) => {
  const at = args.findIndex((word) => word.endsWith('-keeper.cjs'));
  return spawn(file, at < 0 ? args : args.toSpliced(at, 0, '--require', __filename), options);
};
