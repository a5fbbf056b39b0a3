import { useEffect, useState } from 'preact/hooks';
import type { Focus, Frame } from '../src/protocol.ts';
import { queryOf } from './route.ts';
import { call, messageOf } from './session.ts';

export interface Feed {
  /** The latest, which stays while the feed is down or is being opened for another focus. */
  frame?: Frame;
  /** Whether the frame answers the present focus. */
  current: boolean;
  /** Why the feed is down. */
  lost?: string;
}

/** Frames come twice a second, so a feed that is silent for this long is broken. */
const SILENCE_MS = 8_000;
const RECONNECT_MS = 1_000;

/** Of frames that arrive together only the last is shown, with the moves of them all. */
function supersede(earlier: Frame, later: Frame): Frame {
  const newMoves = { ...earlier.newMoves };
  for (const [name, count] of Object.entries(later.newMoves)) newMoves[name] = (newMoves[name] ?? 0) + count;
  return { ...later, newMoves };
}

async function follow(query: string, onFrame: (frame: Frame) => void, signal: AbortSignal): Promise<void> {
  const silence = new AbortController();
  const giveUpLater = (): number => setTimeout(() => silence.abort(new Error('it has gone silent')), SILENCE_MS);
  let timer = giveUpLater();
  try {
    const { body } = await call(`live${query}`, { signal: AbortSignal.any([signal, silence.signal]) });
    const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
    for (let rest = '', chunk = await reader?.read(); chunk?.value !== undefined; chunk = await reader?.read()) {
      clearTimeout(timer);
      timer = giveUpLater();
      const lines = (rest + chunk.value).split('\n');
      rest = lines.pop() ?? '';
      const frames = lines.filter(Boolean).map((line) => JSON.parse(line) as Frame);
      if (frames.length > 0) onFrame(frames.reduce(supersede));
    }
  } finally {
    clearTimeout(timer);
  }
}

function useIsVisible(): boolean {
  const [visible, setVisible] = useState(!document.hidden);
  useEffect(() => {
    const update = (): void => setVisible(!document.hidden);
    document.addEventListener('visibilitychange', update);
    return () => document.removeEventListener('visibilitychange', update);
  }, []);
  return visible;
}

/** Follows the live feed. A hidden tab lets go of it, since a browser allows only six connections to a host. */
export function useFeed(focus: Focus): Feed {
  const query = queryOf(focus);
  const visible = useIsVisible();
  const [state, setState] = useState<{ frame?: Frame; query?: string; lost?: string }>({});
  useEffect(() => {
    const closing = new AbortController();
    const { signal } = closing;
    async function keepFollowing(): Promise<void> {
      while (!signal.aborted) {
        const lost = await follow(query, (frame) => setState({ frame, query }), signal).then(
          () => 'it ended the feed',
          (error: unknown) => (error instanceof TypeError ? 'it does not answer' : messageOf(error)),
        );
        if (signal.aborted) return;
        setState((last) => ({ ...last, lost }));
        await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
      }
    }
    if (visible) void keepFollowing();
    return () => closing.abort();
  }, [query, visible]);
  return { frame: state.frame, current: state.query === query, lost: state.lost };
}
