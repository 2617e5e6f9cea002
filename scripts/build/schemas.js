import fs from 'node:fs';
import { join } from 'node:path';
import {
  createFormatter,
  createParser,
  createProgram,
  DEFAULT_CONFIG,
  SchemaGenerator,
  ts,
} from 'ts-json-schema-generator';
import { DIST, ROOT } from './inputs.js';

const TABLES = ['src/operations/table.ts', 'src/frontends/table.ts', 'src/frontends/cli/table.ts'].map(
  (path) => join(ROOT, path),
);
const OTHERS = join(ROOT, 'src/frontends/cli/other-documents.ts');

/** One JSON Schema for the result of each operation in the table, and for each of the other documents. */
export function buildSchemas() {
  const config = { ...DEFAULT_CONFIG, skipTypeCheck: true, additionalProperties: true };
  const program = createProgram({ ...config, tsconfig: join(ROOT, 'tsconfig.json') });
  const generator = new SchemaGenerator(
    program,
    createParser(program, config),
    createFormatter(config),
    config,
  );

  fs.mkdirSync(join(DIST, 'schemas'));
  for (const [name, declaration] of TABLES.flatMap((path) => resultTypesIn(program, path))) {
    const { $ref, ...rest } = generator.createSchemaFromNodes([declaration]);
    writeSchema(name, { $ref }, rest);
  }
  const others = generator.createSchemaFromNodes(
    program.getSourceFile(OTHERS).statements.filter(ts.isInterfaceDeclaration),
  );
  for (const [name, root] of Object.entries(others.definitions.OtherDocuments.properties))
    writeSchema(name, root, others);
}

/** For each `entry(name, load)` of a table: its document's name, and the declaration of the type that it resolves to. */
function resultTypesIn(program, path) {
  const checker = program.getTypeChecker();
  const calls = program
    .getSourceFile(path)
    .statements.flatMap((line) => line.expression ?? line.declarationList?.declarations[0].initializer ?? []);
  return calls.map((call) => {
    const command = call.arguments[0].text;
    const [signature] = checker.getTypeAtLocation(call).getCallSignatures();
    const { aliasSymbol, aliasTypeArguments } = checker.getAwaitedType(signature.getReturnType());
    if (!aliasSymbol || aliasTypeArguments)
      throw new Error(`The result of "${command}" needs a name of its own: declare it with "export type".`);
    return [`tenure.${command.replaceAll(' ', '-')}.v1`, aliasSymbol.declarations[0]];
  });
}

function writeSchema(name, root, { $schema, definitions }) {
  const nameIn = (node) => node?.$ref && decodeURIComponent(node.$ref.replace('#/definitions/', ''));
  const resolve = (node) => (node.$ref ? resolve(definitions[nameIn(node)]) : node);
  const variantsOf = (node) => resolve(node).anyOf?.flatMap(variantsOf) ?? [node];
  // An operation may also answer with another's document, as `agent retire --unpublish` does.
  const anyOf = variantsOf(root).filter((variant) => {
    const schema = resolve(resolve(variant).properties.schema);
    return (schema.enum ?? [schema.const]).includes(name);
  });
  if (anyOf.length < Math.min(2, variantsOf(root).length))
    throw new Error(`The result type does not have the schema '${name}'.`);

  const used = {};
  const follow = (node) => {
    const reference = nameIn(node);
    if (reference && !used[reference]) follow((used[reference] = definitions[reference]));
    if (typeof node === 'object' && node !== null) Object.values(node).forEach(follow);
  };
  follow(anyOf);
  const schema = { $schema, title: name, anyOf, definitions: used };
  fs.writeFileSync(join(DIST, 'schemas', `${name}.json`), `${JSON.stringify(schema, null, 2)}\n`);
}
