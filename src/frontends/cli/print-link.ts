import { renderUnicodeCompact } from 'uqr';
import { CODE_LASTS_MINUTES, type SignInLink } from '../web/access/codes.js';

/** White on black whatever the terminal's theme, since not every camera reads a code in reverse. */
const paint = (row: string): string => `\x1b[97;40m${row}\x1b[0m`;

/** For a person, with a QR code. A pipe gets the link alone. */
export function describeLink({ link, isReadOnly }: SignInLink, stream: NodeJS.WriteStream): string {
  if (!stream.isTTY) return `${link}\n`;
  const rows = renderUnicodeCompact(link, { border: 2 }).split('\n');
  const isLocal = new URL(link).protocol === 'http:';
  return [
    ...(process.env.NO_COLOR ? rows : rows.map(paint)),
    '',
    link,
    '',
    `This signs one browser in, within ${CODE_LASTS_MINUTES} minutes. It can then ${isReadOnly ? 'read all that your agents say and write' : 'run commands as you'}.`,
    ...(isLocal ? ['A phone needs a front, such as tailscale serve, and serve --public-url.'] : []),
    '',
  ].join('\n');
}
