import { render, type VNode } from 'preact';
import { App } from './app.js';
import { Loading, Problem } from './parts/bits.js';
import { SignIn } from './sign-in.js';
import { raiseAlerts } from './state/alerts.js';
import { deviceKey, turnedAway } from './state/http.js';
import { FLEET_LINK } from './state/route.js';
import { readSession, session, signIn } from './state/session.js';
import { Store, useStore } from './state/store.js';

const startProblem = new Store<string | undefined>(undefined);

function Root(): VNode {
  const [reason, known, problem] = [useStore(turnedAway), useStore(session), useStore(startProblem)];
  const key = useStore(deviceKey);
  if (reason !== null) return <SignIn reason={reason} />;
  if (known) return <App key={key} />;
  return (
    <main class="gate">
      {problem ? <Problem message={problem} again={() => void start()} /> : <Loading what="tenure" />}
    </main>
  );
}

async function start(): Promise<void> {
  const [, code] = /^#code=(.*)/.exec(location.hash) ?? [];
  // So that it stays out of the history, and of any link that the user copies.
  if (code !== undefined) location.replace(FLEET_LINK);
  const refusal = code === undefined ? undefined : await signIn(code);
  // A browser that is signed in needs no link, so a used one does no harm.
  startProblem.set(await readSession());
  if (refusal !== undefined && turnedAway.value !== null) turnedAway.set(refusal);
}

addEventListener('hashchange', () => location.hash.startsWith('#code=') && void start());
// Another tab may have signed in.
deviceKey.listen(() => void (deviceKey.value && turnedAway.value !== null && readSession()));
raiseAlerts();
render(<Root />, document.getElementById('app') as HTMLElement);
void start();
