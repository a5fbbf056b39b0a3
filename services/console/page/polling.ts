import { useEffect, useState } from 'preact/hooks';
import { call, messageOf } from './session.ts';

const REFRESH_MS = 5_000;

/** What the API answers at `path`, asked again every few seconds. Another path's answer is never given. */
export function usePolled<T>(path: string): { view?: T; problem?: string } {
  const [state, setState] = useState<{ path?: string; view?: T; problem?: string }>({});
  useEffect(() => {
    const leaving = new AbortController();
    let timer: ReturnType<typeof setTimeout> | undefined;
    async function refresh(): Promise<void> {
      const next = await call(path, { signal: leaving.signal })
        .then(async (response) => ({ view: (await response.json()) as T }))
        .catch((error: unknown) => ({ problem: messageOf(error) }));
      if (leaving.signal.aborted) return;
      setState({ path, ...next });
      timer = setTimeout(() => void refresh(), REFRESH_MS);
    }
    void refresh();
    return () => {
      leaving.abort();
      clearTimeout(timer);
    };
  }, [path]);
  return state.path === path ? state : {};
}
