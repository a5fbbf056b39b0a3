import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { issueCertificate } from '@reeve/certificates';
import { requestId, RequestInspector } from '@reeve/requests';
import { parseYaml } from '@reeve/yaml';
import { expect } from 'vitest';
import { eventually, remove, untilPresent } from '../harness/cluster.ts';
import { kubeconfigAs, reeve, run } from '../harness/commands.ts';
import { base64, configMap, configMapRef, secret, trigger } from '../harness/objects.ts';
import { startOtherWebhook } from '../harness/other-webhook.ts';
import { parkRequest } from '../harness/parked-work.ts';
import { grant } from '../harness/permissions.ts';
import { copyValue, labelledFor, setUpPolicy } from '../harness/policies.ts';
import { failuresOf, overhearTransitions, requestsOf, untilDrained } from '../harness/requests.ts';
import { REEVE, type Stack } from '../harness/stack.ts';
import { testOnStack } from '../harness/test-on-stack.ts';
import { until } from '../harness/until.ts';

/** A kubeconfig with a client certificate, for someone who may read the endpoints and these NATS users' Secrets alone. */
async function certifiedUser(stack: Stack, name: string, natsUsers: string[]): Promise<string> {
  const file = (name: string) => readFileSync(path.join(stack.stateDir, 'reeve-data', name), 'utf8');
  const authority = { certificate: file('client-ca.crt'), key: file('client-ca.key') };
  const { certificate, key } = await issueCertificate(authority, { commonName: name, lifetimeMs: 3_600_000 });
  const common = { apiVersion: 'rbac.authorization.k8s.io/v1', metadata: { namespace: 'reeve', name } };
  const resourceNames = ['reeve-endpoints', ...natsUsers.map((user) => `reeve-nats-${user}`)];
  const rules = [{ apiGroups: [''], resources: ['configmaps', 'secrets'], verbs: ['get'], resourceNames }];
  await stack.kube.create({ ...common, kind: 'Role', rules });
  await stack.kube.create({
    ...common,
    kind: 'RoleBinding',
    roleRef: { kind: 'Role', name },
    subjects: [{ kind: 'User', name }],
  });
  const credentials = { 'client-certificate-data': base64(certificate), 'client-key-data': base64(key) };
  return kubeconfigAs(stack.file.kubeconfig, name, credentials);
}

let onCall: string;
const test = testOnStack({ args: ['--empty', '--workers', '1'] }, async (stack) => {
  onCall = await certifiedUser(stack, 'on-call', ['reader', 'operator']);
});
const requests = (...args: string[]) => reeve(onCall, 'requests', ...args);

test.concurrent(
  'lists and shows a failing request, and retry completes it while watch looks on',
  async ({ stack, onTestFinished }) => {
    const id = await parkRequest(stack, 'mended');
    const listed = await requests('list', '-n', 'mended', '--state', 'parked', '-o', 'wide');
    expect(listed).toMatchObject({ code: 0, stderr: '' });
    expect(listed.stdout.trim().split('\n')).toEqual([
      expect.stringMatching(/^ID +POLICY +TRIGGER +STATE/),
      expect.stringMatching(new RegExp(`^${id} +mended +Namespace/mended +parked +1 .*immutable`)),
    ]);
    expect(await requests('list', '--policy', 'mended')).toMatchObject({
      stdout: '',
      stderr: expect.stringContaining('1 elsewhere'),
    });
    expect(parseYaml((await requests('show', id, '-o', 'yaml')).stdout)).toMatchObject({
      state: 'parked',
      stored: [{ body: { cause: 'CREATE', rules: ['rule-0'] } }],
    });

    const watch = spawn(process.execPath, [
      REEVE,
      'requests',
      'watch',
      '--kubeconfig',
      onCall,
      '-n',
      'mended',
      '--state',
      'completed',
    ]);
    onTestFinished(() => void watch.kill());
    let heard = '';
    watch.stdout.on('data', (chunk) => (heard += chunk));
    await once(watch.stderr, 'data');
    await remove(stack, configMap('default', 'mended'));
    await stack.kube.create(configMap('default', 'mended'));
    expect(await requests('retry', id)).toMatchObject({ code: 0, stdout: `request ${id} is due now\n` });
    await untilPresent(stack, configMapRef('default', 'mended'), { data: { patched: 'yes' } });
    await eventually(() =>
      expect(heard).toMatch(new RegExp(`^${id} .* Completed\n +-> mutated ConfigMap default/mended\n$`)),
    );
    watch.kill('SIGINT');
    expect(await once(watch, 'exit')).toEqual([0, null]);
    await untilDrained(stack, 'mended');
    expect(await requests('show', id)).toMatchObject({ code: 1, stderr: expect.stringContaining('no request') });
  },
);

test.concurrent("only someone with the operator's Secret can drop, and only what is named", async ({ stack }) => {
  const id = await parkRequest(stack, 'dropped');
  const refused = await reeve(await certifiedUser(stack, 'viewer', ['reader']), 'requests', 'drop', id);
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('"reeve-nats-operator" is forbidden') });
  expect(await requests('drop', '-A')).toMatchObject({ code: 2 });
  expect(await requests('drop', id, '-n', 'default')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('the namespace "default" has no such request'),
  });
  expect(await requests('drop', '*.*')).toMatchObject({ code: 1 });

  const script = `reeve() { "${process.execPath}" "${REEVE}" "$@"; }; eval "$(reeve completion bash)"
    COMP_LINE='reeve requests drop --namespace=dropped '; COMP_POINT=\${#COMP_LINE}; _reeve reeve; echo "\${COMPREPLY[@]}"`;
  await eventually(async () =>
    expect((await run('bash', ['-c', script], { env: { KUBECONFIG: onCall } })).stdout).toBe(`${id}\n`),
  );

  expect((await requests('drop', '--all', '-A', '--policy', 'dropped')).stdout).toBe(
    `request ${id} dropped (1 message)\n`,
  );
  expect(await stack.backlog(requestsOf('dropped'))).toBe(0);
  expect(await failuresOf(stack, 'dropped')).toEqual([]);
});

test.concurrent("shows neither a Secret's value nor a character that steers the terminal", async ({ stack }) => {
  await grant(stack, 'secrets');
  const rule = copyValue({ namespace: 'missing' });
  await setUpPolicy(stack, 'sealed', [{ ...rule, match: labelledFor('sealed', 'Secret') }]);
  await stack.kube.create(secret('sealed', 'a', { value: 'hunter2' }, { trigger: 'sealed' }));
  const { stdout } = await eventually(async () => {
    const shown = await requests('show', 'kpol/sealed.Secret/sealed/a', '-o', 'json');
    expect(JSON.parse(shown.stdout).stored[0].body.event.data).toEqual({ sealed: expect.any(String) });
    return shown;
  });
  expect(stdout).not.toMatch(new RegExp(`hunter2|${base64('hunter2')}`));

  // Too long for a subject, so the listing has to read it from the body.
  const name = `\u001b[2J\u009b\u202e${':'.repeat(200)}`;
  const role = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'Role', namespace: 'odd', name };
  const failure = { attempts: 16, parked: true, since: Date.now(), dueAt: Date.now() + 300_000, message: name };
  const policy = { kind: 'ClusterPolicy', name: 'odd' } as const;
  await stack.store.postpone(
    { format: 1, id: 'odd', createdAt: Date.now(), cause: 'sync', policy, trigger: role, rules: [] },
    failure,
  );
  const [json, yaml, wide] = await Promise.all(
    ['json', 'yaml', 'wide'].map((form) => requests('list', '-n', 'odd', '-o', form)),
  );
  expect(JSON.parse(json!.stdout).items).toMatchObject([{ key: expect.stringContaining('=='), trigger: { name } }]);
  for (const { stdout } of [json!, yaml!, wide!]) {
    expect(stdout).toContain('[2J');
    expect(stdout.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Cf}]/u);
  }
});

/** Starts an event each of whose runs waits, as it writes, for the test's verdict. Resolves once the first does. */
async function holdInHand(stack: Stack, policy: string) {
  await setUpPolicy(stack, policy, [copyValue()]);
  const transitions = await overhearTransitions(stack, policy);
  const verdicts: Promise<boolean>[] = [];
  const answers: ((allowed: boolean) => void)[] = [];
  const stop = await startOtherWebhook(stack, policy, async ({ name }) => {
    if (name !== 'a-out') return true;
    await stack.bus.session().connection.flush();
    // A run may try its write more than once.
    const run = transitions.filter(({ state }) => state === 'Processing').length - 1;
    return (verdicts[run] ??= new Promise((resolve) => (answers[run] = resolve)));
  });
  await stack.kube.create(trigger(policy, 'a'));
  const write = (run: number) => until(`run ${run} to write`, () => answers[run]);
  await write(0);
  return { id: requestId(`kpol/${policy}.ConfigMap/${policy}/a`), write, stop, transitions };
}

test.concurrent(
  'a request that is dropped during a run that then fails does not come back',
  async ({ stack, onTestFinished }) => {
    const { id, write, stop, transitions } = await holdInHand(stack, 'in-hand');
    onTestFinished(stop);
    expect(await new RequestInspector(stack.bus).drop(id)).toBe(1);
    (await write(0))(false);
    // The same actor takes the next event, and only after it has settled the first.
    await remove(stack, trigger('in-hand', 'a'));
    await stack.kube.create(trigger('in-hand', 'a', 'second'));
    (await write(1))(true);
    await untilPresent(stack, configMapRef('in-hand', 'a-out'), { data: { value: 'second' } });
    await untilDrained(stack, 'in-hand');
    expect(transitions.filter(({ state }) => state.startsWith('Failed'))).toEqual([]);
  },
);

test.concurrent(
  'an event that is retried during its run is neither lost nor doubled',
  async ({ stack, onTestFinished }) => {
    const { id, write, stop, transitions } = await holdInHand(stack, 'woken');
    onTestFinished(stop);
    const inspector = new RequestInspector(stack.bus);
    for (const [index, wake] of [false, true, false, true].entries()) {
      const answer = await write(index);
      if (wake) await Promise.all([inspector.retry(id), inspector.retry(id)]);
      await eventually(async () => expect(await stack.backlog(requestsOf('woken'))).toBe(1));
      answer(index === 3);
    }
    await untilDrained(stack, 'woken');
    expect(transitions.filter(({ state }) => state === 'Processing')).toHaveLength(4);
    await untilPresent(stack, configMapRef('woken', 'a-out'));
  },
);
