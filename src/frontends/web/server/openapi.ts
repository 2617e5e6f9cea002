import fs from 'node:fs';
import { toJsonSchema } from '@valibot/to-json-schema';
import { BUILD, builtFile } from '../../../base/build-info.js';
import type { Field } from '../../../operations/table/fields.js';
import { schemaOf } from '../../../operations/table/operation.js';
import type { Offer } from '../offers.js';
import { SCHEMA } from './refusal.js';

type Schema = Record<string, unknown>;

const IDEMPOTENCY_KEY = {
  name: 'Idempotency-Key',
  in: 'header',
  description: 'A call with a key is made once at the most, and a repeat gets the first answer',
  schema: { type: 'string' },
};

const query = (name: string, type: string, description: string, required = false): Schema => ({
  ...{ name, in: 'query', description, required },
  schema: { type },
});

/** Of a union it keeps what JSON can hold, which bytes and Infinity are not. */
function schemaOfField({ schema, describe }: Field): Schema {
  const [first = schema] =
    schema.type === 'union' && 'options' in schema ? (schema.options as Field['schema'][]) : [];
  return { ...toJsonSchema(first, { errorMode: 'ignore' }), $schema: undefined, description: describe };
}

/** The OpenAPI description of what this server offers. */
export function describeApi(offers: Offer[]): Schema {
  const schemas: Record<string, Schema> = {};

  /** The shipped schemas each have their own definitions, which may differ under one name. */
  function refer(name: string): Schema {
    const nameOf = (definition: string): string => `${name}.${definition.replace(/[^\w.-]/g, '_')}`;
    const { definitions, anyOf } = JSON.parse(
      fs.readFileSync(builtFile(`schemas/${name}.json`), 'utf8'),
      (key, value: unknown) =>
        key === '$ref'
          ? `#/components/schemas/${nameOf(decodeURIComponent(String(value).replace(/.*\//, '')))}`
          : value,
    ) as { definitions: Record<string, Schema>; anyOf: Schema[] };
    schemas[name] = { anyOf };
    for (const [definition, schema] of Object.entries(definitions)) schemas[nameOf(definition)] = schema;
    return { $ref: `#/components/schemas/${name}` };
  }

  const json = (description: string, schema: Schema): Schema => ({
    description,
    content: { 'application/json': { schema } },
  });
  const own = refer(SCHEMA);
  const refused = json('The server has refused the request', own);

  function describeCall({ name, command, summary, effect, fields }: Offer): Schema {
    const entries = Object.entries(fields);
    const options = {
      type: 'object',
      properties: Object.fromEntries(entries.map(([key, field]) => [key, schemaOfField(field)])),
      required: entries.filter(([, { isRequired }]) => isRequired).map(([key]) => key),
      additionalProperties: false,
    };
    const result = refer(schemaOf(command));
    return {
      operationId: name,
      summary,
      parameters: [
        ...(effect === 'writes' ? [IDEMPOTENCY_KEY] : []),
        ...(command === 'new'
          ? [query('project', 'string', "An id from /api/projects (default: the server's folder)")]
          : []),
      ],
      requestBody: json('The options, as the library takes them', options),
      responses: {
        200: json('The command would exit with 0', result),
        400: json('The options are wrong', { anyOf: [result, own] }),
        409: json('The command would exit with 3, 4 or 5', result),
        422: json('The command would exit with 1', { anyOf: [result, own] }),
        default: refused,
      },
    };
  }

  const stream = (operationId: string, summary: string, ...parameters: Schema[]): Schema => ({
    get: {
      ...{ operationId, summary, parameters },
      responses: {
        200: {
          description: 'Server-sent events, each with one message as its data',
          content: { 'text/event-stream': { schema: refer('tenure.http-stream.v1') } },
        },
        default: refused,
      },
    },
  });
  const plain = (operationId: string, summary: string): Schema => ({
    get: { operationId, summary, responses: { 200: json(summary, own), default: refused } },
  });

  const paths: Record<string, Schema> = {
    '/api/session': plain('session', 'What this token may do'),
    '/api/fleet': stream('follow-fleet', 'Every agent, and then each change'),
    '/api/transcript': stream(
      'follow-transcript',
      "An agent's conversation, and then each new entry",
      query('id', 'string', 'An agent', true),
      query('last', 'integer', 'How many entries to begin with (default: 200)'),
    ),
    '/api/settle': {
      post: {
        operationId: 'settle',
        summary: 'The answer of the call with this key. If none has come, none will be made',
        parameters: [{ ...IDEMPOTENCY_KEY, required: true }],
        responses: { default: json('As that call answers', { type: 'object' }) },
      },
    },
  };
  for (const offer of offers) {
    const path = `/api/${offer.name}`;
    if (offer.name === 'new')
      paths['/api/projects'] = plain('projects', 'The checkouts in which new can start an agent');
    if (offer.name === 'events')
      paths[path] = stream(
        'follow-events',
        'The last events of the journal, and then each new one',
        query('agent', 'string', 'Only this agent'),
        query('lines', 'integer', 'How many events to begin with (default: 200)'),
      );
    paths[path] = { ...paths[path], post: describeCall(offer) };
  }
  return {
    openapi: '3.1.0',
    info: { title: 'tenure', version: BUILD.version },
    security: [{ token: [] }],
    paths,
    components: { schemas, securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
  };
}
