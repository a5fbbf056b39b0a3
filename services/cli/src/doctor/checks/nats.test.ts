import { NoReadyPodError } from '@reeve/access';
import { BusUnavailableError } from '@reeve/bus';
import { KubeError } from '@reeve/kube';
import { UnfinishedMoveError, type RequestInspector } from '@reeve/requests';
import { expect, test } from 'vitest';
import { runCheck, type CheckResult, type Patient } from '../check.ts';
import { nats } from './nats.ts';

function check(inspector: Patient['inspector']): Promise<CheckResult> {
  const names = { namespace: 'reeve' };
  return runCheck(nats, { names, inspector, signal: new AbortController().signal } as Patient);
}

test.for([
  { error: new KubeError(403, { message: 'the Secret is forbidden' }), status: 'unknown' },
  { error: new Error('connect ECONNREFUSED'), status: 'unknown' },
  { error: new BusUnavailableError('NATS is not reachable'), status: 'fault' },
  { error: new NoReadyPodError('the Service has no ready Pod'), status: 'fault' },
])('is $status when connecting fails with $error.message', async ({ error, status }) => {
  expect((await check(() => Promise.reject(error))).status).toBe(status);
});

test('advises to finish an unfinished reshard', async () => {
  const inspector = { stream: () => Promise.reject(new UnfinishedMoveError(32)) } as Partial<RequestInspector>;
  const { findings } = await check(() => Promise.resolve(inspector as RequestInspector));
  expect(findings[0]?.advice).toContain('finish it with: reeve reshard 32');
});
