import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { Problem } from './parts/bits.js';
import { signIn } from './state/session.js';

/** A page on a phone's home screen cannot be sent a link, so it can be pasted too. */
export function SignIn({ reason }: { reason: string }): VNode {
  const [link, setLink] = useState('');
  const [problem, setProblem] = useState<string>();
  const submit = (event: Event): void => {
    event.preventDefault();
    void signIn(link.trim().replace(/.*#code=/, '')).then(setProblem);
  };
  return (
    <main class="gate">
      <form class="stack" onSubmit={submit}>
        <img src="/icon.svg" alt="" width={48} height={48} />
        <h1>Sign in to tenure</h1>
        {(problem ?? reason) && <Problem message={problem ?? reason} />}
        <p>Run this where tenure serves, and open or scan the link that it prints:</p>
        <pre>tenure serve link</pre>
        <label>
          Or paste the link here
          <input
            required
            autocomplete="off"
            autocapitalize="none"
            value={link}
            onInput={({ currentTarget }) => setLink(currentTarget.value)}
          />
        </label>
        <button class="primary">Sign in</button>
      </form>
    </main>
  );
}
