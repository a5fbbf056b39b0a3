import { readFileSync } from 'node:fs';
import path from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ResourceUpdatedNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import { refOf } from '@reeve/api';
import { parseYamlDocuments } from '@reeve/yaml';
import { describe, expect } from 'vitest';
import { createAll, createForWarnings, eventually, untilPresent } from '../harness/cluster.ts';
import { kubeconfigAs, reeve, run } from '../harness/commands.ts';
import { configMap, namespace } from '../harness/objects.ts';
import { applyPolicy, clusterPolicy, labelledFor } from '../harness/policies.ts';
import { REEVE, ROOT } from '../harness/stack.ts';
import { testOnStack } from '../harness/test-on-stack.ts';

const RBAC = 'rbac.authorization.k8s.io';
const ADMISSION = 'admissionregistration.k8s.io/v1';
const EXAMPLE = path.join(ROOT, 'examples/blocked-deployment');
const OVEN = path.join(EXAMPLE, 'oven.yaml');
const documentsOf = (file) => parseYamlDocuments(readFileSync(file, 'utf8'));

const object = (apiVersion, kind, at, body) => {
  const [name, where] = at.split('/').reverse();
  return { apiVersion, kind, ...body, metadata: { namespace: where, name, ...body?.metadata } };
};
const container = (more) => ({ name: 'app', image: 'app:1', ...more });
const pod = (at, labels, more) =>
  object('v1', 'Pod', at, { metadata: { labels }, spec: { containers: [container(more)] } });
const templated = (spec) => ({
  selector: { matchLabels: { app: 'a' } },
  template: { metadata: { labels: { app: 'a' } }, spec },
});
const deployment = (at, replicas, more) =>
  object('apps/v1', 'Deployment', at, { spec: { replicas, ...templated({ containers: [container(more)] }) } });
const quota = (at, hard) => object('v1', 'ResourceQuota', at, { spec: { hard } });
const binding = (where, kind, name) =>
  object(`${RBAC}/v1`, 'RoleBinding', `${where}/tenant`, {
    roleRef: { apiGroup: RBAC, kind, name },
    subjects: [{ kind: 'ServiceAccount', namespace: 'default', name: 'tenant' }],
  });
const denying = (message, more) => ({ validate: { failureAction: 'Enforce', message, deny: {}, ...more } });
const needing = (labels, failureAction) => ({ validate: { failureAction, pattern: { metadata: { labels } } } });

/** Everything of the other tenant's has this word in it. */
const FOREIGN = 'zebra';
/** A ServiceAccount of `default` that edits the namespace `bakery`, and nothing else. */
const tenant = { token: '', kubeconfig: '' };

const apiOf = (stack) => stack.processes('constraints')[0].api;
const call = (stack, token, route, body) =>
  fetch(`${apiOf(stack)}/api/v1/${route}`, {
    method: body ? 'POST' : 'GET',
    headers: token ? { authorization: `Bearer ${token}` } : {},
    body: body && JSON.stringify(body),
  });
const ask = async (stack, route, body, token = stack.file.apiServer.token) =>
  (await call(stack, token, route, body)).json();
const listOf = (items) => JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
const check = async (stack, items, token) =>
  (await ask(stack, 'check', { manifest: listOf(items), propose: true }, token)).objects;
const refusalOf = (stack, manifest) =>
  createForWarnings(stack, manifest, '?dryRun=All').then(
    () => undefined,
    (error) => error.message,
  );
const said = ({ findings }) => findings.map(({ outcome, policy = 'API server' }) => `${outcome} ${policy}`);

const test = testOnStack({ args: ['--empty', '--workers', '1'] }, async (stack) => {
  const [bakery, compute, httpsOnly, unprivileged] = documentsOf(path.join(EXAMPLE, 'constraints.yaml'));
  const strict = namespace('strict', { 'pod-security.kubernetes.io/enforce': 'restricted' });
  await createAll(stack, [bakery, strict, ...[FOREIGN, 'plain', 'limited'].map((name) => namespace(name))]);
  const limits = [{ type: 'Container', max: { memory: '1Gi' }, default: { cpu: '500m', memory: '256Mi' } }];
  const labelled = (trigger) => ({ matchLabels: { trigger } });
  const configMaps = [{ apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'], operations: ['CREATE'] }];
  await createAll(stack, [
    compute,
    httpsOnly,
    quota(`${FOREIGN}/${FOREIGN}-quota`, { pods: '7' }),
    configMap(FOREIGN, 'settings', { word: `${FOREIGN}-word` }),
    quota('limited/cpu', { 'limits.cpu': '2' }),
    object('v1', 'LimitRange', 'limited/sizes', { spec: { limits } }),
    object('v1', 'ServiceAccount', 'default/tenant'),
    binding('bakery', 'ClusterRole', 'edit'),
    object(ADMISSION, 'ValidatingAdmissionPolicy', 'native', {
      spec: {
        matchConstraints: { resourceRules: configMaps },
        validations: [{ expression: 'has(object.data)', message: 'No data.' }],
      },
    }),
    object(ADMISSION, 'ValidatingAdmissionPolicyBinding', 'native', {
      spec: {
        policyName: 'native',
        validationActions: ['Deny'],
        matchResources: { objectSelector: labelled('native') },
      },
    }),
    object(ADMISSION, 'ValidatingWebhookConfiguration', 'outsider', {
      webhooks: [
        {
          name: 'outsider.example.com',
          rules: configMaps,
          objectSelector: labelled('outsider'),
          clientConfig: { service: { namespace: 'plain', name: 'outsider' } },
          admissionReviewVersions: ['v1'],
          sideEffects: 'None',
        },
      ],
    }),
    object('kyverno.io/v2', 'PolicyException', 'plain/legacy', {
      spec: {
        exceptions: [{ policyName: 'teams', ruleNames: ['tier'] }],
        match: { any: [{ resources: { names: ['legacy'] } }] },
      },
    }),
  ]);
  const echoed = ['Pod', 'Deployment', 'StatefulSet', 'DaemonSet', 'CronJob', 'NetworkPolicy', 'PersistentVolumeClaim'];
  const echo = { any: echoed.flatMap((kind) => labelledFor('echo', kind).any) };
  const context = [{ name: 'found', configMap: { namespace: FOREIGN, name: 'settings' } }];
  const policies = [
    unprivileged,
    clusterPolicy('echo', [{ match: echo, ...denying('<{{ base64_encode(to_string(request.object.spec)) }}>') }]),
    clusterPolicy('peek', [{ context, ...denying('It is {{ found.data.word }}.') }]),
    clusterPolicy('teams', [
      { name: 'add', mutate: { patchStrategicMerge: { metadata: { labels: { '+(team)': 'none' } } } } },
      { name: 'team', ...needing({ team: '?*' }, 'Enforce') },
      { name: 'tier', ...needing({ tier: '?*' }, 'Enforce') },
      { name: 'owner', ...needing({ owner: '?*' }, 'Audit') },
    ]),
  ];
  await Promise.all(policies.map((policy) => applyPolicy(stack, policy)));
  for (const where of ['bakery', 'limited'])
    await untilPresent(stack, { apiVersion: 'v1', kind: 'ServiceAccount', namespace: where, name: 'default' });
  for (const each of [compute, quota('limited/cpu')]) await untilPresent(stack, refOf(each), { status: { used: {} } });
  // The API server takes up a native policy up to a second after it is stored.
  const empty = configMap('plain', 'empty', undefined, { trigger: 'native' });
  await eventually(async () => expect(await refusalOf(stack, empty)).toContain('No data.'));

  const body = { apiVersion: 'authentication.k8s.io/v1', kind: 'TokenRequest', spec: {} };
  const answer = await stack.kube.send({
    method: 'POST',
    path: '/api/v1/namespaces/default/serviceaccounts/tenant/token',
    body,
  });
  tenant.token = answer.status.token;
  tenant.kubeconfig = await kubeconfigAs(stack.file.kubeconfig, 'tenant', { token: tenant.token });
  await eventually(async () => {
    const { constraints } = await ask(stack, 'query?namespace=bakery');
    expect(constraints.map(({ source }) => source.name)).toEqual(
      expect.arrayContaining(['compute', 'https-only', 'unprivileged', 'echo', 'peek', 'teams', 'native']),
    );
    expect((await call(stack, tenant.token, 'query?namespace=bakery')).status).toBe(200);
  });
});

describe.concurrent('check', () => {
  test('rules see the spec that the API server would send them', async ({ stack, expect }) => {
    const busy = container({
      image: 'app',
      args: [],
      ports: [{ containerPort: 80, hostPort: 0 }],
      env: [
        { name: 'A', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
        { name: 'B', value: '' },
      ],
      readinessProbe: { httpGet: { port: 80 } },
      resources: { limits: { cpu: 0.25 } },
      securityContext: { privileged: false },
    });
    const volumes = [
      { name: 'a' },
      { name: 'b', secret: { secretName: 'b' } },
      { name: 'c', hostPath: { path: '/c' } },
    ];
    const spec = { hostPID: false, containers: [busy], initContainers: [container({ name: 'first' })], volumes };
    const job = { spec: { template: { spec: { ...spec, restartPolicy: 'Never' } } } };
    const manifests = [
      ['v1', 'Pod', spec],
      ...['Deployment', 'StatefulSet', 'DaemonSet'].map((kind) => ['apps/v1', kind, templated(spec)]),
      ['batch/v1', 'CronJob', { schedule: '0 0 * * *', jobTemplate: job }],
      ['networking.k8s.io/v1', 'NetworkPolicy', { egress: [{ ports: [{ port: 53 }] }] }],
      [
        'v1',
        'PersistentVolumeClaim',
        { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1.5Gi' } } },
      ],
    ].map(([apiVersion, kind, own]) =>
      object(apiVersion, kind, 'limited/echo', { metadata: { labels: { trigger: 'echo' } }, spec: own }),
    );
    const echoIn = (text) =>
      JSON.parse(
        Buffer.from(/<([\w+/=]+)>/.exec(text)[1], 'base64')
          .toString()
          .replaceAll(/kube-api-access-\w+/g, 'token'),
      );
    for (const [index, { findings }] of (await check(stack, manifests)).entries()) {
      const { message } = findings.find(({ policy }) => policy === 'echo');
      expect.soft(echoIn(message), manifests[index].kind).toEqual(echoIn(await refusalOf(stack, manifests[index])));
    }
  });

  test('it says what refuses, changes, audits and excuses, and the API server agrees', async ({ stack, expect }) => {
    const labelled = (name, trigger, labels) => configMap('plain', name, undefined, { trigger, ...labels });
    const cases = [
      [labelled('bare', 'teams'), ['deny teams', 'audit teams', 'mutate teams']],
      [labelled('whole', 'teams', { tier: 'a', team: 'b', owner: 'c' }), []],
      [labelled('legacy', 'teams', { team: 'b', owner: 'c' }), ['excepted teams']],
      [labelled('empty', 'native'), ['deny native']],
      [labelled('peeking', 'peek'), ['deny peek']],
      [configMap('kube-system', 'exempt', undefined, { trigger: 'teams' }), []],
      [pod('strict/root'), Array(4).fill('deny strict')],
      [
        pod('limited/fat', {}, { resources: { limits: { memory: '2Gi' }, requests: { memory: '1Gi' } } }),
        ['deny sizes', 'mutate sizes'],
      ],
      [pod('limited/eager', {}, { resources: { requests: { cpu: '1' } } }), ['deny API server', 'mutate sizes']],
      [pod('limited/greedy', {}, { resources: { limits: { cpu: '3' } } }), ['deny cpu', 'mutate sizes']],
      [pod('bakery/vague'), ['deny compute']],
      [pod('plain/typed', {}, { env: [{ name: 'A', value: 1 }] }), ['deny API server']],
    ];
    const objects = await check(
      stack,
      cases.map(([manifest]) => manifest),
    );
    for (const [index, [manifest, expected]] of cases.entries()) {
      expect.soft(said(objects[index]), manifest.metadata.name).toEqual(expected);
      expect
        .soft(objects[index].verdict, manifest.metadata.name)
        .toBe((await refusalOf(stack, manifest)) ? 'blocked' : 'admitted');
    }
    expect(objects[0].findings[0]).toMatchObject({
      kind: 'ClusterPolicy',
      rule: 'tier',
      path: '/metadata/labels/tier',
    });
    expect(objects[0].mutations).toEqual([{ op: 'add', path: '/metadata/labels/team', value: 'none' }]);
    expect(objects[2].findings[0].exceptions).toEqual(['plain/legacy']);
    expect(objects[4].findings[0].message).toBe(`It is ${FOREIGN}-word.`);
    const [outside] = await check(stack, [labelled('outside', 'outsider')]);
    expect(outside).toMatchObject({
      verdict: 'unknown',
      findings: [{ outcome: 'unknown', rule: 'outsider.example.com' }],
    });
  });

  test("a workload's Pods are counted and judged, after the objects before it", async ({ stack }) => {
    const [first, second, root] = await check(stack, [
      deployment('limited/a', 3),
      deployment('limited/b', 2),
      deployment('strict/c', 1),
    ]);
    expect(first).toMatchObject({
      verdict: 'admitted',
      quota: [{ resource: 'limits.cpu', requested: '1500m', remaining: '500m' }],
    });
    expect(second).toMatchObject({
      verdict: 'blocked',
      quota: [{ used: '1500m', requested: '1', remaining: '-500m', fits: false }],
    });
    expect(root.findings[0]).toMatchObject({ outcome: 'deny', rule: 'enforce', ofPods: true });
    expect(root.proposal.remaining).toBe(0);
  });

  test('the command exits 1 when blocked or when it cannot ask, and 2 on bad input', async ({ stack }) => {
    const checking = (input, kubeconfig = tenant.kubeconfig, ...flags) =>
      run(process.execPath, [REEVE, 'check', '-n', 'bakery', '-f', '-', ...flags], {
        input,
        env: { KUBECONFIG: kubeconfig },
      });
    const fine = JSON.stringify(configMap(undefined, 'fine'));
    const unknown = JSON.stringify(configMap(undefined, 'peeking', {}, { trigger: 'peek' }));
    const [blocked, patched, admitted, unsure, malformed, stranger] = await Promise.all([
      reeve(stack.file.kubeconfig, 'check', '-f', OVEN),
      reeve(tenant.kubeconfig, 'remediate', '-f', OVEN),
      checking(fine),
      checking(unknown, undefined, '--fail-on-unknown'),
      checking('kind: [Pod'),
      checking(fine, await kubeconfigAs(stack.file.kubeconfig, 'stranger', { token: 'wrong' })),
    ]);
    expect(blocked.code).toBe(1);
    expect(blocked.stdout).toMatch(
      /deny +Policy unprivileged\/containers at \/spec\/template\/spec\/containers\/0\/securityContext\/privileged/,
    );
    expect(blocked.stdout).toMatch(/compute +requests.cpu +2 +0 +2500m +-500m/);
    expect(patched.stdout).toMatch(/1 refusal of it would remain\n.*"replace".*privileged","value":false/);
    expect(patched.stdout.match(/deny +.*/g)).toEqual(['deny      ResourceQuota compute']);
    expect(admitted).toMatchObject({ code: 0, stdout: expect.stringContaining('ConfigMap bakery/fine: admitted') });
    expect(unsure).toMatchObject({ code: 1, stdout: expect.stringContaining('something that you may not read') });
    expect(malformed).toMatchObject({ code: 2, stderr: expect.stringContaining('standard input: line') });
    expect(stranger).toMatchObject({ code: 1, stdout: '' });
    expect(
      (await call(stack, tenant.token, 'check', { manifest: listOf(Array(501).fill(configMap('bakery', 'a'))) }))
        .status,
    ).toBe(413);
  });
});

describe.concurrent('explain and remediate', () => {
  const explain = (stack, question) => ask(stack, 'explain', { namespace: 'bakery', ...question }, tenant.token);
  const namesIn = ({ matchingConstraints }) => matchingConstraints.map(({ source }) => source.name);

  test('an error gets its one cause, from the record where there is one', async ({ stack }) => {
    const errorMessage = await stack.kube.create(documentsOf(OVEN)[0]).catch((error) => error.message);
    for (const question of [{ errorMessage }, { workload: 'oven' }]) {
      await eventually(async () =>
        expect(await explain(stack, question)).toMatchObject({ basis: 'recorded-denial', confidence: 'high' }),
      );
      expect(namesIn(await explain(stack, question))).toEqual(['unprivileged']);
    }
    const overQuota = await refusalOf(stack, pod('bakery/big', {}, { resources: { requests: { cpu: '3' } } }));
    const { stdout } = await reeve(tenant.kubeconfig, 'explain', '-n', 'bakery', '-o', 'json', overQuota);
    expect(JSON.parse(stdout)).toMatchObject({
      confidence: 'high',
      matchingConstraints: [{ name: 'compute', type: 'ResourceLimit' }],
    });
    expect(await explain(stack, { errorMessage: 'segmentation fault' })).toMatchObject({
      confidence: 'low',
      basis: 'none',
    });
  });

  test('a stuck workload is explained by its Events, and its traffic by direction and port', async ({ stack }) => {
    await stack.kube.create(deployment('bakery/stuck', 1));
    await eventually(async () =>
      expect(await explain(stack, { workload: 'stuck' })).toMatchObject({ basis: 'event', confidence: 'high' }),
    );
    expect(namesIn(await explain(stack, { workload: 'deployment/stuck' }))).toEqual(['compute']);
    const dialling = (port) =>
      explain(stack, { workload: 'stuck', errorMessage: `dial tcp 10.0.0.9:${port}: i/o timeout` });
    // Events are read live, but the workload is known only from a watch.
    await eventually(async () =>
      expect(await dialling(5432)).toMatchObject({
        confidence: 'high',
        matchingConstraints: [{ source: { name: 'https-only' } }],
      }),
    );
    expect(await dialling(443)).toMatchObject({ confidence: 'low' });
  });

  test('the command that remediate gives gets the Pods admitted', async ({ stack }) => {
    await stack.kube.create(deployment('strict/web', 1));
    const { uid } = (await ask(stack, 'query?namespace=strict')).constraints.find(
      ({ source }) => source.kind === 'Namespace',
    );
    const command = await eventually(async () => {
      const { steps } = await ask(stack, `remediation?${new URLSearchParams({ namespace: 'strict', name: uid })}`);
      expect(steps[0].command).toContain('kubectl patch');
      return steps[0].command;
    });
    // A shell splits the command, and this stands in for kubectl.
    const words = (await run('sh', ['-c', `kubectl() { printf '%s\\n' "$@"; }; ${command}`])).stdout
      .trimEnd()
      .split('\n');
    expect(words.slice(0, -1)).toEqual(['patch', 'deployment.apps', 'web', '-n', 'strict', '--type=json', '-p']);
    const target = {
      path: '/apis/apps/v1/namespaces/strict/deployments/web',
      contentType: 'application/json-patch+json',
    };
    await stack.kube.send({ method: 'PATCH', ...target, body: JSON.parse(words.at(-1)) });
    await eventually(async () =>
      expect(await stack.kube.list({ apiVersion: 'v1', kind: 'Pod', namespace: 'strict' })).toHaveLength(1),
    );
  });
});

const overHttp = (stack, token) =>
  new StreamableHTTPClientTransport(new URL('/mcp', apiOf(stack)), {
    requestInit: { headers: token ? { authorization: `Bearer ${token}` } : {} },
  });
const TRANSPORTS = {
  http: (stack) => overHttp(stack, tenant.token),
  stdio: () =>
    new StdioClientTransport({ command: process.execPath, args: [REEVE, 'mcp', '--kubeconfig', tenant.kubeconfig] }),
};

describe.concurrent('MCP and privacy', () => {
  for (const [name, transport] of Object.entries(TRANSPORTS)) {
    test(`over ${name}, a tenant uses every tool and resource, and learns nothing of another namespace`, async ({
      stack,
      onTestFinished,
    }) => {
      const client = new Client({ name: 'test', version: '1' });
      await client.connect(transport(stack));
      onTestFinished(() => client.close());
      await expect(
        stack.kube.create(configMap(FOREIGN, `${FOREIGN}-refused`, {}, { trigger: 'peek' })),
      ).rejects.toThrow(FOREIGN);
      const argumentsIn = (where) => ({
        reeve_query: { namespace: where, include_remediation: true },
        reeve_explain: { namespace: where, error_message: 'dial tcp 10.0.0.9:5432: i/o timeout' },
        reeve_check: {
          namespace: where,
          manifest: listOf([configMap(undefined, 'peeking', {}, { trigger: 'peek' }), pod('vague')]),
        },
        reeve_list_namespaces: {},
        reeve_remediation: { namespace: where, constraint_name: 'compute' },
      });
      expect((await client.listTools()).tools.map((tool) => tool.name)).toEqual(Object.keys(argumentsIn()));

      const results = {};
      for (const [tool, given] of Object.entries(argumentsIn('bakery')))
        results[tool] = (await client.callTool({ name: tool, arguments: given })).structuredContent;
      expect(results.reeve_query.constraints).toContainEqual(
        expect.objectContaining({ name: 'compute', constraint_type: 'ResourceLimit', source_kind: 'ResourceQuota' }),
      );
      expect(results).toMatchObject({
        reeve_explain: {
          confidence: 'medium',
          matching_constraints: expect.arrayContaining([expect.objectContaining({ constraint_type: 'NetworkEgress' })]),
        },
        reeve_check: {
          would_block: true,
          blocking_constraints: [{ name: 'compute' }],
          objects: [{ verdict: 'unknown' }, { verdict: 'blocked' }],
        },
        reeve_list_namespaces: { namespaces: [{ namespace: 'bakery' }, { namespace: 'default' }] },
        reeve_remediation: { steps: expect.arrayContaining([expect.objectContaining({ automated: true })]) },
      });
      const uris = (await client.listResources()).resources.map(({ uri }) => uri);
      expect(uris).toEqual([
        'reeve://health',
        'reeve://capabilities',
        'reeve://reports/bakery',
        'reeve://reports/default',
      ]);
      const contents = await Promise.all(
        [...uris, 'reeve://constraints/bakery/unprivileged/containers'].map((uri) => client.readResource({ uri })),
      );
      expect(JSON.stringify([results, contents])).not.toContain(FOREIGN);

      // One that exists is refused in the same words as one that does not.
      for (const tool of Object.keys(argumentsIn()).filter((each) => each !== 'reeve_list_namespaces')) {
        const [real, made] = await Promise.all(
          [FOREIGN, 'nowhere'].map((where) => client.callTool({ name: tool, arguments: argumentsIn(where)[tool] })),
        );
        expect(real.isError, tool).toBe(true);
        expect(JSON.stringify(real).replaceAll(FOREIGN, 'nowhere')).toBe(JSON.stringify(made));
      }
      await expect(client.readResource({ uri: `reeve://reports/${FOREIGN}` })).rejects.toThrow('may not ask');
      await expect(client.subscribeResource({ uri: `reeve://reports/${FOREIGN}` })).rejects.toThrow('may not ask');

      const updated = [];
      client.setNotificationHandler(ResourceUpdatedNotificationSchema, ({ params }) => void updated.push(params.uri));
      await client.subscribeResource({ uri: 'reeve://reports/bakery' });
      await stack.kube.create(quota(`bakery/over-${name}`, { services: '9' }));
      await eventually(() => expect(updated).toContain('reeve://reports/bakery'));
    });
  }

  test('without a token nothing answers, and the other routes and commands keep to the namespace too', async ({
    stack,
  }) => {
    await expect(new Client({ name: 'test', version: '1' }).connect(overHttp(stack))).rejects.toMatchObject({
      code: 401,
    });
    for (const route of [
      'query?namespace=bakery',
      'status',
      'denials?namespace=bakery',
      'remediation',
      'check',
      'explain',
    ])
      expect((await call(stack, undefined, route, /check|explain/.test(route) ? {} : undefined)).status, route).toBe(
        401,
      );

    await expect(stack.kube.create(configMap(FOREIGN, `${FOREIGN}-denied`, {}, { trigger: 'peek' }))).rejects.toThrow(
      FOREIGN,
    );
    await eventually(async () =>
      expect(JSON.stringify(await ask(stack, `denials?namespace=${FOREIGN}`))).toContain(`${FOREIGN}-denied`),
    );
    expect((await call(stack, tenant.token, `denials?namespace=${FOREIGN}`)).status).toBe(403);
    const [status, query] = await Promise.all([
      reeve(tenant.kubeconfig, 'status'),
      reeve(tenant.kubeconfig, 'query', '-n', 'bakery', '-o', 'yaml'),
    ]);
    expect(status.stdout).toMatch(/^bakery +\d+/m);
    expect(query.stdout).toContain('name: compute');
    expect(
      status.stdout +
        query.stdout +
        JSON.stringify(await ask(stack, 'denials?namespace=bakery', undefined, tenant.token)),
    ).not.toContain(FOREIGN);
  });
});
