import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Exit, SupervisedProcess } from './supervised-process.ts';

const MAX_DEATHS = 5;
const POLL_INTERVAL_MS = 50;
const TAIL_BYTES = 8192;
const TAIL_LINES = 20;

/** Polls `isReady`. Rejects, quoting the end of the log, if the process keeps dying or the time runs out. */
export async function awaitReadiness(
  supervised: SupervisedProcess,
  isReady: () => Promise<boolean>,
  { timeoutMs, signal }: { timeoutMs: number; signal: AbortSignal },
): Promise<void> {
  const deadline = performance.now() + timeoutMs;
  const earlierDeaths = supervised.deaths;
  for (;;) {
    signal.throwIfAborted();
    if (await isReady()) return;
    if (supervised.lastExit && supervised.deaths - earlierDeaths >= MAX_DEATHS) {
      throw await failure(supervised, `keeps dying (${describeExit(supervised.lastExit)})`);
    }
    if (performance.now() > deadline) throw await failure(supervised, `was not ready after ${timeoutMs / 1000} s`);
    await sleep(POLL_INTERVAL_MS);
  }
}

function describeExit({ code, signal, error }: Exit): string {
  return error ?? (signal ? `killed by ${signal}` : `exit code ${code}`);
}

async function failure({ spec, logFile }: SupervisedProcess, problem: string): Promise<Error> {
  const tail = await readTail(logFile).catch((error: Error) => `(${error.message})`);
  return new Error(`${spec.name} ${problem}. The end of ${logFile}:\n${tail || '(empty)'}`);
}

async function readTail(file: string): Promise<string> {
  const { size } = await stat(file);
  const end = await text(createReadStream(file, { start: Math.max(0, size - TAIL_BYTES) }));
  return end.trimEnd().split('\n').slice(-TAIL_LINES).join('\n');
}
