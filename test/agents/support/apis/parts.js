// What the APIs have in common.
import { randomUUID } from 'node:crypto';

export const newId = (prefix) => `${prefix}_${randomUUID().replaceAll('-', '')}`;

export const textOf = (content) =>
  typeof content === 'string' ? content : (content ?? []).map(({ text }) => text).join('');

export const namedEvent = (event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;
export const bareEvent = (event) => `data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`;

/** All that the model read, cached or not. */
export const wholeInput = ({ input, created, cached }) => input + created + cached;

/** The part of the output that was thought. */
export const thoughtOf = ({ output }) => Math.floor(output / 3);

export const FREE = { input: 0, created: 0, cached: 0, output: 0 };
