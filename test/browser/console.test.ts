import { execFile } from 'node:child_process';
import { readFile, writeFile } from 'node:fs/promises';
import { get } from 'node:http';
import path from 'node:path';
import { once } from 'node:events';
import { promisify } from 'node:util';
import { issueCertificate } from '@reeve/certificates';
import { isAllowed } from '@reeve/local-install';
import { requestId, requestKey } from '@reeve/requests';
import { beforeAll, expect, onTestFinished } from 'vitest';
import { launchChromium } from '../harness/browser.ts';
import { createAll, eventually, remove, untilPresent } from '../harness/cluster.ts';
import { setUpPastFirstPass } from '../harness/first-pass.ts';
import { base64, CONFIG_MAP, configMap, configMapRef, namespace, secret } from '../harness/objects.ts';
import { grant } from '../harness/permissions.ts';
import { applyPolicy, clusterPolicy, copyValue, labelledFor, setUpPolicy } from '../harness/policies.ts';
import { failuresOf } from '../harness/requests.ts';
import { REEVE } from '../harness/stack.ts';
import { testOnStack } from '../harness/test-on-stack.ts';
import { until } from '../harness/until.ts';

const RBAC = 'rbac.authorization.k8s.io';
const run = promisify(execFile);

/** An immutable ConfigMap in the output's place parks the request at once, so only Retry can move it soon. */
const blocker = (where, name) => ({ ...configMap(where, `${name}-out`, { value: 'old' }), immutable: true });
const idOf = (where, name) =>
  requestId(
    requestKey({ policy: { kind: 'ClusterPolicy', name: 'copy' }, trigger: { ...CONFIG_MAP, namespace: where, name } }),
  );

async function park(stack, where, name) {
  await stack.kube.create(blocker(where, name));
  await stack.kube.create(configMap(where, name, { value: 'new' }, { trigger: 'copy' }));
  const isParked = ({ state, trigger }) => state === 'parked' && trigger.name === name;
  await until(`${name} to be parked`, async () => (await failuresOf(stack, 'copy')).some(isParked));
}

/** Resolves once the binding is in effect, since the console remembers a refusal. */
async function bind({ kube }, where, role, subject) {
  await kube.create({
    apiVersion: `${RBAC}/v1`,
    kind: 'RoleBinding',
    metadata: { namespace: where, name: `${subject.name}-${role}` },
    roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: `reeve:console-${role}` },
    subjects: [subject],
  });
  const user = subject.kind === 'User' ? subject.name : `system:serviceaccount:${subject.namespace}:${subject.name}`;
  const access = { namespace: where, group: 'kyverno.io', resource: 'updaterequests', verb: 'list' };
  await until(`the role of ${user}`, () => isAllowed(kube, user, access));
}

async function tokenOf(stack, where, name, role) {
  await stack.kube.create({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { namespace: where, name } });
  await bind(stack, where, role, { kind: 'ServiceAccount', namespace: where, name });
  const body = { apiVersion: 'authentication.k8s.io/v1', kind: 'TokenRequest', spec: {} };
  return (
    await stack.kube.send({ method: 'POST', path: `/api/v1/namespaces/${where}/serviceaccounts/${name}/token`, body })
  ).status.token;
}

const call = (stack, token, route, body) =>
  fetch(`${stack.file.console}/api/${route}`, {
    method: body ? 'POST' : 'GET',
    headers: token ? { authorization: `Bearer ${token}` } : {},
    body: body && JSON.stringify(body),
  });

async function firstFrame(stack, token, query = '') {
  let text = '';
  for await (const chunk of (await call(stack, token, `live${query}`)).body.pipeThrough(new TextDecoderStream())) {
    if ((text += chunk).includes('\n')) break;
  }
  return JSON.parse(text.split('\n')[0]);
}

let browser;
beforeAll(async () => {
  browser = await launchChromium();
  return () => browser.close();
});

/** A page in a browser profile of its own. It fails the test if it throws, breaks its policy, or calls another host. */
async function open(url, options) {
  const context = await browser.newContext(options);
  const page = await context.newPage();
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()));
  page.on('request', (request) => new URL(request.url()).origin !== new URL(url).origin && faults.push(request.url()));
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url);
  return page;
}

const printedLink = (stack) => until('the link', () => /http:\S+#token=\S+/.exec(stack.output)?.[0]);
const shows = (locator, text) => locator.filter({ hasText: text }).first().waitFor();

const test = testOnStack({ args: ['--empty', '--workers', '1'], env: { REEVE_INSPECTOR_PORT: '0' } }, async (stack) => {
  await setUpPastFirstPass(stack, 'copy', [copyValue({ synchronize: true })]);
  await createAll(stack, [namespace('team-a'), namespace('team-b')]);
  await park(stack, 'team-a', 'ours');
  await park(stack, 'team-b', 'theirs');
});

test('a failing request shows in Failed with its cause, and Retry moves it to Completed, live', async ({ stack }) => {
  const link = await printedLink(stack);
  const page = await open(link);
  await page.getByLabel('Failed: 2').waitFor();
  expect(page.url()).not.toContain('token');
  expect(stack.log('console')).not.toContain(link.split('=')[1]);

  // A dot lasts under a second, which polling for it can miss.
  await page.evaluate(`new MutationObserver(() => {
    window.sawDot ||= document.querySelector('[data-move="Processing>Failed"] circle') !== null;
  }).observe(document.body, { childList: true, subtree: true })`);
  await park(stack, 'copy', 'stuck');
  await until('a dot to travel to Failed', () => page.evaluate('window.sawDot'));
  await page.getByLabel('Failed: 3').click();
  await page.getByRole('link', { name: 'copy/stuck' }).click();
  const detail = page.getByRole('complementary');
  await shows(detail.locator('.badge'), /Failed.*parked/);
  await shows(detail.locator('pre'), 'immutable');

  await remove(stack, blocker('copy', 'stuck'));
  await detail.getByRole('button', { name: 'Retry' }).click();
  await shows(detail.locator('.badge'), 'Completed');
  await shows(detail.locator('.outputs'), 'ConfigMap copy/stuck-out');
  await untilPresent(stack, configMapRef('copy', 'stuck-out'), { data: { value: 'new' } });
  expect((await detail.locator('.timeline b').allTextContents()).join()).toMatch(
    /^Completed,Processing,Pending,.*Failed/,
  );
  expect(await stack.metric('console', 'console_retries_total')).toBe(1);

  const shared = await page.context().newPage();
  await shared.goto(page.url());
  await shows(shared.getByRole('complementary'), 'copy/stuck');
  expect(await stack.metric('console', 'console_feeds')).toBeGreaterThan(0);
  await page.context().close();
  await until('the feeds to end', async () => (await stack.metric('console', 'console_feeds')) === 0);
});

test('without sign-in there is a page, and no data', async ({ stack }) => {
  for (const token of [undefined, 'wrong', 'reeve-pass.guess']) {
    expect((await call(stack, token, 'live')).status).toBe(401);
    expect((await call(stack, token, 'retry', { requests: [idOf('team-a', 'ours')] })).status).toBe(401);
  }
  const page = await open(`${stack.file.console}/#/requests`);
  await page.getByLabel('Or paste a Kubernetes token').fill('wrong');
  await page.getByRole('button', { name: 'Sign in' }).click();
  await shows(page.getByRole('alert'), 'does not accept this token');
  expect(await page.content()).not.toContain('team-a');
});

test('bad input is refused with its reason', async ({ stack }) => {
  const { token } = stack.file.apiServer;
  const refusal = async (...request) =>
    call(stack, token, ...request).then(async (answer) => [answer.status, (await answer.json()).error]);
  expect(await refusal('live?page=first')).toEqual([400, expect.stringContaining('page')]);
  expect(await refusal('retry', { requests: ['>'] })).toEqual([404, 'there is no such request']);
  const chunked = { method: 'POST', body: new Blob(['{']).stream(), duplex: 'half' };
  expect(await (await fetch(`${stack.file.console}/api/tickets`, chunked)).json()).toEqual({
    error: 'the body is not JSON',
  });
  expect(await refusal('tickets', { token: 'x'.repeat(70_000) })).toEqual([413, expect.stringContaining('65536')]);
});

test("a user of one namespace sees and retries only that namespace's requests", async ({ stack }) => {
  const [ours, theirs] = [idOf('team-a', 'ours'), idOf('team-b', 'theirs')];
  const viewer = await tokenOf(stack, 'team-a', 'viewer', 'viewer');
  const operator = await tokenOf(stack, 'team-a', 'operator', 'operator');
  const frame = await firstFrame(stack, operator, `?request=${theirs}`);
  expect(JSON.stringify(frame)).not.toMatch(/team-b|theirs/);
  expect(frame.counts).toEqual({ Failed: 1, 'Failed.parked': 1 });
  expect(frame.moves['Processing>Failed']).toBe(1);
  expect(frame.policies).toMatchObject([{ parked: 1 }]);
  expect([frame.detail, frame.cluster]).toEqual([undefined, undefined]);
  expect((await call(stack, operator, 'retry', { requests: [theirs] })).status).toBe(404);
  expect((await call(stack, viewer, 'retry', { requests: [ours] })).status).toBe(403);
  expect((await firstFrame(stack, viewer)).list.rows).toMatchObject([{ id: ours, mayRetry: false }]);

  const page = await open(`${stack.file.console}/#/requests`);
  await page.getByLabel('Or paste a Kubernetes token').fill(operator);
  await page.getByRole('button', { name: 'Sign in' }).click();
  await page.getByRole('button', { name: 'Retry' }).click();
  await shows(page.locator('tbody tr'), '2 attempts');
  expect(await page.locator('[data-row]').allTextContents()).toEqual(['team-a/ours']);
  expect((await failuresOf(stack, 'copy')).find(({ trigger }) => trigger.name === 'theirs').attempts).toBe(1);
});

test('reeve console signs in with a token, and with a client certificate, by a link that works once', async ({
  stack,
}) => {
  const linkFor = async (kubeconfig) =>
    (await run(process.execPath, [REEVE, 'console', '--no-open', '--kubeconfig', kubeconfig])).stdout.trim();
  await shows((await open(await linkFor(stack.file.kubeconfig))).locator('.account'), 'kubernetes-admin');

  const data = path.dirname(stack.file.apiServer.caFile);
  const [certificate, key] = await Promise.all(
    ['crt', 'key'].map((end) => readFile(path.join(data, `client-ca.${end}`), 'utf8')),
  );
  const pair = await issueCertificate({ certificate, key }, { commonName: 'team-b-lead', lifetimeMs: 3_600_000 });
  const config = JSON.parse(await readFile(stack.file.kubeconfig, 'utf8'));
  config.users[0].user = { 'client-certificate-data': base64(pair.certificate), 'client-key-data': base64(pair.key) };
  const kubeconfig = path.join(stack.stateDir, 'certificate.kubeconfig');
  await writeFile(kubeconfig, JSON.stringify(config));
  const subject = { apiGroup: RBAC, kind: 'User', name: 'team-b-lead' };
  await bind(stack, 'team-b', 'viewer', subject);
  await stack.kube.create({
    apiVersion: `${RBAC}/v1`,
    kind: 'RoleBinding',
    metadata: { namespace: 'reeve', name: 'team-b-lead' },
    roleRef: { apiGroup: RBAC, kind: 'Role', name: 'reeve:console-access' },
    subjects: [subject],
  });

  const link = await linkFor(kubeconfig);
  const page = await open(link);
  await page.getByLabel('Failed: 1').waitFor();
  await shows(page.locator('.account'), 'team-b-lead');
  await shows((await open(link)).getByRole('alert'), 'has been used');
});

test('names and errors stay text, and the keyboard reaches a request', async ({ stack }) => {
  const markup = '<img src=x onerror=alert(1)>';
  const rule = copyValue({ data: { metadata: { labels: { value: '{{ request.object.data.value }}' } } } });
  await setUpPolicy(stack, 'markup', [rule]);
  await stack.kube.create(configMap('markup', 'odd', { value: markup }, { trigger: 'markup' }));
  const page = await open(await printedLink(stack));
  await shows(page.locator('.trouble'), markup);
  await page.keyboard.press('/');
  await page.keyboard.type('onerror');
  await eventually(async () => expect(await page.locator('[data-row]').allTextContents()).toEqual(['markup/odd']));
  for (const key of ['Enter', 'j', 'Enter']) await page.keyboard.press(key);
  await shows(page.locator('.detail pre'), markup);
  expect(await page.locator('main img').count()).toBe(0);
  await page.keyboard.press('Escape');
  await page.locator('.detail').waitFor({ state: 'detached' });
});

test("a developer sees their namespace's constraints and denials, and nothing of another's", async ({ stack }) => {
  const refusal = { validate: { failureAction: 'Enforce', message: 'No <b>way</b>.', deny: {} } };
  await applyPolicy(stack, clusterPolicy('closed', [refusal]));
  for (const where of ['team-a', 'team-b']) {
    const spec = { hard: { pods: '3' } };
    await stack.kube.create({
      apiVersion: 'v1',
      kind: 'ResourceQuota',
      metadata: { namespace: where, name: `${where}-pods` },
      spec,
    });
    await expect(stack.kube.create(configMap(where, `${where}-refused`, {}, { trigger: 'closed' }))).rejects.toThrow(
      'No <b>',
    );
  }
  const page = await open(`${stack.file.console}/#token=${await tokenOf(stack, 'team-a', 'developer', 'viewer')}`);
  await page.getByRole('link', { name: 'Constraints' }).click();
  await page.getByRole('link', { name: 'team-a' }).waitFor();
  expect(await page.locator('main').textContent()).not.toContain('team-b');
  await page.getByRole('link', { name: 'team-a' }).click();
  await shows(page.getByRole('region', { name: 'What applies' }), 'team-a-pods');
  await shows(page.getByRole('region', { name: 'Recent denials' }), /team-a-refused.*closed.*No <b>way<\/b>/);
  expect(await page.locator('main').textContent()).not.toContain('team-b');

  await page.goto(`${stack.file.console}/#/constraints?namespace=team-b`);
  await shows(page.locator('main'), 'may not ask about the namespace team-b');
  expect(await page.locator('main').textContent()).not.toMatch(/team-b-(pods|refused)/);
  expect((await call(stack, undefined, 'constraints?namespace=team-a')).status).toBe(401);
});

test('every view fits a phone, and shows the shards, the ticks and each machine', async ({ stack }) => {
  const page = await open(await printedLink(stack), { viewport: { width: 360, height: 740 }, colorScheme: 'dark' });
  const views = {
    Overview: '.flow',
    Requests: '.requests',
    Policies: '.policies',
    Workers: '.shards',
    Machines: '.statechart',
  };
  for (const [name, contents] of Object.entries(views)) {
    await page.getByLabel('Views').getByRole('link', { name }).click();
    await page.locator(contents).first().waitFor();
    expect(await page.evaluate('document.documentElement.scrollWidth'), name).toBe(360);
    if (name !== 'Workers') continue;
    expect(await page.locator('.shards [data-unheld="false"]').count()).toBe(16);
    await shows(page.getByRole('region', { name: 'Ticks' }), 'Reconciler');
  }
  const { stdout } = await run(process.execPath, [REEVE, 'machines', 'export', '-o', 'json']);
  for (const { id, initial } of JSON.parse(stdout)) {
    await page.getByRole('link', { name: id }).click();
    await page.getByLabel(`The states of ${id}`).locator(`[data-state="${initial}"]`).waitFor();
  }
});

test("the inspector's feed tells of states, and of nothing in a request", async ({ stack }) => {
  const { url } = JSON.parse(
    stack
      .log('worker-0')
      .split('\n')
      .findLast((line) => line.includes('Stately')),
  );
  const [rebound] = await once(get(`${url}/events`, { headers: { host: 'example.com:80' } }), 'response');
  expect(rebound.resume().statusCode).toBe(403);

  await grant(stack, 'secrets');
  const rule = copyValue({ kind: 'Secret' });
  await setUpPolicy(stack, 'sealed', [{ ...rule, match: labelledFor('sealed', 'Secret') }]);
  const [feed] = await once(get(`${url}/events`), 'response');
  onTestFinished(() => void feed.destroy());
  let text = '';
  feed.on('data', (chunk) => (text += chunk));
  await stack.kube.create(secret('sealed', 'password', { value: 'swordfish' }, { trigger: 'sealed' }));
  await until('the request to end', () => /"value":"Done","context":\{"request":"kpol\/sealed/.test(text));

  const events = text
    .split('\n\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line.slice('data: '.length)));
  expect(JSON.parse(events.find(({ type }) => type === '@xstate.actor').definition).id).toBe('UpdateRequest');
  const keysOf = (pick) => [...new Set(events.flatMap((event) => Object.keys(pick(event) ?? {})))].sort();
  expect(keysOf(({ event }) => event)).toEqual(['type']);
  expect(keysOf(({ snapshot }) => snapshot)).toEqual(['context', 'status', 'value']);
  expect(keysOf(({ snapshot }) => snapshot?.context)).toEqual(['attempts', 'cause', 'request']);
  expect(text).not.toMatch(new RegExp(`swordfish|${base64('swordfish')}`));
});

test('the page says when the console or NATS is away, and recovers by itself', async ({ stack }) => {
  const page = await open(await printedLink(stack));
  await shows(page.getByRole('status'), 'Live');
  await Promise.all([
    shows(page.getByRole('alert'), 'Disconnected from the console'),
    stack.signal('console', 'SIGTERM'),
  ]);
  await shows(page.getByRole('status'), 'Live');
  expect(stack.log('console')).toContain('"msg":"stopped"');
  expect(stack.log('console')).not.toContain('did not stop');

  stack.signal('nats-server', 'SIGSTOP');
  try {
    await shows(page.getByRole('alert'), /out of date.*NATS/);
  } finally {
    stack.signal('nats-server', 'SIGCONT');
  }
  await shows(page.getByRole('status'), 'Live');
  await shows(page.locator('.trouble'), 'immutable');
});
