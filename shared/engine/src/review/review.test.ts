import { describe, expect, test } from 'vitest';
import { cluster, inputOf, object, POD } from '../../test/fixtures.ts';
import { candidateOf, CREATE, exceptionOf, review } from '../../test/validation.ts';
import { mutateObject, screenExceptions } from '../index.ts';

const kinds = (kind) => ({ any: [{ resources: { kinds: [kind] } }] });
const context = [{ name: 'map', configMap: { name: 'settings', namespace: 'team' } }];
const SETTINGS = object('ConfigMap', 'team/settings', { data: { app: 'web' } });
const UNMET = [{ key: 1, operator: 'Equals', value: 2 }];
const labels = (given) => ({ metadata: { labels: given } });
const withRules = (rules, spec = {}) =>
  candidateOf(
    {},
    { ...spec, rules: Object.entries(rules).map(([name, rule]) => ({ name, match: kinds('Pod'), context, ...rule })) },
  );
const summary = (results) => results.map(({ rule, status }) => `${rule.name} ${status}`);

describe.each([false, true])('with slow lookups: %s', (slow) => {
  const lookups = cluster([SETTINGS], { slow });

  describe('validateObject', () => {
    const rules = {
      elsewhere: { match: kinds('Secret'), validate: { deny: {} } },
      patching: { mutate: { patchStrategicMerge: labels({ a: 'b' }) } },
      gated: { preconditions: UNMET, validate: { deny: {} } },
      silent: { validate: { foreach: [{ list: '`[]`', deny: {} }] } },
      fitting: { validate: { pattern: labels({ app: '{{ map.data.app }}' }) } },
      denying: { validate: { failureAction: 'Enforce', deny: {} } },
    };

    test('gives a result for each rule that has something to say, in order', async () => {
      const pending = review(withRules(rules), { lookups });
      expect(pending instanceof Promise).toBe(slow);
      const results = await pending;
      expect(summary(results)).toEqual(['gated skip', 'fitting pass', 'denying fail']);
      expect(results.map(({ enforcement }) => enforcement?.deny)).toEqual([undefined, undefined, true]);
    });

    test('stops at the first rule that applies, when asked to', async () => {
      const results = await review(withRules(rules, { applyRules: 'One' }), { lookups });
      expect(summary(results)).toEqual(['gated skip', 'fitting pass']);
    });

    test("reports a rule's properties, even when an exception skips it", async () => {
      const reporting = (app) => candidateOf({ context, reportProperties: { app }, validate: { deny: {} } });
      expect(await review(reporting('{{ map.data.app }}'), { lookups, exceptions: [exceptionOf()] })).toMatchObject([
        { status: 'skip', properties: { app: 'web' }, exceptions: [{ namespace: 'ops', name: 'pass' }] },
      ]);
      expect(await review(reporting('{{ map.data.absent }}'), { lookups })).toMatchObject([
        { status: 'fail', properties: { app: '{{ map.data.absent }}' }, enforcement: { deny: false } },
      ]);
    });
  });

  describe('mutateObject', () => {
    const setting = (given) => ({ mutate: { patchStrategicMerge: labels(given) } });
    const mutate = (candidates, exceptions = []) =>
      mutateObject(candidates, inputOf(POD, CREATE), { lookups, exceptions });
    const rules = {
      first: setting({ a: '{{ map.data.app }}' }),
      broken: setting({ c: '{{ request.object.absent }}' }),
      idle: setting({ app: 'web' }),
      second: setting({ b: '{{ request.object.metadata.labels.a }}2' }),
    };

    test('gives each rule what the one before left', async () => {
      const { object: mutated, results } = await mutate([withRules(rules)]);
      expect(mutated.metadata.labels).toEqual({ ...POD.metadata.labels, a: 'web', b: 'web2' });
      expect(summary(results)).toEqual(['first pass', 'broken error', 'idle skip', 'second pass']);
    });

    test('stops at the first rule that applies, in that policy only', async () => {
      const { results } = await mutate([withRules(rules, { applyRules: 'One' }), withRules({ second: rules.second })]);
      expect(summary(results)).toEqual(['first pass', 'second pass']);
    });

    test('returns the object itself when an exception skips the rule', async () => {
      const { object: mutated, results } = await mutate([withRules({ rule: rules.first })], [exceptionOf()]);
      expect(mutated).toBe(POD);
      expect(results).toMatchObject([{ status: 'skip', message: 'rule is skipped due to policy exceptionsops/pass' }]);
    });

    test('runs a rule that asks for it once more after a later change, with one result', async () => {
      const copying = withRules({ copy: setting({ copy: "{{ request.object.metadata.labels.a || 'none' }}" }) });
      const again = copying.rules.map((rule) => ({ ...rule, action: { ...rule.action, reinvoke: true } }));
      const { object: mutated, results } = await mutate([
        { ...copying, rules: again },
        withRules({ first: rules.first }),
      ]);
      expect(mutated.metadata.labels.copy).toBe('web');
      expect(summary(results)).toEqual(['copy pass', 'first pass']);
    });
  });
});

describe('screenExceptions', () => {
  const screen = ({ policy, rules }, exceptions) =>
    screenExceptions(policy, rules[0], inputOf(POD, CREATE), { lookups: cluster(), exceptions });
  const denying = candidateOf({ validate: { deny: {} } });

  test('credits no exception with a rule whose preconditions are not met', () => {
    const { result } = screen(candidateOf({ preconditions: UNMET, validate: { deny: {} } }), [exceptionOf()]);
    expect([result.message, result.exceptions]).toEqual(['preconditions not met', undefined]);
  });

  test('reports as the exception with the highest priority asks', () => {
    const passing = (priority) => ({ ...exceptionOf({}, 'other'), reportAs: 'pass', priority });
    expect([0, 1].map((priority) => screen(denying, [exceptionOf(), passing(priority)]).result.status)).toEqual([
      'skip',
      'pass',
    ]);
  });

  test('gives the error of an exception that cannot be evaluated', () => {
    const broken = { ...exceptionOf(), applies: () => ({ status: 'error', message: 'no such key' }) };
    expect(screen(denying, [exceptionOf(), broken]).result).toMatchObject({ status: 'error', message: 'no such key' });
  });
});
