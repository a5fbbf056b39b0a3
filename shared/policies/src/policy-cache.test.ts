import { expect, test } from 'vitest';
import { PolicyCache } from './policy-cache.ts';
import { policyObject } from './policy.test-support.ts';
import { isReady } from './stored-policy.ts';

function cacheOf(...policies) {
  const cache = new PolicyCache();
  const sinkOf = ({ kind }) => cache.sources.find(({ query }) => query.kind === kind).sink;
  const put = (policy) => sinkOf(policy).put(policy);
  policies.forEach(put);
  const candidates = (kind, namespace, subresource = '', operation = 'CREATE') =>
    cache
      .candidates('background', {
        resource: { group: '', version: 'v1', kind, plural: `${kind.toLowerCase()}s`, subresource },
        namespace,
        name: 'it',
        request: { operation },
      })
      .flatMap(({ policy, rules }) => rules.map(({ name }) => `${policy.ref.name}/${name}`));
  return { cache, put, remove: (policy) => sinkOf(policy).remove(policy), candidates };
}

test.each([
  ['Pod', 'team', '', ['wide/pods', 'local/rule']],
  ['Pod', 'other', '', ['wide/pods']],
  ['Pod', 'team', 'eviction', ['wide/evictions']],
  ['Namespace', '', '', ['wide/namespaces']],
  ['Secret', 'team', '', []],
])('the candidates for a %s in "%s" with the subresource "%s"', (kind, namespace, subresource, expected) => {
  const { candidates } = cacheOf(
    policyObject('wide', [
      { name: 'pods' },
      { name: 'evictions', kinds: ['Pod/eviction'] },
      { name: 'namespaces', kinds: ['Namespace'] },
    ]),
    policyObject('local', [{}], { namespace: 'team' }),
    policyObject('background-only', [{}], { admission: false, background: true }),
  );
  expect(candidates(kind, namespace, subresource)).toEqual(expected);
});

test('candidates come by name, cluster-wide first, whatever the order of arrival', () => {
  const { candidates } = cacheOf(
    policyObject('a', [{}], { namespace: 'team' }),
    policyObject('c', [{ kinds: ['Po*'] }]),
    policyObject('b'),
  );
  expect(candidates('Pod', 'team')).toEqual(['b/rule', 'c/rule', 'a/rule']);
});

test('only a rule that names DELETE, or has outputs to clean up, hears of a deletion', () => {
  const { candidates } = cacheOf(
    policyObject('p', [
      { name: 'one-off' },
      { name: 'on-delete', operations: ['DELETE'] },
      { name: 'synchronised', generate: { synchronize: true } },
    ]),
  );
  expect(candidates('Pod', 'team', '', 'DELETE')).toEqual(['p/on-delete', 'p/synchronised']);
  expect(candidates('Pod', 'team', '', 'UPDATE')).toEqual(['p/one-off', 'p/synchronised']);
});

test.each([
  [{ enablePolicyException: false, exceptionNamespace: 'team' }, []],
  [{ enablePolicyException: true, exceptionNamespace: '*' }, [undefined, undefined]],
  [{ enablePolicyException: true, exceptionNamespace: 'team' }, ['team', 'team']],
])('with %j, exceptions are watched in %j', (settings, namespaces) => {
  const watched = new PolicyCache(settings).sources.filter(({ query }) => query.kind === 'PolicyException');
  expect(watched.map(({ query }) => query.namespace)).toEqual(namespaces);
});

test('candidates follow each change of a policy', () => {
  const { put, remove, candidates } = cacheOf(policyObject('p'));
  expect(candidates('Pod', 'team')).toEqual(['p/rule']);
  put(policyObject('p', [{ name: 'edited' }], { generation: 2 }));
  expect(candidates('Pod', 'team')).toEqual(['p/edited']);
  put(policyObject('p', [{ name: 'recreated' }], { generation: 2, uid: 'again' }));
  expect(candidates('Pod', 'team')).toEqual(['p/recreated']);
  remove(policyObject('p'));
  expect(candidates('Pod', 'team')).toEqual([]);
});

test('a policy that does not compile is kept with its problems, and disturbs no other', () => {
  const { cache, candidates } = cacheOf(policyObject('bad', [{ unknown: true }]), policyObject('good'));
  expect(JSON.stringify(cache.get('kpol/bad').problems)).toContain('unknown');
  expect(candidates('Pod', 'team')).toEqual(['good/rule']);
});

test('a change of status compiles nothing, and Ready counts only for the generation that it saw', () => {
  const { cache, put } = cacheOf(policyObject('p'));
  const { compiled } = cache.get('kpol/p');
  const status = { conditions: [{ type: 'Ready', status: 'True', observedGeneration: 1 }] };
  put(policyObject('p', [{}], { status }));
  expect(cache.get('kpol/p').compiled).toBe(compiled);
  expect(isReady(cache.get('kpol/p'))).toBe(true);
  put(policyObject('p', [{}], { status, generation: 2 }));
  expect(isReady(cache.get('kpol/p'))).toBe(false);
});

test('the cache is synced only when every kind has been listed', () => {
  const { cache } = cacheOf();
  const synced = cache.sources.map(({ sink }) => {
    sink.endList();
    return cache.synced;
  });
  expect(synced.indexOf(true)).toBe(cache.sources.length - 1);
});
