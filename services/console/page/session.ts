import { Observable } from './observable.ts';
import { goTo, route } from './route.ts';

const KEY = 'reeve-credential';

/** The credential stays in this tab's storage, and is sent only as a header. `reason` says why there is none. */
export const session = new Observable<{ credential?: string; reason?: string }>({
  credential: sessionStorage.getItem(KEY) ?? undefined,
});

/** Lets a link that opens in a new tab use the sign-in of one that is open. */
const otherTabs = new BroadcastChannel('reeve-session');

export function signIn(credential: string): void {
  sessionStorage.setItem(KEY, credential);
  session.set({ credential });
}

function forget(reason?: string): void {
  sessionStorage.removeItem(KEY);
  session.set({ reason });
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** Rejects with the service's reason. A credential that it refuses is forgotten. */
export async function call(path: string, init: RequestInit): Promise<Response> {
  const { credential } = session.value;
  const response = await fetch(`api/${path}`, {
    ...init,
    headers: credential ? { authorization: `Bearer ${credential}` } : {},
  });
  if (response.ok) return response;
  const { error = `status ${response.status}` } = (await response.json().catch(() => ({}))) as { error?: string };
  if (response.status === 401 && credential === session.value.credential) forget(error);
  throw new Error(error);
}

export async function post<T>(path: string, body: object): Promise<T> {
  return (await (await call(path, { method: 'POST', body: JSON.stringify(body) })).json()) as T;
}

export function signOut(): void {
  post('sign-out', {}).catch(() => undefined);
  otherTabs.postMessage({ signedOut: true });
  forget();
}

/** A link's credential is in its fragment, which no server sees. It is taken out of the address at once. */
async function signInFromLink(): Promise<void> {
  const [, kind, secret] = /^#(token|ticket)=([!-~]+)$/.exec(location.hash) ?? [];
  if (!secret) return;
  goTo({ view: route.value.view }, { replace: true });
  try {
    signIn(kind === 'token' ? secret : (await post<{ pass: string }>('passes', { ticket: secret })).pass);
  } catch (error) {
    forget(messageOf(error));
  }
}

export async function startSession(): Promise<void> {
  otherTabs.onmessage = ({ data }: MessageEvent<{ asking?: true; signedOut?: true; credential?: string }>) => {
    const { credential } = session.value;
    if (data.signedOut) forget();
    else if (data.asking && credential) otherTabs.postMessage({ credential });
    else if (data.credential && !credential) signIn(data.credential);
  };
  addEventListener('hashchange', () => void signInFromLink());
  await signInFromLink();
  if (!session.value.credential) otherTabs.postMessage({ asking: true });
}
