import ts from 'typescript';
import { expect, test } from 'vitest';
import { REPOSITORY } from '../../support/sandbox.js';

test('a flag that a command does not define, or uses as another type, does not compile', () => {
  const uses = {
    'args.name.length': true,
    'args.json && args.timeoutMs': true,
    "args.mode === 'fast'": true,
    'args.nmae': false,
    'args.wait': false,
    'args.quiet?.length': false,
    'args.timeoutMs.toFixed()': false,
    "args.mode === 'fsat'": false,
    'result.missing': false,
  };
  const source = `import { choice, duration, required, text, toggle } from '../../operations/table/fields.js'; import { defineOperation } from '../../operations/table/operation.js'; import { defineCommand } from './command.js'; defineCommand(defineOperation({ summary: '', effect: 'reads', onCluster: 'no-site', input: { timeoutMs: duration(''), name: required(text('N', '')), mode: choice('M', ['fast'], '') }, run: async () => ({ schema: '', status: '' }) }), { flags: { quiet: toggle('') }, print(result, args) {
${Object.keys(uses).join(';\n')} } });`;

  const path = `${REPOSITORY}src/frontends/cli/sample.ts`;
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
