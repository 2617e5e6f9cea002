import { ENTRIES, loadOperation } from '../../operations/table/entry.js';
import type { Field, Fields } from '../../operations/table/fields.js';
import type { Operation } from '../../operations/table/operation.js';

/** An operation of the table, as a caller over HTTP may use it. */
export interface Offer extends Pick<Operation, 'summary' | 'effect'> {
  command: string;
  /** Its path below /api/, such as `agent-publish`. */
  name: string;
  /** The caller can give no other option. */
  fields: Fields;
  needsSite: boolean;
}

/** These need a terminal, or act on the server's own folder, files, services or tokens. Each stands for its whole group. */
const WITHHELD = 'attach completions detach down gc init mcp serve service top trust up'.split(' ');

function namesFile({ value, operand }: Field): boolean {
  return /\b(dir|file)\b/i.test(value ?? operand ?? '');
}

/** A function, a stream or a signal cannot be written in JSON. */
function isJson({ schema }: Field): boolean {
  return !['custom', 'instance'].includes(schema.type);
}

function fieldsOffered(input: Fields): Fields | undefined {
  const all = Object.entries(input);
  const offered = all.filter(([, field]) => isJson(field) && !namesFile(field) && !field.isInternal);
  const lacksRequired = all.some((one) => one[1].isRequired && !offered.includes(one));
  return lacksRequired ? undefined : Object.fromEntries(offered);
}

export async function loadOffers(isCluster: boolean): Promise<Offer[]> {
  const offers: Offer[] = [];
  for (const command of ENTRIES.keys()) {
    if (WITHHELD.includes(command.replace(/ .*/, ''))) continue;
    const { summary, effect, onCluster, input } = await loadOperation(command);
    const fields = fieldsOffered(input);
    if (fields && !(isCluster && onCluster === 'local-only'))
      offers.push({
        command,
        name: command.replaceAll(' ', '-'),
        summary,
        effect,
        fields,
        needsSite: onCluster !== 'no-site',
      });
  }
  return offers;
}
