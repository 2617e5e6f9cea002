import { stripVTControlCharacters } from 'node:util';
import { printRefusal } from './format.js';
import { sayAside } from './output.js';

/** Shows what a spec's command prints, line by line, as text. */
export function outputReporter(): (text: string) => void {
  let rest = '';
  return (text) => {
    const lines = (rest + text).split(/\r\n|\r(?!$)|\n/);
    rest = (lines.pop() ?? '').slice(-4096);
    for (const line of lines)
      sayAside({ text: stripVTControlCharacters(line).replaceAll('\t', '  '), colour: 'dim' });
  };
}

/** A refusal whose further lines each give a way to go on. */
export function printWithAdvice(status: string, message: string): void {
  const [cause = '', ...advice] = message.split('\n');
  printRefusal({ status, message: cause });
  for (const line of advice) sayAside(`  ${line}`);
}
