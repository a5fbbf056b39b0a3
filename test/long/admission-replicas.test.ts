import { createAuthority, issueCertificate } from '@reeve/certificates';
import { expect } from 'vitest';
import { startApiProxy, passThrough } from '../harness/api-proxy.ts';
import { eventually, remove } from '../harness/cluster.ts';
import { untilReady } from '../harness/faults.ts';
import { base64, secret, trigger } from '../harness/objects.ts';
import { runOwnService } from '../harness/own-service.ts';
import { clusterPolicy, setUpPolicy } from '../harness/policies.ts';
import { refuseBad, startSteadyLoad } from '../harness/steady-load.ts';
import { testOnStack } from '../harness/test-on-stack.ts';
import { until } from '../harness/until.ts';
import { callWebhook, creationReview, servedCertificate } from '../harness/webhook-client.ts';

const POLICY = 'steady';
const test = testOnStack({ args: ['--empty', '--workers', '0', '--replicas', '2'] }, (stack) =>
  setUpPolicy(stack, POLICY, [refuseBad]),
);

async function expectFlawless(stack, disturb) {
  const load = startSteadyLoad(stack, POLICY);
  const moreRequests = (seen = load.tally.refused) => until('more requests', () => load.tally.refused > seen + 50);
  try {
    await moreRequests();
    await disturb();
    await moreRequests();
  } finally {
    expect((await load.stop()).wrong).toEqual([]);
  }
}

test('restarting each of two replicas under load admits no violation and fails no request', ({ stack }) =>
  expectFlawless(stack, async () => {
    for (const { pid } of stack.processes('admission')) {
      process.kill(pid, 'SIGTERM');
      await until('its successor', () => stack.processes('admission').every((each) => each.pid !== pid));
      await untilReady(stack, 'admission');
    }
  }));

test('a deleted CA is replaced under load, and both replicas move to it, with no failed request', ({ stack }) =>
  expectFlawless(stack, async () => {
    const served = () => Promise.all(stack.processes('admission').map(({ webhook }) => servedCertificate(webhook)));
    const [before] = await served();
    await remove(stack, secret('reeve', 'reeve-svc.reeve.svc.reeve-tls-ca', {}));
    await eventually(async () => {
      const [first, second] = await served();
      expect(first.fingerprint256).not.toBe(before.fingerprint256);
      expect(second.fingerprint256).toBe(first.fingerprint256);
    });
  }));

test('a replica waits for supplied certificates, and follows their renewal', async ({ stack, onTestFinished }) => {
  const env = { REEVE_CERTIFICATES: 'supplied', REEVE_SERVICE_NAME: 'other', REEVE_WEBHOOK_PREFIX: 'other' };
  const service = await runOwnService(stack, 'admission', env);
  onTestFinished(() => service.stop('SIGKILL'));
  await until('a complaint', () => service.output().includes('must hold a tls.crt and its tls.key'));

  for (const commonName of ['first', 'second']) {
    const authority = await createAuthority({ commonName: 'ours', lifetimeMs: 3_600_000 });
    const pair = await issueCertificate(authority, {
      commonName,
      dnsNames: ['other.reeve.svc'],
      lifetimeMs: 3_600_000,
    });
    const texts = { 'tls.crt': pair.certificate, 'tls.key': pair.key, 'ca.crt': authority.certificate };
    const data = Object.fromEntries(Object.entries(texts).map(([key, text]) => [key, base64(text)]));
    await stack.kube.apply({ ...secret('reeve', 'other.reeve.svc.reeve-tls-pair', {}), data }, 'test');
    await eventually(async () => expect((await servedCertificate(service.webhook)).subject).toBe(`CN=${commonName}`));
  }
});

const isPolicyWatch = ({ url }) => /\/clusterpolicies\?.*watch=true/.test(url);

test.for([
  ['is answered with 410', 'expired', (response) => response.writeHead(410).end()],
  ['stays open and silent', 'silent', (response) => response.writeHead(200).flushHeaders()],
])('a replica catches up when its resumed watch %s', async ([, name, answer], { stack, onTestFinished }) => {
  const proxy = await startApiProxy(stack.file.apiServer, stack.stateDir);
  const kubeconfig = await proxy.writeKubeconfig('own', stack.file.apiServer.token);
  const env = { REEVE_KUBECONFIG: kubeconfig, REEVE_WATCH_SILENCE: '3s' };
  const service = await runOwnService(stack, 'admission', env);
  onTestFinished(() => service.stop('SIGKILL').finally(proxy.close));
  await until('readiness', async () => (await fetch(`${service.http}/readyz`)).ok);

  const resumed = [];
  proxy.interfere = (request, response, forward) => (isPolicyWatch(request) ? resumed.push(response) : forward());
  proxy.cut();
  await until('the watch to be resumed', () => resumed.length > 0);
  await stack.kube.create(clusterPolicy(name, [refuseBad]));
  const allowed = async () => {
    const body = creationReview(trigger(name, 'a', 'bad'));
    return JSON.parse((await callWebhook(stack, { origin: service.webhook, body })).text).response.allowed;
  };
  expect(await allowed()).toBe(true);

  proxy.interfere = passThrough;
  answer(resumed.at(-1));
  await eventually(async () => expect(await allowed()).toBe(false));
});
