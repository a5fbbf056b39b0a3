import { refOf } from '@reeve/api';
import { afterAll, expect } from 'vitest';
import { createForWarnings, eventually } from '../harness/cluster.ts';
import { reeve } from '../harness/commands.ts';
import { Cosign } from '../harness/images/cosign.ts';
import {
  celKey,
  imageValidatingPolicy,
  keyEntry,
  NO_LOG,
  podOf,
  signedBy,
  verifyImagesPolicy,
} from '../harness/images/policies.ts';
import { pullSecret, Registry, tokenAuth } from '../harness/images/registry.ts';
import { namespace, secret } from '../harness/objects.ts';
import { applyPolicy } from '../harness/policies.ts';
import { reportsIn } from '../harness/reports.ts';
import { testOnStack } from '../harness/test-on-stack.ts';

const ANNOTATION = 'kyverno.io/verify-images';

let registry, cosign, signed, bundled, unsigned;
// Longer than any webhook waits, so that only the webhook's own deadline ends a call.
const test = testOnStack({ env: { REEVE_REGISTRY_TIMEOUT: '40s' } }, async () => {
  registry = await Registry.start();
  cosign = await Cosign.create(registry);
  signed = await cosign.sign(await registry.push('signed'), 'tag');
  bundled = await cosign.sign(await registry.push('bundled'), 'bundle');
  unsigned = await registry.push('unsigned');
});
afterAll(() => registry?.stop());

const FAMILIES = [
  {
    family: 'classic',
    policyOf: (name, spec?) => verifyImagesPolicy(name, signedBy(keyEntry(cosign)), spec),
    refusal: /signed: .*no signatures found/,
  },
  {
    family: 'cel',
    policyOf: (name, spec?) => imageValidatingPolicy(name, [celKey('ours', cosign)], spec),
    refusal: /"ivpol\.validate\.reeve\.svc-fail[^"]*" denied the request: Policy \S+ failed: not signed/,
  },
];

async function enforce(stack, policy) {
  const { name } = policy.metadata;
  await stack.kube.apply(namespace(name), 'test');
  await eventually(async () =>
    expect(
      await stack.kube.get({ apiVersion: 'v1', kind: 'ServiceAccount', namespace: name, name: 'default' }),
    ).toBeDefined(),
  );
  await applyPolicy(stack, policy);
  return name;
}

const resultsOf = async (stack, place) =>
  (await reportsIn(stack, place))
    .flatMap(({ results }) => results.map(({ source, result }) => `${source} ${result}`))
    .sort();

for (const { family, policyOf, refusal } of FAMILIES) {
  test.concurrent(
    `${family}: signed images are pinned and admitted, and no annotation or container gets another in`,
    async ({ stack }) => {
      const { kube } = stack;
      const front = await registry.front();
      const place = await enforce(stack, policyOf(`${family}-gate`));
      const bad = front.name(unsigned, 'v1');
      await eventually(() => expect(kube.create(podOf(place, bad))).rejects.toThrow(refusal));

      const initContainers = [{ name: 'init', image: front.name(bundled, 'v1') }];
      const pod = await kube.create(podOf(place, front.name(signed, 'v1'), { initContainers }));
      expect(pod.spec).toMatchObject({
        containers: [{ image: `${front.name(signed, 'v1')}@${signed.digest}` }],
        initContainers: [{ image: `${front.name(bundled, 'v1')}@${bundled.digest}` }],
      });
      const outcomes = JSON.stringify({ [front.name(bundled)]: 'pass', [front.name(signed)]: 'pass' });
      expect(pod.metadata.annotations?.[ANNOTATION]).toBe(family === 'classic' ? outcomes : undefined);

      const claim = { [bad]: 'pass', [front.name(unsigned)]: 'pass' };
      const annotations = {
        [ANNOTATION]: JSON.stringify(claim),
        [`${ANNOTATION}-scoped`]: JSON.stringify({ version: 1, policies: { [`/${place}`]: { signed: claim } } }),
        'kyverno.io/image-verification-outcomes': JSON.stringify({ [place]: { status: 'pass' } }),
      };
      const forged = podOf(place, front.name(unsigned));
      await expect(kube.create({ ...forged, metadata: { ...forged.metadata, annotations } })).rejects.toThrow(refusal);
      const swap = { metadata: { annotations }, spec: { containers: [{ ...pod.spec.containers[0], image: bad }] } };
      await expect(kube.mergePatch(refOf(pod), swap)).rejects.toThrow(refusal);
      await expect(
        kube.create(podOf(place, front.name(signed), { initContainers: [{ name: 'init', image: bad }] })),
      ).rejects.toThrow(refusal);

      const debug = (image) =>
        kube.send({
          method: 'PATCH',
          path: `/api/v1/namespaces/${place}/pods/${pod.metadata.name}/ephemeralcontainers`,
          contentType: 'application/merge-patch+json',
          body: { spec: { ephemeralContainers: [{ name: 'debug', image }] } },
        });
      await expect(debug(bad)).rejects.toThrow(refusal);
      expect((await debug(front.name(bundled, 'v1'))).spec.ephemeralContainers[0].image).toContain(
        `@${bundled.digest}`,
      );

      const template = { metadata: { labels: { a: 'b' } }, spec: { containers: [{ name: 'app', image: bad }] } };
      const spec = { replicas: 0, selector: { matchLabels: { a: 'b' } }, template };
      const deployment = {
        apiVersion: 'apps/v1',
        kind: 'Deployment',
        metadata: { namespace: place, name: 'app' },
        spec,
      };
      await expect(kube.create(deployment)).rejects.toThrow(refusal);
      const source = family === 'classic' ? 'kyverno' : 'KyvernoImageValidatingPolicy';
      await eventually(async () => expect(await resultsOf(stack, place)).toContain(`${source} pass`));
    },
  );

  test.concurrent(
    `${family}: a registry that is down or silent follows failurePolicy, and a remembered digest needs none`,
    async ({ stack }) => {
      const { kube } = stack;
      const front = await registry.front();
      const unscanned =
        family === 'classic' ? { background: false } : { evaluation: { background: { enabled: false } } };
      const webhookConfiguration = { timeoutSeconds: 10 };
      const [closed, open] = await Promise.all(
        ['Fail', 'Ignore'].map((failurePolicy) =>
          enforce(
            stack,
            policyOf(`${family}-${failurePolicy.toLowerCase()}`, { failurePolicy, webhookConfiguration, ...unscanned }),
          ),
        ),
      );
      for (const place of [closed, open])
        await eventually(() => expect(kube.create(podOf(place, front.name(unsigned)))).rejects.toThrow(/not? sign/));

      // These are Reeve's own words, so it answered before the API server gave up on it.
      for (const [intercept, cause, tag] of [
        [(_, response) => response.writeHead(503).end(), 'answered 503', 'v1'],
        [() => true, 'did not answer in time', undefined],
      ]) {
        front.intercept = intercept;
        const [warnings] = await Promise.all([
          createForWarnings(stack, podOf(open, front.name(unsigned, tag))),
          expect(kube.create(podOf(closed, front.name(signed, tag)))).rejects.toThrow(cause),
        ]);
        expect(warnings).toEqual([expect.stringContaining(cause)]);
      }
      front.intercept = undefined;
      await kube.create(podOf(closed, front.name(signed)));
      await expect(kube.create(podOf(open, front.name(unsigned)))).rejects.toThrow(/not? sign/);

      front.requests.length = 0;
      await kube.create(podOf(closed, front.name(signed)));
      expect(front.requests).toEqual([]);
      expect(
        await stack.metric('admission', 'image_verifications_total', { outcome: 'verified', source: 'cache' }),
      ).toBeGreaterThan(0);
    },
  );
}

test.concurrent(
  "an audit reads its key and pull Secret from Reeve's namespace, and the doctor misses one that is gone",
  async ({ stack }) => {
    const { kube } = stack;
    const front = await registry.front();
    front.intercept = tokenAuth(front, 'robot', 'sesame');
    await kube.create(pullSecret('reeve', 'robot', { [front.host]: { username: 'robot', password: 'sesame' } }));
    await kube.create(secret('reeve', 'signer', { 'cosign.pub': cosign.publicKey }));
    const entry = {
      failureAction: 'Audit',
      mutateDigest: false,
      imageRegistryCredentials: { secrets: ['robot', 'gone'] },
      ...signedBy({ keys: { secret: { namespace: 'reeve', name: 'signer' }, ...NO_LOG } }),
    };
    const place = await enforce(stack, verifyImagesPolicy('audit', entry));
    for (const image of [signed, unsigned]) await kube.create(podOf(place, front.name(image, 'v1')));
    await eventually(async () => expect(await resultsOf(stack, place)).toEqual(['kyverno fail', 'kyverno pass']));

    const { checks } = JSON.parse((await reeve(stack.file.kubeconfig, 'doctor', '-o', 'json')).stdout);
    expect(checks.find(({ check }) => check === 'images').findings.map(({ problem }) => problem)).toEqual([
      'the Secret reeve/gone, which ClusterPolicy audit names, does not exist',
    ]);
  },
);
