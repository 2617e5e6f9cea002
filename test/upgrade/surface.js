// What a program written against a build can rely on, as lists of facts that later builds must keep.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import ts from 'typescript';

/** Each command, with its operands, and each flag with its short form, whether it takes a value, and its choices. */
export function commandFacts(dist) {
  const run = (...words) =>
    execFileSync(process.execPath, [`${dist}/tenure.cjs`, ...words], { encoding: 'utf8' });
  const helpOf = (...words) => run(...words, '--help');
  const [list] = helpOf().split('\nGlobal flags:');
  return [...list.matchAll(/^ {2}(\S+(?: \S+)?) {2}/gm)].flatMap(([, command]) => {
    const flags = helpOf(...command.split(' '))
      .split(/\n(?= +(?:-\w, )?--[\w-]+ )/)
      .slice(1);
    return [
      command,
      ...flags.flatMap((entry) => {
        const [, short, flag, value] = /^ +(-\w)?,? ?(--[\w-]+) +([A-Z.]+:)?/.exec(entry);
        // Help does not list a flag's choices, but completion does.
        const mayHaveChoices = value && !/^(DIR|FILE|HEX|ID|NAME|TIME)\b/.test(value);
        const choices = mayHaveChoices
          ? run('completions', '--for', '--', ...command.split(' '), flag, '')
              .split('\n')
              .slice(0, -1)
          : [];
        const forms = [flag, short]
          .filter(Boolean)
          .map((form) => `${command} ${form}${value ? ' VALUE' : ''}`);
        return [...forms, ...choices.map((choice) => `${command} ${flag} ${choice}`)];
      }),
    ];
  });
}

/** The library's functions and types. */
export async function libraryFacts(dist) {
  const path = `${dist}/types/index.d.ts`;
  const program = ts.createProgram([path], { module: ts.ModuleKind.NodeNext, types: [] });
  const checker = program.getTypeChecker();
  const declared = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(path)));
  return [
    ...Object.keys(await import(`${dist}/index.js`)).map((name) => `function ${name}`),
    ...declared.map(({ name }) => `export ${name}`),
  ];
}

/** Each field of each document, by status: its types, its values, and whether it is always there. */
export function jsonFacts(dist) {
  return fs.readdirSync(`${dist}/schemas`).flatMap((name) => {
    const root = JSON.parse(fs.readFileSync(`${dist}/schemas/${name}`, 'utf8'));
    const factsOf = (node, path) => {
      if (node.$ref) return factsOf(root.definitions[decodeURIComponent(node.$ref.split('/').pop())], path);
      if (node.anyOf) return node.anyOf.flatMap((variant) => factsOf(variant, path));
      const status = path === root.title && node.properties.status;
      const prefixes = status
        ? factsOf(status, '')
            .flatMap((fact) => /^ = (.*)/.exec(fact)?.[1] ?? [])
            .map((value) => `${path}(${value})`)
        : [path];
      return prefixes.flatMap((prefix) => [
        ...[node.type ?? []].flat().map((type) => `${prefix} : ${type}`),
        ...(node.enum ?? [node.const ?? []].flat()).map((value) => `${prefix} = ${value}`),
        ...(node.required ?? []).map((field) => `${prefix}.${field} is always there`),
        ...Object.entries(node.properties ?? {}).flatMap(([field, child]) =>
          factsOf(child, `${prefix}.${field}`),
        ),
        ...[node.items ?? []].flat().flatMap((item) => factsOf(item, `${prefix}[]`)),
      ]);
    };
    return factsOf(root, root.title);
  });
}

export function lost(released, current) {
  const kept = new Set(current);
  return [...new Set(released)].filter((fact) => !kept.has(fact));
}

/** Those of the facts whose flag, export, field or value the changelog does not name in code type. */
export function unannounced(facts, changelog) {
  const named = [...changelog.matchAll(/`([^`]+)`/g)].map(([, text]) => ` ${text} `);
  const nameIn = (fact) =>
    /^\S+ = (.*)/.exec(fact)?.[1] ??
    /([^.\s[\]]+)(?:\[\])* (?::|is always there)/.exec(fact)?.[1] ??
    fact.replace(/^(function|export) | VALUE$/, '');
  // The values of a field go with it.
  const goneFields = new Set(facts.flatMap((fact) => /^(\S+) : /.exec(fact)?.[1] ?? []));
  return facts
    .filter((fact) => !goneFields.has(/^(\S+) = /.exec(fact)?.[1]))
    .filter((fact) => !named.some((text) => text.includes(` ${nameIn(fact)} `)));
}

/** A released field that may now have another type, such as null, breaks its readers too. */
export function widened(released, current) {
  const fieldOf = (fact) => /^(.*) : /.exec(fact)?.[1];
  const fields = new Set(released.flatMap((fact) => fieldOf(fact) ?? []));
  return lost(current, released).filter((fact) => fields.has(fieldOf(fact)));
}
