import { parseConfiguration } from '@reeve/configuration';
import { describe, expect, test } from 'vitest';
import { objectOf } from '../cluster.test-support.ts';
import { generated, generating, holding, KEY, matching, OUTPUT, Scene, TRIGGER } from '../scene.test-support.ts';
import { rulesForExisting } from './existing.ts';
import { Screening } from './screening.ts';

const pod = (want, metadata = {}, place = TRIGGER) =>
  objectOf(place, { metadata: { uid: 'u', resourceVersion: '7', labels: { want }, ...metadata } });
const [YES, NO] = [pod('yes'), pod('no')];
const when = (key, value) => ({ preconditions: { all: [{ key, operator: 'Equals', value }] } });

const synchronised = generating();
const oneOff = generating({ synchronize: false });
const existing = generating({ synchronize: false, generateExisting: true });
const readsUser = generating(holding('{{ request.userInfo.username }}'));
const onDelete = generating({}, { match: matching({ operations: ['DELETE'] }) });
const rejecting = generating({}, when('{{ request.object.metadata.name }}', 'another'));
const context = [{ name: 'settings', configMap: { namespace: 'shared', name: 'settings' } }];
const lookingUp = generating({}, { context, ...when('{{ settings.data.on }}', 'yes') });

describe('at admission', () => {
  const summary = (works) => works.map(({ request }) => `${request.event ? 'event' : 'state'} [${request.rules}]`);

  test.each([
    ['a match', synchronised, 'CREATE', { object: YES }, ['state [rule]']],
    ['no match', synchronised, 'CREATE', { object: NO }, []],
    ['no match before or after', synchronised, 'UPDATE', { object: NO, oldObject: NO }, []],
    ['a match that ends', synchronised, 'UPDATE', { object: NO, oldObject: YES }, ['state []']],
    ['a deleted match', synchronised, 'DELETE', { oldObject: YES }, ['state []']],
    ['another deletion', synchronised, 'DELETE', { oldObject: NO }, []],
    ["Reeve's own write", synchronised, 'CREATE', { object: YES, user: 'reeve' }, []],
    [
      "Reeve's own write, for a rule that asks for those",
      generating({}, { skipBackgroundRequests: false }),
      'CREATE',
      { object: YES, user: 'reeve' },
      ['state [rule]'],
    ],
    ['a precondition that rejects', rejecting, 'CREATE', { object: YES }, []],
    ['a precondition that only a worker can check', lookingUp, 'CREATE', { object: YES }, ['state [rule]']],
    ["a one-off rule's match", oneOff, 'CREATE', { object: YES }, ['event [rule]']],
    ["a one-off rule's match that ends", oneOff, 'UPDATE', { object: NO, oldObject: YES }, []],
    ["a one-off rule's deleted match", oneOff, 'DELETE', { oldObject: YES }, []],
    ['a rule on deletion', onDelete, 'DELETE', { oldObject: YES }, ['event [rule]']],
    ['a rule that reads the user', readsUser, 'CREATE', { object: YES }, ['event [rule]']],
    ['its match that ends', readsUser, 'UPDATE', { object: NO, oldObject: YES }, ['event [rule]']],
    ['its deleted match', readsUser, 'DELETE', { oldObject: YES }, ['state []']],
  ])('the work for %s', async (_, rule, operation, review, expected) => {
    expect(summary(await new Scene([rule]).review(operation, review))).toEqual(expected);
  });

  test.each([
    ['All', ['state [a,c]', 'event [b]']],
    ['One', ['state [a]']],
  ])('with applyRules %s, a policy has at most one request of each sort', async (applyRules, expected) => {
    const rules = [synchronised, oneOff, synchronised].map((rule, i) => ({ ...rule, name: 'abc'[i] }));
    expect(summary(await new Scene(rules, { applyRules }).review('CREATE', { object: YES }))).toEqual(expected);
  });

  test('an update is confirmed by the version that it replaces, and a connection not at all', async () => {
    const [update] = await new Scene().review('UPDATE', {
      object: YES,
      oldObject: pod('no', { resourceVersion: '6' }),
    });
    expect(update.request).toMatchObject({ trigger: { uid: 'u' }, confirm: { replacedVersion: '6' } });
    const exec = generating({ synchronize: false }, { match: { any: [{ resources: { kinds: ['Pod/exec'] } }] } });
    const [connect] = await new Scene([exec]).review('CONNECT', { object: YES, subresource: 'exec' });
    expect(connect.request).toMatchObject({ confirm: undefined, event: { subresource: 'exec' } });
  });

  test("an event carries what its rules read, and a Secret's is sealed", async () => {
    const generate = { synchronize: false, ...holding('{{ request.object.data.wanted }}') };
    const scene = new Scene([generating(generate, { match: matching({ kinds: ['Secret'] }) })]);
    const object = { ...pod('yes', {}, 'Secret team/s'), data: { wanted: 'first-value', other: 'second-value' } };
    const [{ request }] = await scene.review('CREATE', { object });
    expect(JSON.stringify(request)).not.toContain('-value');
    const carried = KEY.open(request.event.data);
    expect([carried.object.data, carried.request]).toEqual([{ wanted: 'first-value' }, { operation: 'CREATE' }]);
  });

  test.each([
    ['a synchronised rule that covers the trigger', synchronised, true, true],
    ['a synchronised rule that is newer than the trigger', synchronised, false, false],
    ['generateExisting', existing, false, true],
    ['a one-off rule', oneOff, true, false],
    ['a rule that reads the user', readsUser, true, false],
  ])('whether a tick recovers the work of %s', async (_, rule, covered, recoverable) => {
    const works = await new Scene([rule]).review('CREATE', { object: YES }, { ledger: { covers: () => covered } });
    expect(works).toMatchObject([{ recoverable }]);
  });

  test.each([
    ['one-off', oneOff, 'UPDATE'],
    ['synchronised', synchronised, 'sync'],
  ])('an update of managedFields alone runs a %s rule, with nothing to confirm', async (_, rule, cause) => {
    const object = pod('yes', { managedFields: [{}] });
    const works = await new Scene([rule]).review('UPDATE', { object, oldObject: YES });
    expect(works).toMatchObject([{ request: { cause, confirm: undefined, trigger: { uid: 'u' } } }]);
  });

  test.each([
    ['reads', readsUser],
    [
      'matches by',
      generating({}, { match: { any: [{ ...matching().any[0], subjects: [{ kind: 'User', name: 'dev' }] }] } }),
    ],
  ])(
    'an update that changes nothing, and so may have been refused, runs no rule that %s its sender',
    async (_, rule) => {
      const scene = new Scene([rule]);
      expect(await scene.review('UPDATE', { object: YES, oldObject: YES })).toEqual([]);
      expect(await scene.review('UPDATE', { object: YES, oldObject: NO })).toHaveLength(1);
    },
  );
});

describe('on a tick', () => {
  function select({ policy, cluster }, object, covered = true, configMap = {}) {
    return rulesForExisting(policy, object, {
      ledger: { covers: () => covered },
      exemptNamespaces: ['kube-system'],
      configuration: { current: parseConfiguration(configMap) },
      screening: new Screening(cluster, [], () => undefined),
    });
  }
  const exempt = pod('yes', {}, 'Pod kube-system/dns');

  test.each([
    ['generateExisting covers an old trigger', existing, YES, false, ['rule']],
    ['generateExisting covers a namespace that the webhooks skip', existing, exempt, false, ['rule']],
    ['generateExisting skips what does not match', existing, NO, true, []],
    ['generateExisting skips what is being deleted', existing, pod('yes', { deletionTimestamp: 'now' }), true, []],
    ['synchronize recovers a trigger that came after the rule', synchronised, YES, true, ['rule']],
    ['synchronize backfills no older trigger', synchronised, YES, false, []],
    ['synchronize recovers nothing that the webhooks skip', synchronised, exempt, true, []],
    ['a precondition rejects before anything is published', rejecting, YES, true, []],
    ['a one-off rule is not run', oneOff, YES, true, []],
    ['a rule that reads the user is not run', readsUser, YES, true, []],
  ])('%s', async (_, rule, object, covered, expected) => {
    expect(await select(new Scene([rule]), object, covered)).toEqual(expected);
  });

  test.each([
    [{ resourceFilters: '[Pod,team,*]' }, []],
    [{ resourceFilters: '[Pod,other,*]' }, ['rule']],
    [{ webhooks: '{"objectSelector": {"matchLabels": {"want": "no"}}}' }, []],
    [{ webhooks: '{"namespaceSelector": {"matchLabels": {"tier": "gold"}}}' }, ['rule']],
    [{ webhooks: '{"namespaceSelector": {"matchLabels": {"tier": "tin"}}}' }, []],
  ])(
    'with %j in the ConfigMap, synchronize recovers %j, and generateExisting is not affected',
    async (configMap, rules) => {
      const scene = new Scene([synchronised]);
      scene.cluster.put('Namespace team', { metadata: { labels: { tier: 'gold' } } });
      expect(await select(scene, YES, true, configMap)).toEqual(rules);
      expect(await select(new Scene([existing]), YES, true, configMap)).toEqual(['rule']);
    },
  );

  test.each([true, false])(
    "a policy's own output does not feed it (generateExisting: %s)",
    async (generateExisting) => {
      const match = { any: [{ resources: { kinds: ['Pod', 'ConfigMap'] } }] };
      const scene = await generated([generating({ generateExisting }, { match })]);
      expect(await select(scene, scene.cluster.find(OUTPUT))).toEqual([]);
      expect(await select(scene, objectOf('ConfigMap team/other'))).toEqual(['rule']);
    },
  );
});
