import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { plural } from '../format.ts';
import { messageOf, post } from '../session.ts';
import { Icon } from './icon.tsx';

const SHOWN_MS = 4_000;

export function RetryButton({
  ids,
  label = 'Retry',
  primary,
}: {
  ids: string[];
  label?: string;
  primary?: boolean;
}): JSX.Element {
  const [busy, setBusy] = useState(false);
  const [outcome, setOutcome] = useState<{ tone: string; text: string }>();

  async function retry(): Promise<void> {
    setBusy(true);
    const next = await post<{ retried: number }>('retry', { requests: ids }).then(
      ({ retried }) => ({
        tone: 'Processing',
        text: retried > 0 ? `Retrying ${plural(retried, 'request')}` : 'Nothing was waiting for a retry',
      }),
      (error: unknown) => ({ tone: 'Failed', text: `Not retried: ${messageOf(error)}` }),
    );
    setBusy(false);
    setOutcome(next);
    setTimeout(() => setOutcome((shown) => (shown === next ? undefined : shown)), SHOWN_MS);
  }

  return (
    <>
      <button class={primary ? 'primary' : undefined} data-retry disabled={busy} onClick={() => void retry()}>
        <Icon name="retry" /> {label}
      </button>
      {outcome && (
        <output class="toast" data-tone={outcome.tone}>
          {outcome.text}
        </output>
      )}
    </>
  );
}
