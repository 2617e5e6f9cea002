import fs from 'node:fs';
import type { RequestOptions } from 'node:https';
import { join } from 'node:path';
import { messageOf, TenureError } from '../../base/errors.js';
import type { Variables } from '../../catalog/site.js';

const DEFAULT_ADDRESS = 'http://127.0.0.1:4646';

/** How to reach one Nomad agent. */
export interface Settings {
  /** For messages. It holds no secret. */
  label: string;
  isSecure: boolean;
  connection: RequestOptions;
  /** Sent with each request. */
  query: Record<string, string>;
  /** A function, since Nomad renews a task's token. */
  token: () => string | undefined;
  /** Only for a supervisor, which may open what is sealed to its own agent and nothing else. */
  agentKey?: string;
}

/** From the variables that Nomad's own command line reads. */
export function readSettings(variables: Variables): Settings {
  const { NOMAD_ADDR, NOMAD_TOKEN, NOMAD_NAMESPACE, NOMAD_REGION, NOMAD_HTTP_AUTH } = variables;
  const address = NOMAD_ADDR || DEFAULT_ADDRESS;
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !['http:', 'https:', 'unix:'].includes(url.protocol))
    throw new TenureError('usage', 'NOMAD_ADDR must be a URL such as https://nomad.example.com:4646.');
  if (NOMAD_NAMESPACE === '*') throw new TenureError('usage', 'NOMAD_NAMESPACE must name one namespace.');
  if (!/^[!-~]*$/.test(NOMAD_TOKEN ?? ''))
    throw new TenureError('usage', 'NOMAD_TOKEN holds a space or a line break; give the secret alone.');
  const isSecure = url.protocol === 'https:';
  const auth = url.username ? decodeURIComponent(`${url.username}:${url.password}`) : NOMAD_HTTP_AUTH;
  return {
    label: url.protocol === 'unix:' ? address : url.origin,
    isSecure,
    connection: {
      ...(url.protocol === 'unix:'
        ? { socketPath: url.pathname }
        : { host: url.hostname.replace(/^\[|\]$/g, ''), port: url.port || (isSecure ? 443 : 80) }),
      ...(auth && { auth }),
      ...(isSecure && readTls(variables)),
    },
    query: { namespace: NOMAD_NAMESPACE || 'default', ...(NOMAD_REGION && { region: NOMAD_REGION }) },
    token: () => NOMAD_TOKEN || undefined,
  };
}

function readTls(variables: Variables): RequestOptions {
  const read = <T>(name: string, load: (path: string) => T): T | undefined => {
    const path = variables[name];
    try {
      return path ? load(path) : undefined;
    } catch (error) {
      throw new TenureError('io', `${name} cannot be read: ${messageOf(error)}`);
    }
  };
  const file = (path: string): Buffer => fs.readFileSync(path);
  const folder = (path: string): Buffer[] => fs.readdirSync(path).map((name) => file(join(path, name)));
  const ca = read('NOMAD_CACERT', file) ?? read('NOMAD_CAPATH', folder);
  const [cert, key] = [read('NOMAD_CLIENT_CERT', file), read('NOMAD_CLIENT_KEY', file)];
  if (!cert !== !key) throw new TenureError('usage', 'Set both NOMAD_CLIENT_CERT and NOMAD_CLIENT_KEY.');
  const { NOMAD_TLS_SERVER_NAME: servername, NOMAD_SKIP_VERIFY = '' } = variables;
  return {
    ...(ca && { ca }),
    ...(cert && key && { cert, key }),
    ...(servername && { servername }),
    rejectUnauthorized: !/^(1|t|true)$/i.test(NOMAD_SKIP_VERIFY),
  };
}
