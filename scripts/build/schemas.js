import fs from 'node:fs';
import { join } from 'node:path';
import {
  createFormatter,
  createParser,
  createProgram,
  DEFAULT_CONFIG,
  SchemaGenerator,
} from 'ts-json-schema-generator';
import { DIST, ROOT } from './inputs.js';

const RESULTS = join(ROOT, 'src/frontends/cli/results.ts');

/** One JSON Schema for each member of the `Results` interface. */
export function buildSchemas() {
  const config = { ...DEFAULT_CONFIG, path: RESULTS, skipTypeCheck: true, additionalProperties: true };
  const program = createProgram({ ...config, tsconfig: join(ROOT, 'tsconfig.json') });
  const generator = new SchemaGenerator(
    program,
    createParser(program, config),
    createFormatter(config),
    config,
  );
  const { $schema, definitions } = generator.createSchema('Results');

  fs.mkdirSync(join(DIST, 'schemas'));
  for (const [name, root] of Object.entries(definitions.Results.properties)) {
    const used = {};
    const follow = (node) => {
      const reference = node?.$ref && decodeURIComponent(node.$ref.replace('#/definitions/', ''));
      if (reference && !used[reference]) follow((used[reference] = definitions[reference]));
      if (typeof node === 'object' && node !== null) Object.values(node).forEach(follow);
    };
    follow(root);
    const schema = { $schema, title: name, ...root, definitions: used };
    fs.writeFileSync(join(DIST, 'schemas', `${name}.json`), `${JSON.stringify(schema, null, 2)}\n`);
  }
}
