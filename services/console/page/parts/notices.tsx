import type { JSX } from 'preact';
import { MAX_LISTED_MESSAGES } from '../../src/protocol.ts';
import type { Feed } from '../feed.ts';
import { count, plural, timeOfDay } from '../format.ts';

type Notice = [tone: string, headline: string, text: string];

function noticesOf({ frame, lost }: Feed): Notice[] {
  if (lost) {
    const age = frame ? ` What you see is from ${timeOfDay(frame.now)}.` : '';
    return [['Failed', 'Disconnected from the console', `${lost}. Trying again.${age}`]];
  }
  if (!frame) return [];
  if (frame.problem) return [['backoff', 'This may be out of date', `${frame.problem}.`]];
  const { shards = [], unreadable = 0 } = frame.cluster ?? {};
  const unheld = shards.filter(({ holder }) => !holder).length;
  const stored = shards.flatMap(({ backlog }) => Object.values(backlog)).reduce((sum, each) => sum + each, 0);
  const notices: (Notice | false)[] = [
    ...frame.holds.map((reason): Notice => ['backoff', 'Writes are held', `${reason}. The work waits in the stream.`]),
    frame.checking && ['Processing', 'Checking your permissions', 'more of your namespaces may appear.'],
    frame.abridged && [
      'backoff',
      `The stream holds ${frame.cluster ? count(stored) : `over ${count(MAX_LISTED_MESSAGES)}`} messages`,
      `above ${count(MAX_LISTED_MESSAGES)}, requests that no worker has taken yet are left out of lists and counts.`,
    ],
    unheld > 0 && ['backoff', `No worker holds ${plural(unheld, 'shard')}`, 'requests there wait until one does.'],
    unreadable > 0 && [
      'backoff',
      `${plural(unreadable, 'message')} could not be read`,
      'see the NATS bucket reeve-failures.',
    ],
  ];
  return notices.filter((notice) => notice !== false);
}

export function Notices({ feed }: { feed: Feed }): JSX.Element {
  return (
    <div class="notices" role="alert">
      {noticesOf(feed).map(([tone, headline, text]) => (
        <p class="notice" data-tone={tone}>
          <b>{headline}:</b> {text}
        </p>
      ))}
    </div>
  );
}
