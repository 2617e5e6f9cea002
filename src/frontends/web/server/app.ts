import websocket from '@fastify/websocket';
import Fastify, { type FastifyError, type FastifyInstance } from 'fastify';
import * as v from 'valibot';
import { BUILD } from '../../../base/build-info.js';
import { messageOf } from '../../../base/errors.js';
import { asShape } from '../../../base/json.js';
import type { Session } from '../messages.js';
import { addCalls } from './calls.js';
import { type Caller, Door } from './door.js';
import { FleetOnDemand } from './live-fleet.js';
import { describeApi } from './openapi.js';
import { refuseOtherSites, SAFE_HEADERS } from './origins.js';
import { addPage } from './page-files.js';
import { listProjects } from './projects.js';
import { Refusal, SCHEMA, sendFailure } from './refusal.js';
import { LIMITS, type Settings } from './settings.js';
import { addStreams } from './streams.js';
import { Visits } from './visits.js';

declare module 'fastify' {
  interface FastifyRequest {
    caller: Caller;
  }
  interface FastifyContextConfig {
    /** It needs no token. Every other route does, and so does a path that has none. */
    isOpen?: boolean;
  }
}

const SIGN_IN = v.object({ code: v.string(), device: v.string() });

export async function buildApp(settings: Settings): Promise<FastifyInstance> {
  const { context, offers, front } = settings;
  const app = Fastify({
    bodyLimit: LIMITS.bodyBytes,
    requestTimeout: LIMITS.requestMs,
    keepAliveTimeout: LIMITS.requestMs,
    forceCloseConnections: true,
    frameworkErrors: (error, _, reply) => sendFailure(error, reply),
    http: { headersTimeout: LIMITS.requestMs, connectionsCheckingInterval: 1000 },
  });
  app.server.maxConnections = LIMITS.connections;
  await app.register(websocket, {
    options: { maxPayload: LIMITS.socketMessageBytes },
    preClose: (done) => (app.websocketServer.clients.forEach((client) => client.terminate()), done()),
  });

  const door = new Door(settings);
  app.addHook('onRequest', (request, reply, done) => {
    reply.headers(SAFE_HEADERS);
    refuseOtherSites(request, front);
    if (!request.routeOptions.config.isOpen || request.ws) request.caller = door.admit(request);
    done();
  });
  app.setErrorHandler<FastifyError>((error, _, reply) => sendFailure(error, reply));
  app.setNotFoundHandler(({ url }, reply) => {
    if (offers.some(({ name }) => url === `/api/${name}`)) {
      reply.header('allow', 'POST');
      throw new Refusal(405, 'usage', 'An operation is called with POST.');
    }
    throw new Refusal(
      404,
      'not-found',
      'This server does not offer that. GET /api/openapi.json says what it does.',
    );
  });
  // Whatever its type says, since curl calls every body a form.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', { parseAs: 'buffer' }, (_, body, done) => {
    try {
      done(null, JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(body as Buffer) || '{}'));
    } catch (error) {
      done(new Refusal(400, 'usage', `The body is not JSON in UTF-8: ${messageOf(error)}`));
    }
  });

  addPage(app);
  app.post(
    '/api/sign-in',
    { config: { isOpen: true }, bodyLimit: LIMITS.signInBodyBytes },
    (request, reply) => {
      const body = asShape(SIGN_IN, request.body);
      if (!body) throw new Refusal(400, 'usage', 'Send a code and a device.');
      return { status: 'ok', key: door.signIn(body.code, body.device, request, reply) };
    },
  );
  app.post(
    '/api/sign-out',
    (request, reply) => (door.signOut(request.caller, request, reply), { status: 'ok' }),
  );
  app.get('/api/session', ({ caller: { isReadOnly } }): Session => ({
    ...{ schema: SCHEMA, status: 'ok', version: BUILD.version, isReadOnly },
    host: context.isCluster ? null : context.site.host,
    operations: offers.filter(({ effect }) => !isReadOnly || effect === 'reads').map(({ name }) => name),
  }));
  if (!context.isCluster) app.get('/api/projects', () => listProjects(context));
  let description: string | undefined;
  app.get('/api/openapi.json', (_, reply) => {
    reply.type('application/json');
    return (description ??= JSON.stringify(describeApi(offers)));
  });

  const visits = new Visits(door.tokens);
  const fleets = new FleetOnDemand(context);
  app.addHook('onResponse', ({ routeOptions }, _, done) => {
    if (routeOptions.url === '/api/merge' || routeOptions.url === '/api/settle')
      fleets.current?.measureAgain();
    done();
  });
  addCalls(app, settings, visits);
  addStreams(app, settings, visits, fleets);
  return app;
}
