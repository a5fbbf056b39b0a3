import { refOf } from '@reeve/api';
import { describe, expect } from 'vitest';
import { createAll, createForWarnings, eventually, namesOf, outputsOf } from '../harness/cluster.ts';
import { patch, remove, untilAbsent, untilPresent } from '../harness/cluster.ts';
import { FAMILIES, refIn, setUpIn } from '../harness/families.ts';
import { base64, CONFIG_MAP, configMap, configMapRef, namespace, numbered } from '../harness/objects.ts';
import { SECRET, secret, secretRef, trigger } from '../harness/objects.ts';
import { startOtherWebhook } from '../harness/other-webhook.ts';
import { grant, revoke } from '../harness/permissions.ts';
import { copyValue, setUpPolicy } from '../harness/policies.ts';
import { completed, failuresOf, overhearRequests, overhearTransitions, untilDrained } from '../harness/requests.ts';
import { testOnStack } from '../harness/test-on-stack.ts';
import { expectNoPhantomRequests } from '../scenarios/phantom-requests.ts';

// The period is an hour, so nothing here is a tick's doing.
const test = testOnStack({ env: { REEVE_CONFIRM_TIMEOUT: '8s' } }, (stack) => grant(stack, 'secrets'));

const INTO_NAMESPACES = { triggerKind: 'Namespace', synchronize: true };
const holding = (value) => ({ data: { value: base64(value) } });

async function createHomes(stack, name, count) {
  const homes = numbered(name, count);
  await createAll(
    stack,
    homes.map((each) => namespace(each, { trigger: name })),
  );
  return homes;
}

async function expectToFollowSettings(stack, name) {
  const settings = await stack.kube.create(configMap(name, 'settings', { value: 'old' }));
  await createAll(stack, [trigger(name, 'a'), trigger(name, 'b')]);
  const allHold = (value) =>
    Promise.all(['a-out', 'b-out'].map((each) => untilPresent(stack, configMapRef(name, each), { data: { value } })));
  await allHold('old');

  await patch(stack, settings, { data: { value: 'new' } });
  await allHold('new');
}

describe.concurrent.each(FAMILIES)('a synchronised $family output', (family) => {
  const named = (name) => `${name}-${family.family}`;

  test('that is one of a list of copies goes with its own source, and the others keep their UIDs', async ({
    stack,
  }) => {
    const name = named('clone-list');
    const copies = { kind: 'Secret', namespace: name, labels: { shared: 'yes' } };
    const { ref } = await setUpIn(stack, family, name, { ...INTO_NAMESPACES, copies });
    const sources = ['going', 'staying'].map((each) => secret(name, each, { value: each }, { shared: 'yes' }));
    await createAll(stack, sources);
    const homes = await createHomes(stack, name, 2);
    const copiesOf = (source) => Promise.all(homes.map((home) => untilPresent(stack, secretRef(home, source))));
    const [going, staying] = [await copiesOf('going'), await copiesOf('staying')];

    await remove(stack, sources[0]);
    for (const copy of going) await untilAbsent(stack, refOf(copy));
    await untilDrained(stack, ref);
    expect(await outputsOf(stack, name, SECRET)).toEqual(staying);
  });

  test('appears, goes, returns and changes with a source that comes after the policy', async ({ stack }) => {
    const name = named('late-source');
    const transitions = await overhearTransitions(stack, refIn(family, name));
    const [home] = await createHomes(stack, name, 1);
    const copies = { kind: 'Secret', namespace: name, name: 'source' };
    await setUpIn(stack, family, name, { ...INTO_NAMESPACES, existing: true, copies });
    await eventually(() => expect(completed(transitions)).not.toEqual([]));
    const copy = secretRef(home, 'source');

    const source = await stack.kube.create(secret(name, 'source', { value: 'first' }));
    await untilPresent(stack, copy, holding('first'));
    await remove(stack, source);
    await untilAbsent(stack, copy);
    await stack.kube.create(secret(name, 'source', { value: 'second' }));
    await untilPresent(stack, copy, holding('second'));
    await patch(stack, source, holding('third'));
    await untilPresent(stack, copy, holding('third'));
  });

  test('follows every edit of its source, also after a copy was deleted', async ({ stack }) => {
    const name = named('five-copies');
    await setUpIn(stack, family, name, {
      ...INTO_NAMESPACES,
      copies: { kind: 'Secret', namespace: name, name: 'source' },
    });
    const source = await stack.kube.create(secret(name, 'source', { value: 'first' }));
    const homes = await createHomes(stack, name, 5);
    const allHold = (value) =>
      Promise.all(homes.map((home) => untilPresent(stack, secretRef(home, 'source'), holding(value))));
    await allHold('first');

    await patch(stack, source, holding('second'));
    const [copy] = await allHold('second');
    await remove(stack, copy);
    await patch(stack, source, holding('third'));
    await allHold('third');
  });

  test('follows a ConfigMap that its rule reads', async ({ stack }) => {
    const name = named('lookup');
    const outputs = [{ data: { value: family.setting('value') } }];
    await setUpIn(stack, family, name, { synchronize: true, settings: { namespace: name, name: 'settings' }, outputs });
    await expectToFollowSettings(stack, name);
  });

  test('that the workers may not write says what to grant, and heals once it is granted', async ({ stack }) => {
    const name = named('lost-permission');
    const [kind, resource] =
      family.family === 'cel' ? ['Endpoints', 'endpoints'] : ['ServiceAccount', 'serviceaccounts'];
    await grant(stack, resource);
    const { ref } = await setUpIn(stack, family, name, { synchronize: true, outputs: [{ kind }] });
    await revoke(stack, resource);

    await stack.kube.create(trigger(name, 'a'));
    await eventually(async () => {
      const [{ error }] = await failuresOf(stack, ref);
      expect(error).toContain('ClusterRole labelled rbac.kyverno.io/aggregate-to-background-controller="true"');
      expect(error).toContain(`resources: ["${resource}"], verbs: ["get","list","watch","create","update","delete"]`);
    });

    await grant(stack, resource);
    await untilPresent(stack, { apiVersion: 'v1', kind, namespace: name, name: 'a-out' });
    await untilDrained(stack, ref);
    expect(await failuresOf(stack, ref)).toEqual([]);
  });
});

test.concurrent('a synchronised output follows an object that its rule reads by an API call', async ({ stack }) => {
  const name = 'api-call';
  const context = [{ name: 'settings', apiCall: { urlPath: `/api/v1/namespaces/${name}/configmaps/settings` } }];
  const rule = copyValue({ synchronize: true, data: { data: { value: '{{ settings.data.value }}' } } });
  await setUpPolicy(stack, name, [{ context, ...rule }]);
  await expectToFollowSettings(stack, name);
});

describe.concurrent.each(
  FAMILIES.flatMap((family) => [
    { sort: `synchronised-${family.family}`, synchronize: true, family },
    { sort: `one-off-${family.family}`, synchronize: false, family },
  ]),
)('a $sort rule', ({ sort, synchronize, family }) => {
  async function expectDropped(stack, ref, transitions) {
    await eventually(() => expect(completed(transitions)).toMatchObject([{ outcome: 'unconfirmed' }]));
    await untilDrained(stack, ref);
    expect(await outputsOf(stack, ref.name, CONFIG_MAP)).toEqual([]);
  }

  test('generates nothing for a creation that the server refuses as a duplicate', async ({ stack }) => {
    const name = `duplicate-${sort}`;
    const { ref } = await setUpIn(stack, family, name, { ...INTO_NAMESPACES, synchronize, outputs: [{}] });
    const transitions = await overhearTransitions(stack, ref);
    await expect(stack.kube.create(namespace(name, { trigger: name }))).rejects.toThrow('already exists');
    await expectDropped(stack, ref, transitions);
  });

  test('generates nothing for a creation that another webhook denies', async ({ stack, onTestFinished }) => {
    const name = `denied-${sort}`;
    const { ref } = await setUpIn(stack, family, name, { synchronize });
    onTestFinished(await startOtherWebhook(stack, name, (request) => request.name !== 'a'));
    const transitions = await overhearTransitions(stack, ref);
    await expect(stack.kube.create(trigger(name, 'a'))).rejects.toThrow('"other.example.com" denied');
    await expectDropped(stack, ref, transitions);
  });

  test('publishes nothing for a dry run', async ({ stack }) => {
    const name = `dry-run-${sort}`;
    const { ref } = await setUpIn(stack, family, name, { synchronize });
    const published = await overhearRequests(stack, ref);
    await createForWarnings(stack, trigger(name, 'rehearsal'), '?dryRun=All');
    await stack.kube.create(trigger(name, 'real'));

    await untilPresent(stack, configMapRef(name, 'real-out'));
    await untilDrained(stack, ref);
    expect(published.join()).toContain('/real.CREATE');
    expect(published.join()).not.toContain('rehearsal');
    expect(namesOf(await outputsOf(stack, name, CONFIG_MAP))).toEqual(['real-out']);
  });

  test('runs for an update that changes nothing', async ({ stack }) => {
    const name = `idle-update-${sort}`;
    await stack.kube.create(namespace(name));
    const older = await stack.kube.create(trigger(name, 'a'));
    await setUpIn(stack, family, name, { synchronize });
    expect(await stack.kube.update(older)).toEqual(older);
    await untilPresent(stack, configMapRef(name, 'a-out'));
  });
});

test.for(FAMILIES)("a $family policy's conditions are checked before anything is published", (family, { stack }) =>
  expectNoPhantomRequests(stack, family, 40),
);
