import { expect } from 'vitest';
import { setUpPolicy } from '../harness/policies.ts';
import { refuseBad, startSteadyLoad } from '../harness/steady-load.ts';
import { testOnStack } from '../harness/test-on-stack.ts';
import { until } from '../harness/until.ts';
import { servedCertificate } from '../harness/webhook-client.ts';

const MINUTE = 60_000;
const test = testOnStack({
  args: ['--empty', '--workers', '0', '--replicas', '2'],
  env: { REEVE_CA_LIFETIME: '1m', REEVE_CERTIFICATE_LIFETIME: '1m' },
});

test(
  'certificates that live a minute rotate for three, and no request fails',
  { timeout: 5 * MINUTE },
  async ({ stack }) => {
    await setUpPolicy(stack, 'steady', [refuseBad]);
    const load = startSteadyLoad(stack, 'steady');
    const [leaves, authorities, expired] = [new Set(), new Set(), new Set()];
    const end = Date.now() + 3 * MINUTE;
    const observe = async () => {
      for (const { webhook } of stack.processes('admission')) {
        const { fingerprint256, validTo } = await servedCertificate(webhook);
        (Date.parse(validTo) > Date.now() ? leaves : expired).add(fingerprint256);
      }
      authorities.add(await stack.metric('admission-1', 'certificate_expiry_timestamp_seconds', { certificate: 'ca' }));
      return Date.now() > end;
    };
    await until('three minutes of requests', observe, 4 * MINUTE);

    const { admitted, refused, wrong } = await load.stop();
    expect({ wrong, expired: expired.size }).toEqual({ wrong: [], expired: 0 });
    expect(Math.min(admitted, refused)).toBeGreaterThan(100);
    expect(Math.min(leaves.size, authorities.size)).toBeGreaterThan(3);
  },
);
