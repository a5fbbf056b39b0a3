import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { variableOf } from '@reeve/runtime';
import { parseYaml } from '@reeve/yaml';
import { expect, test } from 'vitest';
import { CHART, programs, render, run, template } from '../harness/chart/helm.ts';
import { REEVE, ROOT } from '../harness/stack.ts';
import { inParallel } from '../harness/until.ts';

const defaults = parseYaml(await readFile(path.join(CHART, 'values.yaml'), 'utf8'));
const schema = JSON.parse(await readFile(path.join(CHART, 'values.schema.json'), 'utf8'));

const on = { enabled: true };
const EVERYTHING = {
  flowSchema: on,
  monitoring: { serviceMonitor: on, prometheusRule: on, dashboards: on },
};

const containerOf = (object) => object.spec?.template?.spec.containers[0];
const named = (objects, kind, name) => objects.find((each) => each.kind === kind && each.metadata.name === name);

/** `values`, with one of them set. */
function withValue(values, [key, ...rest], value) {
  return { ...values, [key]: rest.length > 0 ? withValue(values?.[key], rest, value) : value };
}

function leavesOf(node, keys = []) {
  const children = Object.entries(node.properties ?? {});
  return children.length > 0 ? children.flatMap(([key, child]) => leavesOf(child, [...keys, key])) : [{ keys, node }];
}

const PARTICULAR = {
  url: 'tls://other:4222',
  extraResources: [{ verbs: ['get'] }],
  resourceFiltersInclude: ['[Secret,*,*]'],
  resourceFiltersExclude: ['[Node,*,*]'],
  matchConditions: [{ name: 'other', expression: 'true' }],
};

/** A valid value that differs from the present one. */
function another({ keys, node }, present) {
  if (node.enum) return node.enum.find((choice) => choice !== present);
  if (keys.at(-1) in PARTICULAR) return PARTICULAR[keys.at(-1)];
  const others = {
    boolean: !present,
    integer: present + 1,
    array: [node.items?.type === 'string' ? 'other' : { name: 'other' }],
    object: { other: 'other' },
  };
  return others[node.type] ?? 'other';
}

/** What must be switched on for a value to have any effect. */
function baseFor([section, key]) {
  if (section === 'all' && key !== 'enabled') return { all: on };
  if (section === 'advisory') return { advisory: on };
  if (key === 'autoscaling') return { worker: { autoscaling: on } };
  return key === 'external' ? { nats: { external: { url: 'tls://nats:4222' } } } : EVERYTHING;
}

test('the generated files and the plain manifests are up to date', async () => {
  await run(path.join(ROOT, 'node_modules/.bin/tsx'), [path.join(ROOT, 'deploy/src/generate.ts'), '--check']);
});

test("the chart passes helm lint, and has the package's version", async () => {
  await run(programs.helm, ['lint', '--strict', CHART]);
  const { version } = JSON.parse(await readFile(path.join(ROOT, 'package.json'), 'utf8'));
  expect(parseYaml(await readFile(path.join(CHART, 'Chart.yaml'), 'utf8'))).toMatchObject({
    version,
    appVersion: version,
  });
});

test('it renders the same each time, with no Secret and no CRD', async () => {
  const text = await template(EVERYTHING);
  expect(await template(EVERYTHING)).toBe(text);
  expect(text).not.toMatch(/^kind: (Secret|CustomResourceDefinition)$|__[A-Z_]+__/m);
});

test('it deploys every service that the program has', async () => {
  const { stdout } = await run(process.execPath, [REEVE, 'run', '--help']);
  const services = [...stdout.matchAll(/"(\w+)"/g)].map(([, name]) => name).filter((name) => name !== 'all');
  const deployed = (await render({ advisory: on }))
    .filter(({ kind }) => kind === 'Deployment')
    .map((each) => containerOf(each).args?.[1] ?? path.basename(containerOf(each).command[1], '.js'));
  expect(deployed.sort()).toEqual(services.sort());
});

test.each([false, true])(
  'the advisory webhook is off, or else apart and harmless (in one Pod: %s)',
  async (enabled) => {
    const ofAdvisory = (objects) => objects.filter(({ metadata }) => metadata.name.includes('advisory'));
    expect(ofAdvisory(await render({ all: { enabled } }))).toEqual([]);

    const objects = await render({ all: { enabled }, advisory: { ...on, excludeNamespaces: ['vendor'] } });
    const deployment = named(objects, 'Deployment', 'reeve-advisory');
    expect(deployment.spec).toMatchObject({
      replicas: 2,
      template: { spec: { serviceAccountName: 'reeve-advisory' } },
    });
    expect(containerOf(deployment).resources).toEqual({
      requests: { cpu: '50m', memory: '128Mi' },
      limits: { cpu: '200m', memory: '256Mi' },
    });
    expect(named(objects, 'PodDisruptionBudget', 'reeve-advisory').spec.maxUnavailable).toBe(1);
    const [webhook] = named(
      objects,
      'ValidatingWebhookConfiguration',
      'reeve-advisory-validating-webhook-cfg',
    ).webhooks;
    expect(webhook.failurePolicy).toBe('Ignore');
    expect(webhook.namespaceSelector.matchExpressions[0].values).toEqual(
      expect.arrayContaining(['kube-system', 'vendor']),
    );
  },
);

test("the alerts, the dashboard and the autoscaler use the installation's metric prefix", async () => {
  const objects = await render({ ...EVERYTHING, installName: 'my-guard', worker: { autoscaling: on } });
  const { groups } = named(objects, 'PrometheusRule', 'my-guard').spec;
  const dashboard = JSON.parse(named(objects, 'ConfigMap', 'my-guard-dashboards').data['reeve.json']);
  for (const each of [groups, dashboard, named(objects, 'HorizontalPodAutoscaler', 'my-guard-worker').spec]) {
    expect(JSON.stringify(each)).toContain('my_guard_backlog');
    expect(JSON.stringify(each)).not.toContain('reeve_');
  }
});

test('every value changes what is rendered', async () => {
  // A section's own Pod values share one template, and the settings have a test of their own.
  const leaves = leavesOf(schema).filter(
    ({ keys }) => keys.reduce((value, key) => value?.[key], defaults) !== undefined,
  );
  const bases = new Map();
  const idle = [];
  await inParallel(leaves.length, 2, async (index) => {
    const { keys } = leaves[index];
    const base = baseFor(keys);
    const [present] = [base, defaults]
      .flatMap((values) => [keys.reduce((value, key) => value?.[key], values)])
      .filter((value) => value !== undefined);
    if (!bases.has(JSON.stringify(base))) bases.set(JSON.stringify(base), template(base));
    const changed = await template(withValue(base, keys, another(leaves[index], present)));
    if (changed === (await bases.get(JSON.stringify(base)))) idle.push(keys.join('.'));
  });
  expect(leaves.length).toBeGreaterThan(80);
  expect(idle).toEqual([]);
});

test.each([false, true])('every setting reaches a command that reads it (in one Pod: %s)', async (inOnePod) => {
  const settings = leavesOf(schema).filter(({ keys }) => keys.at(-2) === 'settings');
  const names = {
    configMapName: 'e',
    serviceName: 'a',
    backgroundServiceAccount: 'b',
    webhookPrefix: 'c',
    metricPrefix: 'd',
  };
  const values = settings.reduce((all, { keys }) => withValue(all, keys, keys.at(-1)), {
    names,
    all: { enabled: inOnePod },
  });
  const containers = (await render(values)).flatMap((object) =>
    containerOf(object)?.name === 'reeve' ? [containerOf(object)] : [],
  );
  expect(containers).toHaveLength(inOnePod ? 3 : 9);

  for (const { args, env } of containers) {
    const { stdout } = await run(process.execPath, [REEVE, ...args, '--help']);
    const read = [...stdout.matchAll(/^ {2}--([-\w]+)/gm)].map(
      ([, flag]) => `REEVE_${flag.replaceAll('-', '_').toUpperCase()}`,
    );
    expect(read).toEqual(expect.arrayContaining(env.map(({ name }) => name)));
    const own = settings.filter(
      ({ keys }) => args[0] === 'run' && (inOnePod || ['settings', args[1]].includes(keys[0])),
    );
    const isRead = ({ keys }) => keys[0] !== 'settings' || read.includes(variableOf(keys.at(-1)));
    const given = [...own.filter(isRead).map(({ keys }) => [keys.at(-1), keys.at(-1)]), ...Object.entries(names)];
    expect(env).toEqual(expect.arrayContaining(given.map(([key, value]) => ({ name: variableOf(key), value }))));
  }
});

test("a section's own values replace those for every Pod", async () => {
  const objects = await render({
    settings: { logLevel: 'warn' },
    pods: { nodeSelector: { pool: 'any' }, podSecurityContext: { runAsUser: null } },
    admission: { nodeSelector: { edge: 'yes' }, hostNetwork: true, settings: { logLevel: 'debug' } },
  });
  const [admission, worker] = ['admission', 'worker'].map((name) => named(objects, 'Deployment', `reeve-${name}`));
  expect(admission.spec.template.spec).toMatchObject({ hostNetwork: true, dnsPolicy: 'ClusterFirstWithHostNet' });
  expect([admission, worker].map(({ spec }) => spec.template.spec.nodeSelector)).toEqual([
    { edge: 'yes' },
    { pool: 'any' },
  ]);
  expect(containerOf(admission).env).toContainEqual({ name: 'REEVE_LOG_LEVEL', value: 'debug' });
  expect(containerOf(worker).env).toContainEqual({ name: 'REEVE_LOG_LEVEL', value: 'warn' });
  expect(worker.spec.template.spec.securityContext).not.toHaveProperty('runAsUser');
  // It calls NATS from its node's address.
  expect(named(objects, 'NetworkPolicy', 'reeve-nats').spec.ingress[0]).not.toHaveProperty('from');
});

test('the autoscaler alone decides how many workers run', async () => {
  const objects = await render({ worker: { autoscaling: on } });
  expect(named(objects, 'Deployment', 'reeve-worker').spec).not.toHaveProperty('replicas');
  expect(named(objects, 'HorizontalPodAutoscaler', 'reeve-worker').spec.scaleTargetRef.name).toBe('reeve-worker');
});

test.each([
  [{ worker: { replica: 3 } }, 'replica'],
  [{ worker: { settings: { reconcilePeriod: '1m' } } }, 'reconcilePeriod'],
  [{ worker: { settings: { shards: 4 } } }, 'shards'],
  [{ installName: 'Not_A_Label' }, 'installName'],
  [{ nats: { external: { url: 'nats://user:password@nats:4222' } } }, 'url'],
  [{ all: on, console: { enabled: false } }, 'console.enabled cannot be false'],
  [{ all: on, admission: { hostNetwork: true } }, 'set all.hostNetwork'],
  [{ all: on, worker: { autoscaling: on } }, 'autoscaling needs'],
])('%j is refused by name', async (values, cause) => {
  await expect(template(values)).rejects.toThrow(cause);
});
