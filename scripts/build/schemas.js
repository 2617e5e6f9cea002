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
  const others = generator.createSchemaFromNodes(
    program.getSourceFile(OTHERS).statements.filter(ts.isInterfaceDeclaration),
  );
  const documents = others.definitions.OtherDocuments.properties;
  for (const [name, root] of Object.entries(documents)) writeSchema(name, variantsOf(root, others), others);

  const [failure] = variantsOf(documents['tenure.usage.v1'], others);
  for (const [name, declaration] of TABLES.flatMap((path) => outcomeTypesIn(program, path))) {
    const generated = generator.createSchemaFromNodes([declaration]);
    generated.definitions = { ...others.definitions, ...generated.definitions };
    const valuesOf = (node) => variantsOf(node, generated).flatMap((one) => one.enum ?? one.const ?? []);
    // An operation may also answer with another's document, as `agent retire --unpublish` does.
    const own = variantsOf({ $ref: generated.$ref }, generated).filter(
      ({ properties: { schema } }) => !schema || valuesOf(schema).includes(name),
    );
    if (own.length === 0) throw new Error(`The result of ${name} has another schema.`);
    const hasFailure = own.some(({ properties }) => valuesOf(properties.status).includes('error'));
    const variants = own.map((one) => (one.properties.schema ? one : withSchema(one, name)));
    writeSchema(name, hasFailure ? variants : [...variants, withSchema(failure, name)], generated);
  }
}

/** For each `entry(name, load)` of a table: its document's name, and the declaration of the type that its `run` gives. */
function outcomeTypesIn(program, path) {
  const checker = program.getTypeChecker();
  const calls = program
    .getSourceFile(path)
    .statements.flatMap((line) => line.expression ?? line.declarationList?.declarations[0].initializer ?? []);
  const entries = calls.filter((call) => call.expression.text === 'entry');
  return entries.map((call) => {
    const command = call.arguments[0].text;
    const definition = checker.getTypeOfSymbol(checker.getTypeAtLocation(call).getProperty('definition'));
    const outcome = checker.getTypeArguments(definition.getNonNullableType())[2];
    const [declaration] = (outcome.aliasSymbol ?? outcome.symbol)?.declarations ?? [];
    if (!declaration?.name || declaration.typeParameters)
      throw new Error(
        `The result of "${command}" needs a name of its own: declare it with "export interface" or "export type".`,
      );
    return [`tenure.${command.replaceAll(' ', '-')}.v1`, declaration];
  });
}

const nameIn = (node) => node?.$ref && decodeURIComponent(node.$ref.replace('#/definitions/', ''));

/** The members of a union, with references followed. */
function variantsOf(node, generated) {
  if (node.$ref) return variantsOf(generated.definitions[nameIn(node)], generated);
  return node.anyOf?.flatMap((variant) => variantsOf(variant, generated)) ?? [node];
}

/** As `perform` adds it. */
function withSchema({ properties, required, ...rest }, name) {
  return {
    ...rest,
    properties: { ...properties, schema: { type: 'string', const: name } },
    required: [...new Set(['schema', ...required])],
  };
}

function writeSchema(name, anyOf, { $schema, definitions }) {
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
