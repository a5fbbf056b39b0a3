import type { JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import type { Frame } from '../src/protocol.ts';
import { useFeed } from './feed.ts';
import { Notices } from './parts/notices.tsx';
import { Sidebar, TITLES } from './parts/sidebar.tsx';
import { route, type Route, type View } from './route.ts';
import { session } from './session.ts';
import { onShortcut } from './shortcuts.ts';
import { Constraints } from './views/constraints.tsx';
import { Machines } from './views/machines.tsx';
import { Overview } from './views/overview.tsx';
import { Policies } from './views/policies.tsx';
import { Requests } from './views/requests.tsx';
import { Results } from './views/results.tsx';
import { SignIn } from './views/sign-in.tsx';
import { Workers } from './views/workers.tsx';

const CONTENTS: Record<View, (props: { frame: Frame; here: Route; current: boolean }) => JSX.Element> = {
  overview: Overview,
  requests: Requests,
  policies: Policies,
  workers: Workers,
  machines: Machines,
  results: Results,
  constraints: Constraints,
};

function Console(): JSX.Element {
  const here = route.use();
  const { view, machine: _machine, ...focus } = here;
  const feed = useFeed(focus);
  const Content = CONTENTS[view];
  useEffect(() => {
    addEventListener('keydown', onShortcut);
    return () => removeEventListener('keydown', onShortcut);
  }, []);
  useEffect(() => {
    document.title = `${TITLES[view]} · Reeve`;
    scrollTo(0, 0);
  }, [view, here.page]);
  return (
    <div class="shell">
      <Sidebar view={view} feed={feed} />
      <main data-stale={Boolean(feed.lost ?? feed.frame?.problem)}>
        <Notices feed={feed} />
        {feed.frame ? (
          <Content frame={feed.frame} here={here} current={feed.current} />
        ) : (
          !feed.lost && <p class="loading">Loading…</p>
        )}
      </main>
    </div>
  );
}

export function App(): JSX.Element {
  const { credential, reason } = session.use();
  return credential ? <Console key={credential} /> : <SignIn reason={reason} />;
}
