import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { text as readAll } from 'node:stream/consumers';
import { errnoOf, messageOf, TenureError } from '../../base/errors.js';
import { asShape, parseJsonObject, type Shape } from '../../base/json.js';
import { toPlainLine } from '../../base/text.js';
import { sleep, throwIfAborted } from '../../base/time.js';
import { formatDuration } from '../../base/units.js';
import { BackOff, CROWDED, CUT_OFF } from './back-off.js';
import type { Settings } from './settings.js';
import { Silence } from './silence.js';

// Above the seconds for which a server waits for an election before it answers.
const PATIENCE_MS = 20_000;
// Servers that are rebuilt from a snapshot count from a lower index. A poll that outlives them sees no change until it ends.
const LONG_POLL_MS = 30_000;
// Nomad refuses more than 100 connections from one address, so a command opens few, and keeps none while it waits.
const MOST_CONNECTIONS = 12;
const IDLE_CONNECTION_MS = 500;
const NO_LEADER =
  /no cluster leader|no path to region|no servers|not ready to serve|leadership lost|failed to get conn|rpc error: (EOF|stream closed|session shutdown|.*connection reset|.*broken pipe)/i;

export interface Request {
  method?: 'PUT' | 'POST' | 'DELETE';
  /** One that is undefined is left out. */
  query?: Record<string, string | number | boolean | undefined>;
  body?: object;
  /** Answer only once something has changed since this index, or after half a minute. */
  after?: number | undefined;
}

export interface Response {
  status: number;
  text: string;
  /** Of Nomad's log; null if the answer has none, and so may not be Nomad's. */
  index: number | null;
}

/** Nomad's HTTP API. Every failure to get an answer is an error with a code. */
export class Nomad {
  readonly agent: http.Agent;

  constructor(
    readonly settings: Settings,
    readonly signal?: AbortSignal,
  ) {
    const options = { keepAlive: true, maxSockets: MOST_CONNECTIONS, timeout: IDLE_CONNECTION_MS };
    this.agent = new (settings.isSecure ? https : http).Agent(options);
    signal?.addEventListener('abort', () => this.agent.destroy());
  }

  /** What stands for the catalog in a result. */
  get name(): string {
    return `${this.settings.label}?namespace=${this.settings.query.namespace}`;
  }

  /** Also for the request that opens a WebSocket. */
  optionsFor(path: string, query: Request['query'] = {}): https.RequestOptions {
    const { connection, query: always, token } = this.settings;
    const pairs = Object.entries({ ...always, ...query }).flatMap(([name, value]): [string, string][] =>
      value === undefined ? [] : [[name, String(value)]],
    );
    const secret = token();
    return {
      ...connection,
      path: `${path}?${new URLSearchParams(pairs).toString()}`,
      headers: secret ? { 'X-Nomad-Token': secret } : {},
    };
  }

  async get<T>(path: string, shape: Shape<T>, request: Request = {}): Promise<T> {
    return this.decode(await this.send(path, request), shape);
  }

  decode<T>(response: Response, shape: Shape<T>): T {
    const value = asShape(shape, parseJsonObject(this.expectOk(response).text));
    if (value !== undefined) return value;
    throw this.unreachable('its answer is not what Nomad gives');
  }

  expectOk(response: Response): Response {
    if (response.status >= 200 && response.status < 300) return response;
    const answer = `it answered ${response.status}: ${toPlainLine(response.text, 300)}`;
    // These come from a proxy, from another program, or from a port that wants TLS.
    if ([404, 502, 503, 504].includes(response.status) || /HTTPS server/.test(response.text))
      throw this.unreachable(answer);
    throw new TenureError('io', `Nomad at ${this.settings.label} refused a request; ${answer}`);
  }

  /** Every write is conditional, so it is safe to send again. */
  async send(path: string, request: Request = {}): Promise<Response> {
    for (const backOff = new BackOff(); ;) {
      const answer = await this.exchange(path, request);
      const action = `${request.method ?? 'GET'} ${path}`;
      const refusal =
        'cutOff' in answer
          ? this.unreachable(answer.cutOff)
          : this.refusalIn(answer.status, answer.text, action);
      if (!refusal) return answer as Response;
      const delayMs = refusal.code === 'denied' ? undefined : backOff.nextDelayMs();
      if (delayMs === undefined) throw refusal;
      await sleep(delayMs, this.signal);
    }
  }

  /** Nomad gives these causes only as text. */
  refusalIn(status: number, text: string, action: string): TenureError | undefined {
    const { label, token } = this.settings;
    if (status === CROWDED)
      return new TenureError(
        'no-cluster',
        `Nomad at ${label} takes no more connections from this address. Each command that waits holds one for each of its agents. End some, or raise Nomad's limits.http_max_conns_per_client.`,
      );
    if (status === 401 || status === 403 || (status >= 500 && /Permission denied|ACL token/.test(text)))
      return new TenureError(
        'denied',
        `Nomad at ${label} denied ${action} (${toPlainLine(text, 100)}). ` +
          `${token() ? 'The token has expired, is unknown, or lacks' : 'Set NOMAD_TOKEN to a token with'} the policy in tenure's nomad/operator.hcl.`,
      );
    if (status >= 500 && NO_LEADER.test(text))
      return new TenureError(
        'no-leader',
        `The Nomad servers behind ${label} have no leader, or cannot be reached from there (${toPlainLine(text, 100)}). Agents run on. Repeat this once most servers are up, and have chosen one.`,
      );
    return undefined;
  }

  unreachable(cause: string): TenureError {
    return new TenureError(
      'no-cluster',
      `No Nomad answers at ${this.settings.label}: ${cause}. Check NOMAD_ADDR and the TLS variables, then repeat this.`,
    );
  }

  private async exchange(path: string, request: Request): Promise<Response | { cutOff: string }> {
    throwIfAborted(this.signal);
    const { method = 'GET', query, body, after } = request;
    const poll = after === undefined ? {} : { index: after, wait: `${LONG_POLL_MS}ms` };
    // Nomad adds up to a sixteenth to a long poll.
    const patienceMs = PATIENCE_MS + (after === undefined ? 0 : LONG_POLL_MS * 1.1);
    let outgoing: http.ClientRequest | undefined;
    let watch: Silence | undefined;
    try {
      const options = { ...this.optionsFor(path, { ...query, ...poll }), method, agent: this.agent };
      const sent = (outgoing = (this.settings.isSecure ? https : http).request({
        ...options,
        signal: this.signal,
      }));
      // From when it has a socket, since it may wait its turn for one.
      sent.once('socket', () => {
        const cause = new Error(`it was silent for ${formatDuration(patienceMs)}`);
        watch = new Silence(patienceMs, () => sent.destroy(cause));
      });
      sent.on('error', () => undefined).end(body && JSON.stringify(body));
      const [incoming] = (await once(sent, 'response')) as [http.IncomingMessage];
      watch?.heard();
      const index = Number(incoming.headers['x-nomad-index'] ?? NaN);
      return {
        status: incoming.statusCode ?? 0,
        text: await readAll(incoming),
        index: Number.isNaN(index) ? null : index,
      };
    } catch (error) {
      throwIfAborted(this.signal);
      const cause = toPlainLine(messageOf(error) || (errnoOf(error) ?? ''), 200);
      if (!CUT_OFF.includes(errnoOf(error) ?? '')) throw this.unreachable(cause);
      // The server had closed an idle connection.
      return outgoing?.reusedSocket ? await this.exchange(path, request) : { cutOff: cause };
    } finally {
      watch?.end();
    }
  }
}
