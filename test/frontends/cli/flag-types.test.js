import ts from 'typescript';
import { expect, test } from 'vitest';
import { REPOSITORY } from '../../support/sandbox.js';

test('a flag that a command does not define, or uses as another type, does not compile', () => {
  const uses = {
    "args.text('name').length": true,
    "args.has('json') && args.durationMs('timeout')": true,
    "args.text('mode') === 'fast'": true,
    "args.text('nmae')": false,
    "args.has('wait')": false,
    "args.text('quiet')": false,
    "args.text('timeout').length": false,
    "args.text('mode') === 'fsat'": false,
    'editOptions(args)': false,
  };
  const source = `import { editOptions } from './arguments.js'; import { defineCommand } from './command.js'; import { TIMEOUT_FLAG } from './flags.js'; defineCommand({ summary: '', flags: { ...TIMEOUT_FLAG, name: { value: 'N', describe: '', required: true }, mode: { value: 'M', describe: '', choices: ['fast'] }, quiet: { describe: '' } }, run: async () => ({ schema: '', status: '' }), print(_, args) {
${Object.keys(uses).join(';\n')} } });`;

  const path = `${REPOSITORY}src/cli/sample.ts`;
  const { config } = ts.readConfigFile(`${REPOSITORY}tsconfig.json`, ts.sys.readFile);
  const { options } = ts.parseJsonConfigFileContent(config, ts.sys, REPOSITORY);
  const host = ts.createCompilerHost(options);
  host.readFile = (name) => (name === path ? source : ts.sys.readFile(name));
  const program = ts.createProgram([path], options, host);
  const file = program.getSourceFile(path);
  const badLines = program
    .getSemanticDiagnostics(file)
    .map(({ start }) => file.getLineAndCharacterOfPosition(start).line);
  expect(
    Object.fromEntries(Object.keys(uses).map((use, index) => [use, !badLines.includes(index + 1)])),
  ).toEqual(uses);
  expect(badLines).not.toContain(0);
});
