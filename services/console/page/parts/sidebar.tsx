import type { JSX } from 'preact';
import type { Feed } from '../feed.ts';
import { count, sum } from '../format.ts';
import logo from '../icon.svg';
import { linkTo, VIEWS, type View } from '../route.ts';
import { signOut } from '../session.ts';
import { toggleTheme } from '../theme.ts';
import { Icon } from './icon.tsx';

export const TITLES: Record<View, string> = {
  overview: 'Overview',
  requests: 'Requests',
  policies: 'Policies',
  workers: 'Workers',
  machines: 'Machines',
  results: 'Results',
  constraints: 'Constraints',
};

const SHORTCUTS = { '1–7': 'views', '/': 'search', 'j k': 'rows', r: 'retry' };

function statusOf({ frame, lost }: Feed): [tone: string, text: string] {
  if (lost) return ['Failed', 'Offline'];
  if (!frame) return ['Pending', 'Waiting'];
  return frame.problem ? ['backoff', 'Stale'] : ['Completed', 'Live'];
}

export function Sidebar({ view, feed }: { view: View; feed: Feed }): JSX.Element {
  const { frame } = feed;
  const [tone, status] = statusOf(feed);
  const failing = sum(frame?.policies.map(({ backoff, parked }) => backoff + parked) ?? []);
  return (
    <header class="sidebar">
      <a class="brand" href={linkTo({ view: 'overview' })}>
        <img src={logo} alt="" /> Reeve
      </a>
      <span class="status" data-tone={tone} role="status">
        {status}
      </span>
      <nav aria-label="Views">
        {VIEWS.map((each) => (
          <a href={linkTo({ view: each })} aria-current={each === view ? 'page' : undefined}>
            <Icon name={each} />
            {TITLES[each]}
            {each === 'requests' && failing > 0 && <b title="Failing requests">{count(failing)}</b>}
          </a>
        ))}
      </nav>
      <dl class="shortcuts" aria-label="Keyboard shortcuts">
        {Object.entries(SHORTCUTS).map(([keys, meaning]) => (
          <div>
            <dt>
              <kbd>{keys}</kbd>
            </dt>
            <dd>{meaning}</dd>
          </div>
        ))}
      </dl>
      <div class="account">
        <span title={frame?.user}>
          <b>{frame?.user.replace(/^system:serviceaccount:/, '')}</b>
          <small>{frame && (frame.cluster ? 'All namespaces' : 'Your namespaces')}</small>
        </span>
        <button class="plain" title="Switch between light and dark" onClick={toggleTheme}>
          <Icon name="theme" />
        </button>
        <button class="plain" title="Sign out" onClick={signOut}>
          <Icon name="leave" />
        </button>
      </div>
    </header>
  );
}
