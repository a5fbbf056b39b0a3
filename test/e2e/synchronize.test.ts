import { refOf } from '@reeve/api';
import { describe, expect } from 'vitest';
import { createAll, createForWarnings, eventually, namesOf, outputsOf } from '../harness/cluster.ts';
import { patch, remove, untilAbsent, untilPresent } from '../harness/cluster.ts';
import { base64, CONFIG_MAP, configMap, configMapRef, namespace, numbered } from '../harness/objects.ts';
import { SECRET, secret, secretRef, trigger } from '../harness/objects.ts';
import { startOtherWebhook } from '../harness/other-webhook.ts';
import { grant, revoke } from '../harness/permissions.ts';
import { copyValue, labelledFor, setUpPolicy, TRIGGER_NAME } from '../harness/policies.ts';
import { completed, failuresOf, overhearRequests, overhearTransitions, untilDrained } from '../harness/requests.ts';
import { testOnStack } from '../harness/test-on-stack.ts';
import { expectNoPhantomRequests } from '../scenarios/phantom-requests.ts';

// The period is an hour, so nothing here is a tick's doing.
const test = testOnStack({ env: { REEVE_CONFIRM_TIMEOUT: '8s' } }, (stack) => grant(stack, 'secrets'));

const intoNamespaces = (policy, generate) => ({
  match: labelledFor(policy, 'Namespace'),
  generate: { synchronize: true, namespace: TRIGGER_NAME, ...generate },
});
const holding = (value) => ({ data: { value: base64(value) } });

describe.concurrent('a synchronised output', () => {
  test('of a cloneList goes with its own source, and the others keep their UIDs', async ({ stack }) => {
    const name = 'clone-list';
    const cloneList = { namespace: name, kinds: ['v1/Secret'], selector: { matchLabels: { shared: 'yes' } } };
    await setUpPolicy(stack, name, [intoNamespaces(name, { cloneList })]);
    const sources = ['going', 'staying'].map((each) => secret(name, each, { value: each }, { shared: 'yes' }));
    await createAll(stack, sources);
    const homes = numbered(name, 2);
    await createAll(
      stack,
      homes.map((each) => namespace(each, { trigger: name })),
    );
    const copiesOf = (source) => Promise.all(homes.map((home) => untilPresent(stack, secretRef(home, source))));
    const [going, staying] = [await copiesOf('going'), await copiesOf('staying')];

    await remove(stack, sources[0]);
    for (const copy of going) await untilAbsent(stack, refOf(copy));
    await untilDrained(stack, name);
    expect(await outputsOf(stack, name, SECRET)).toEqual(staying);
  });

  test('appears, goes, returns and changes with a source that comes after the policy', async ({ stack }) => {
    const name = 'late-source';
    const transitions = await overhearTransitions(stack, name);
    await stack.kube.create(namespace('late-source-home', { trigger: name }));
    const clone = { namespace: name, name: 'source' };
    await setUpPolicy(stack, name, [intoNamespaces(name, { ...SECRET, name: 'copy', generateExisting: true, clone })]);
    await eventually(() => expect(completed(transitions)).not.toEqual([]));
    const copy = secretRef('late-source-home', 'copy');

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
    const name = 'five-copies';
    const clone = { namespace: name, name: 'source' };
    await setUpPolicy(stack, name, [intoNamespaces(name, { ...SECRET, name: 'copy', clone })]);
    const source = await stack.kube.create(secret(name, 'source', { value: 'first' }));
    const homes = numbered(name, 5);
    await createAll(
      stack,
      homes.map((each) => namespace(each, { trigger: name })),
    );
    const allHold = (value) =>
      Promise.all(homes.map((home) => untilPresent(stack, secretRef(home, 'copy'), holding(value))));
    await allHold('first');

    await patch(stack, source, holding('second'));
    const [copy] = await allHold('second');
    await remove(stack, copy);
    await patch(stack, source, holding('third'));
    await allHold('third');
  });

  test('follows a ConfigMap that its rule reads', async ({ stack }) => {
    const name = 'lookup';
    const context = [{ name: 'settings', configMap: { namespace: name, name: 'settings' } }];
    const rule = copyValue({ synchronize: true, data: { data: { value: '{{ settings.data.value }}' } } });
    await setUpPolicy(stack, name, [{ context, ...rule }]);
    const settings = await stack.kube.create(configMap(name, 'settings', { value: 'old' }));
    await createAll(stack, [trigger(name, 'a'), trigger(name, 'b')]);
    const allHold = (value) =>
      Promise.all(['a-out', 'b-out'].map((each) => untilPresent(stack, configMapRef(name, each), { data: { value } })));
    await allHold('old');

    await patch(stack, settings, { data: { value: 'new' } });
    await allHold('new');
  });

  test('that the workers may not write says what to grant, and heals once it is granted', async ({ stack }) => {
    const name = 'lost-permission';
    const account = { apiVersion: 'v1', kind: 'ServiceAccount' };
    await grant(stack, 'serviceaccounts');
    await setUpPolicy(stack, name, [
      copyValue({ ...account, synchronize: true, data: { automountServiceAccountToken: false } }),
    ]);
    await revoke(stack, 'serviceaccounts');

    await stack.kube.create(trigger(name, 'a'));
    await eventually(async () => {
      const [{ error }] = await failuresOf(stack, name);
      expect(error).toContain('ClusterRole labelled rbac.kyverno.io/aggregate-to-background-controller="true"');
      expect(error).toContain(
        'resources: ["serviceaccounts"], verbs: ["get","list","watch","create","update","delete"]',
      );
    });

    await grant(stack, 'serviceaccounts');
    await untilPresent(stack, { ...account, namespace: name, name: 'a-out' });
    await untilDrained(stack, name);
    expect(await failuresOf(stack, name)).toEqual([]);
  });
});

describe.concurrent.for([
  { sort: 'synchronised', synchronize: true },
  { sort: 'one-off', synchronize: false },
])('a $sort rule generates nothing', ({ sort, synchronize }) => {
  async function expectDropped(stack, name, transitions) {
    await eventually(() => expect(completed(transitions)).toMatchObject([{ outcome: 'unconfirmed' }]));
    await untilDrained(stack, name);
    expect(await outputsOf(stack, name, CONFIG_MAP)).toEqual([]);
  }

  test('for a creation that the server refuses as a duplicate', async ({ stack }) => {
    const name = `duplicate-${sort}`;
    await setUpPolicy(stack, name, [
      intoNamespaces(name, { ...CONFIG_MAP, synchronize, name: 'out', data: { data: { a: 'b' } } }),
    ]);
    const transitions = await overhearTransitions(stack, name);
    await expect(stack.kube.create(namespace(name, { trigger: name }))).rejects.toThrow('already exists');
    await expectDropped(stack, name, transitions);
  });

  test('for a creation that another webhook denies', async ({ stack, onTestFinished }) => {
    const name = `denied-${sort}`;
    await setUpPolicy(stack, name, [copyValue({ synchronize })]);
    onTestFinished(await startOtherWebhook(stack, name, (request) => request.name !== 'a'));
    const transitions = await overhearTransitions(stack, name);
    await expect(stack.kube.create(trigger(name, 'a'))).rejects.toThrow('"other.example.com" denied');
    await expectDropped(stack, name, transitions);
  });

  test('and publishes nothing for a dry run', async ({ stack }) => {
    const name = `dry-run-${sort}`;
    await setUpPolicy(stack, name, [copyValue({ synchronize })]);
    const published = await overhearRequests(stack, name);
    await createForWarnings(stack, trigger(name, 'rehearsal'), '?dryRun=All');
    await stack.kube.create(trigger(name, 'real'));

    await untilPresent(stack, configMapRef(name, 'real-out'));
    await untilDrained(stack, name);
    expect(published.join()).toContain('/real.CREATE');
    expect(published.join()).not.toContain('rehearsal');
    expect(namesOf(await outputsOf(stack, name, CONFIG_MAP))).toEqual(['real-out']);
  });
});

test("a GeneratingPolicy's matchConditions are checked before anything is published", ({ stack }) =>
  expectNoPhantomRequests(stack, 40));
