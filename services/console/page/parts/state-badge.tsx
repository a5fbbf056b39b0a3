import type { JSX } from 'preact';
import { mainStateOf } from '../../src/protocol.ts';
import { substateName } from '../format.ts';

/** Which colour a state has. */
export const toneOf = (state: string): string | undefined =>
  state === 'Failed.backoff' ? 'backoff' : mainStateOf(state);

export function StateBadge({ state }: { state: string }): JSX.Element {
  return (
    <span class="badge" data-tone={toneOf(state)}>
      {mainStateOf(state) ?? state} {state.includes('.') && <i>{substateName(state)}</i>}
    </span>
  );
}
