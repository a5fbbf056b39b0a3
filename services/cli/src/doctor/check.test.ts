import { expect, test } from 'vitest';
import { fault, runCheck, warning, type Finding, type Patient } from './check.ts';

function outcome(findings: Finding[], end: () => Promise<string>, signal = new AbortController().signal) {
  async function* run() {
    yield* findings;
    return end();
  }
  return runCheck({ name: 'example', run }, { signal } as Patient);
}

test('a check that throws keeps what it had found', async () => {
  const found = [fault('broken', 'mend it')];
  expect(await outcome(found, () => Promise.reject(new Error('forbidden')))).toEqual({
    check: 'example',
    status: 'fault',
    summary: 'could not be checked: forbidden',
    findings: found,
  });
});

test('a check that never ends is unknown when time is up, and not a mere warning', async () => {
  const result = await outcome([warning('late', 'wait')], () => new Promise(() => {}), AbortSignal.timeout(1));
  expect(result).toMatchObject({ status: 'unknown', summary: 'could not be checked: no answer in time' });
});
