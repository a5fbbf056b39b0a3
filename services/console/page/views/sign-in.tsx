import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import logo from '../icon.svg';
import { signIn } from '../session.ts';

export function SignIn({ reason }: { reason?: string }): JSX.Element {
  const [token, setToken] = useState('');
  const submit = (event: Event): void => {
    event.preventDefault();
    signIn(token.trim());
  };
  return (
    <main class="sign-in">
      <form class="panel" onSubmit={submit}>
        <img src={logo} alt="" />
        <h1>Sign in to Reeve</h1>
        {reason && (
          <p class="notice" data-tone="Failed" role="alert">
            <b>Not signed in:</b> {reason}.
          </p>
        )}
        <p>This command opens the console as the user of your kubeconfig:</p>
        <pre>reeve console</pre>
        <label for="token">Or paste a Kubernetes token</label>
        <input
          id="token"
          type="password"
          autocomplete="off"
          required
          pattern="\s*[!-~]+\s*"
          value={token}
          onInput={(event) => setToken(event.currentTarget.value)}
        />
        <button class="primary">Sign in</button>
        <small>You will see the requests of the namespaces in which you may list UpdateRequests.</small>
      </form>
    </main>
  );
}
