import fs from 'node:fs';

export interface Report {
  state: 'idle' | 'working' | 'blocked' | 'done' | 'error';
  kind?: 'permission' | 'question' | 'auth' | undefined;
  msg?: string | undefined;
  title?: string;
}

const MOST_CHARACTERS = 400;

/** Sends what has changed, by the Program Status Protocol. */
export class Reports {
  private sent = new Map<string, string>();
  private readonly terminal = fs.openSync('/dev/tty', 'w');

  /** By the ids of the parts of its work. The whole program's is the empty one. */
  send(reports: Map<string, Report>): void {
    const now = new Map([...reports].map(([id, report]) => [id, encode(id, report)]));
    for (const id of this.sent.keys())
      if (!now.has(id)) this.write(id ? `state=clear:id=${id}` : 'state=clear');
    for (const [id, text] of now) if (this.sent.get(id) !== text) this.write(text);
    this.sent = now;
  }

  private write(text: string): void {
    fs.writeSync(this.terminal, `\x1b]7501;${text}\x07`);
  }
}

function encode(id: string, { state, kind, msg, title }: Report): string {
  const inBase64 = (text = ''): string => Buffer.from(text.slice(0, MOST_CHARACTERS)).toString('base64');
  return Object.entries({ state, id, kind, msg: inBase64(msg), title: inBase64(title) })
    .flatMap(([name, value]) => (value ? `${name}=${value}` : []))
    .join(':');
}
