import { onTestFinished } from 'vitest';
import { startModelServer } from './model-server.js';
import { REAL } from './rig.js';

/** Declares pine as the real Pi without its adapter, with these models on a mock server. `heard` fills with the prompts that reach it. */
export async function declarePi(box, models, ...nodes) {
  const heard = [];
  const server = await startModelServer((prompt) => heard.push(prompt.trim()));
  onTestFinished(server.close);
  const pretend = {
    baseUrl: server.url,
    api: 'anthropic-messages',
    apiKey: 'dummy',
    models: models.map((id) => ({ id })),
  };
  box.write('home/.pi/agent/models.json', JSON.stringify({ providers: { pretend } }));
  const settings = box.write(
    'home/.pi/agent/settings.json',
    JSON.stringify({ defaultProvider: 'pretend', defaultModel: models[0] }),
  );
  box.declareInRepo(
    'pine',
    `argv "${REAL}/pi"`,
    'adapter "none"',
    ...nodes,
    'env { PI_OFFLINE "1"; PI_TELEMETRY "0" }',
  );
  return { heard, settings };
}
